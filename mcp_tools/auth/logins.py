"""The launcher's tokens, which live as long as the sign-in that they were minted for."""

import secrets
from datetime import datetime, timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from mcp_tools import conf
from mcp_tools.auth.models import DEFAULT_SCOPES, Token
from mcp_tools.auth.tokens import EMBED_PREFIX, digest_of, password_stamp_of, set_secret

SESSION_KEY = "mcp_tools.login"


def issue_login_token(request: HttpRequest, tenant: str) -> tuple[str, datetime]:
    """Mint this sign-in's token for a tenant, or extend it. Returns its secret and expiry.

    The secret is derived from the session, so that every tab holds the same one and a renewal in
    one does not sign the others out. A new password gives a new secret.
    """
    user: Any = request.user
    login = request.session.setdefault(SESSION_KEY, secrets.token_hex(16))
    stamp = password_stamp_of(user)
    derived = salted_hmac(SESSION_KEY, f"{login}:{user.pk}:{stamp}:{tenant}", algorithm="sha256")
    draft = Token()
    secret = set_secret(draft, EMBED_PREFIX + derived.hexdigest()[:48])
    expires_at = timezone.now() + timedelta(minutes=conf.LOGIN_TOKEN_MINUTES.get())
    token, is_new = Token.objects.get_or_create(
        digest=draft.digest,
        defaults={
            "user": user,
            "tenant": tenant,
            "scopes": list(DEFAULT_SCOPES),
            "hint": draft.hint,
            "login": digest_of(login),
            "password_stamp": stamp,
            "expires_at": expires_at,
        },
    )
    if token.revoked_at:
        # A revoked secret stays dead. The sign-in is still good, so it gets a new one.
        revoke_login_tokens(request)
        return issue_login_token(request, tenant)
    if not is_new:
        Token.objects.filter(pk=token.pk).update(expires_at=expires_at)
    return secret, expires_at


def revoke_login_tokens(request: HttpRequest) -> None:
    if login := request.session.pop(SESSION_KEY, None):
        Token.objects.filter(login=digest_of(login)).revoke()
