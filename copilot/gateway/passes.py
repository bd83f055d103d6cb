"""Short-lived JWTs that stand in for a project token, on the gateway's chat route alone."""

import time

import jwt
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from copilot import conf
from mcp_tools import Caller
from mcp_tools.auth.models import Token
from mcp_tools.bearer import require_entry
from mcp_tools.errors import Refusal

_AUDIENCE = "copilot-gateway"


def mint(caller: Caller) -> str:
    expiry = int(time.time()) + conf.GATEWAY_TOKEN_SECONDS.get()
    return jwt.encode({"aud": _AUDIENCE, "sub": caller.token_id, "exp": expiry}, _key(), "HS256")


def authenticate_pass(credential: str) -> Caller:
    """The project token's owner. A pass dies with its token, and with them."""
    try:
        claims = jwt.decode(credential, _key(), ["HS256"], audience=_AUDIENCE)
        token = Token.objects.live().select_related("user").get(pk=claims["sub"])
    except (jwt.InvalidTokenError, Token.DoesNotExist):
        raise Refusal("unauthorized", _("This token has expired or is not valid."), 401) from None
    caller = Caller(token.user, token.tenant, token, entrance="gateway")
    require_entry(caller)
    return caller


def _key() -> bytes:
    return salted_hmac(__name__, _AUDIENCE, algorithm="sha256").digest()
