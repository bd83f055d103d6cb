"""A connection's life: consent, a new secret for each grant that is used, and its end."""

import secrets
from collections.abc import Sequence
from datetime import timedelta

from django.db import router, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from mcp_tools.auth.models import Token
from mcp_tools.auth.tokens import digest_of, is_usable, password_stamp_of, set_secret
from mcp_tools.caller import Caller
from mcp_tools.oauth.clients import Client, is_allowed
from mcp_tools.oauth.models import Connection

ACCESS_PREFIX, CODE_PREFIX, REFRESH_PREFIX = "mcp_oauth_", "mcp_code_", "mcp_refresh_"
CODE_LIFE = timedelta(minutes=5)
ACCESS_LIFE = timedelta(hours=1)
IDLE_LIFE = timedelta(days=30)
# Only a user's own sign-in shows that they still belong to a tenant, and a refresh has none.
LIFE_IN_A_TENANT = timedelta(days=30)


def new_code() -> str:
    return CODE_PREFIX + secrets.token_hex(24)


def next_secrets(grant: str) -> tuple[str, str]:
    """The access token and the refresh token that a grant is exchanged for."""
    refresh_token = f"{REFRESH_PREFIX}{_family_of(grant)}_{secrets.token_hex(24)}"
    return ACCESS_PREFIX + secrets.token_hex(24), refresh_token


def connect(
    caller: Caller, client: Client, resource: str, scopes: Sequence[str], code: str, **fields: str
) -> Connection:
    """Its token has a secret that nobody knows, until the client exchanges the code."""
    now = timezone.now()
    token = Token(
        user=caller.user,
        tenant=caller.tenant,
        name=client.name,
        scopes=list(scopes),
        resource=resource,
        password_stamp=password_stamp_of(caller.user),
        expires_at=now + CODE_LIFE,
        secret_expires_at=now,
    )
    set_secret(token)
    with transaction.atomic(router.db_for_write(Token)):
        token.save()
        return Connection.objects.create(
            token=token,
            client_id=client.id,
            family_digest=digest_of(_family_of(code)),
            grant_digest=digest_of(code),
            **fields,
        )


def of_caller(caller: Caller) -> QuerySet[Connection]:
    tokens = Token.objects.live().filter(user=caller.user, tenant=caller.tenant)
    return _connections().filter(token__in=tokens).order_by("-token__created_at")


def find(secret: str) -> Connection | None:
    """The connection of an access token, or of any grant that it ever had."""
    if secret.startswith(ACCESS_PREFIX):
        return _connections().filter(token__digest=digest_of(secret)).first()
    return _connections().filter(family_digest=digest_of(_family_of(secret))).first()


def renew(connection: Connection, grant: str, access_token: str, refresh_token: str) -> bool:
    """Use the grant up. False if it was used before, or if something has ended the connection."""
    token, now = connection.token, timezone.now()
    if not (is_usable(token) and is_allowed(connection.redirect_uri)):
        return False
    set_secret(token, access_token)
    token.expires_at, token.secret_expires_at = now + IDLE_LIFE, now + ACCESS_LIFE
    if token.tenant:
        token.expires_at = min(token.expires_at, token.created_at + LIFE_IN_A_TENANT)
    unused = Connection.objects.filter(pk=connection.pk, grant_digest=digest_of(grant))
    with transaction.atomic(router.db_for_write(Token)):
        if not unused.update(grant_digest=digest_of(refresh_token)):
            return False
        token.save(update_fields=["digest", "hint", "expires_at", "secret_expires_at"])
    return True


def disconnect(connection: Connection) -> None:
    Token.objects.filter(pk=connection.token_id).revoke()


def _connections() -> QuerySet[Connection]:
    """From the primary, since a replica would take the latest grant for a stolen one."""
    return Connection.objects.using(router.db_for_write(Connection)).select_related("token__user")


def _family_of(grant: str) -> str:
    """A code stays in the browser's history, so it must tell nothing of the refresh tokens."""
    if grant.startswith(CODE_PREFIX):
        return salted_hmac(__name__, grant, algorithm="sha256").hexdigest()[:32]
    return grant.rpartition("_")[0].rpartition("_")[2]
