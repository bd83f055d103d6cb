import hashlib
import secrets
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.contrib.auth import get_user_model
from django.db import router
from django.db.models import Model
from django.utils import timezone

from mcp_tools.auth.models import DEFAULT_DAYS, DEFAULT_SCOPES, SCOPES, Token
from mcp_tools.internals.statements import Select, update

PREFIX = "mcp_"
EMBED_PREFIX = "mcp_embed_"
# "Last used" is a hint for people, and not worth a write on every request.
LAST_USED_PRECISION = timedelta(minutes=5)


def issue_token(
    user: Any,
    *,
    name: str = "",
    days: float | None = DEFAULT_DAYS,
    scopes: Iterable[str] = DEFAULT_SCOPES,
    tenant: str = "",
) -> str:
    """Mint a token and return its secret, which cannot be read again. `days=None`: no expiry."""
    scopes = list(dict.fromkeys(scopes))
    if not scopes or not set(scopes) <= set(SCOPES):
        raise ValueError(f"Scopes must be some of {', '.join(SCOPES)}, not {scopes}.")
    if days is not None and not 0 < days <= 36_500:
        raise ValueError("The number of days must be above 0 and at most 36500.")
    if not user.is_active:
        raise ValueError(f"The user {user.get_username()} is not active.")
    expires_at = timezone.now() + timedelta(days=days) if days else None
    token = Token(user=user, name=name, scopes=scopes, tenant=tenant, expires_at=expires_at)
    secret = set_secret(token)
    token.full_clean(validate_unique=False)
    token.save()
    return secret


def set_secret(token: Token, secret: str = "") -> str:
    secret = secret or PREFIX + secrets.token_hex(24)
    token.digest = digest_of(secret)
    token.hint = secret[: secret.rindex("_") + 7]
    return secret


def digest_of(secret: str) -> str:
    # The secret is random, so a slow, salted hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def password_stamp_of(user: Any) -> str:
    """It changes exactly when Django would sign the user's other sessions out."""
    return digest_of(user.get_session_auth_hash())


def revoke_outdated(user: Any) -> None:
    """Revoke the launcher's and OAuth's tokens that were minted under another password."""
    Token.objects.filter(user=user).exclude(
        password_stamp__in=["", password_stamp_of(user)]
    ).revoke()


def _columns_of(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


_BY_DIGEST = Select(
    lambda digest: Token.objects.filter(digest=digest).values_list(
        *_columns_of(Token), *(f"user__{name}" for name in _columns_of(get_user_model()))
    )
)


def _token_and_user(digest: str) -> Token | None:
    alias, user_model, own = router.db_for_read(Token), get_user_model(), _columns_of(Token)
    for row in _BY_DIGEST.rows(alias, digest):
        token = Token.from_db(alias, own, row[: len(own)])
        token.user = user_model.from_db(alias, _columns_of(user_model), row[len(own) :])
        return token
    return None


def find_token(secret: str, resource: str = "") -> Token | None:
    """The live token with this secret, with its user freshly loaded.

    A token that is bound to a resource is found only for that one.
    """
    token, now = _token_and_user(digest_of(secret)), timezone.now()
    if token is None or token.resource not in ("", resource) or not is_usable(token):
        return None
    if token.secret_expires_at and token.secret_expires_at <= now:
        return None
    if token.last_used_at is None or now - token.last_used_at > LAST_USED_PRECISION:
        update(Token, {"last_used_at": now}, id=token.pk)
    return token


def is_usable(token: Token) -> bool:
    if token.status != "active":
        return False
    # A bulk update sends no signal, so what it has changed is noticed here.
    if not token.user.is_active:
        Token.objects.filter(user=token.user).revoke()
        return False
    if token.password_stamp and token.password_stamp != password_stamp_of(token.user):
        revoke_outdated(token.user)
        return False
    return True
