"""Which models and fields hold secrets. A field goes by its name, so a host can overrule it."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from django.db import models

SECRET_APPS = {
    *("copilot", "copilot_dashboards", "copilot_mcp", "copilot_usage"),
    *("sessions", "user_sessions", "usersessions"),
    *("authtoken", "knox", "oauth2_provider", "rest_framework_api_key", "token_blacklist"),
    *("mfa", "otp_email", "otp_hotp", "otp_static", "otp_totp", "social_django", "socialaccount"),
}
SECRET_BASES = {"AbstractBaseSession", "AbstractAPIKey", "AbstractAccessToken"}

# A credential's own name, wherever it stands: `token`, `password_hash`, `jwt_refresh`.
_CREDENTIAL = r"""(^|_)(
    \w*(password|passwd|passphrase|passcode|secret|token)|pwd?|senha|credential|creds|salt|[th]?otp
    |jw[te]|bearer|hmac|mnemonic|key_?(store|pair|file|hash)|session_data|security_answer
    |(access|activation|api|auth|encryption|hashed|priv|private|session|signing|ssh)_?key
)s?\d*($|_)"""
# A number or code that opens something. It is secret in a field of any type.
_CODE = r"""(^|_)(
    pin(_?(code|number))?|cv[vc]|[th]?otp|passcode|ssn|social_security_number
    |(card|cc)_?(number|num|no)|credit_?card
    |(access|activation|auth|authorization|backup|invitation|invite|login|mfa|2fa
      |recovery|reset|security|unlock|verification|verify)_?code
)s?\d*$"""
# Words that are secret only at the end: an address that holds its password, or proof of a login.
_ENDING = r"""(^|_)(
    dsn|conn(ection)?_?(string|str|url|uri)|web_?hook(_(url|uri))?
    |(database|db|postgres(ql)?|mysql|mongo(db)?|redis|amqp|broker|smtp|ldap|jdbc|s?ftp)_?(url|uri)
    |(magic|reset|login|invite|signed|presigned)_(link|url)
    |cookie|session_?id|authorization|auth(orization)?_header|basic_auth|nonce|pem|p12|pfx
    |(mfa|2fa|factor|wallet)_seed|(seed|recovery)_phrase|service_account_(json|info)
    |(admin|api|auth|box|db|email|ftp|imap|ldap|login|mail|pop3?|proxy|smtp|user|wifi)_?pass
)s?\d*$|^pass$"""
# Any vendor can give its name to a key, so every key is secret but those that only identify.
_KEY = r"""^key$|_keys?\d*$"""
_IDENTIFYING_KEY = r"""(^|_)(
    sort|sorting|order|ordering|group|grouping|partition|shard|routing|lookup|search|index|cache
    |primary|foreign|natural|unique|composite|surrogate|business|dedup(e|lication)?
    |idempotency|public|pub|publishable|translation|message|i18n|locale|label|template|content
    |object|file|image|s3|blob|issue|ticket|project|item|category|parent|country
    |date|time|month|week|period|config|setting|option|meta|attribute|field|feature|flag|event
    |metric|slug|page|type|status|hot|shortcut|short|music(al)?|song|answer|is|has
)_keys?\d*$"""
# What is said about a secret is none: `token_type`, `password_changed_by`.
_ABOUT = r"""_(type|kind|name|label|status|scopes?|policy|algorithm|count|length|by|at|last_?4)$"""
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def is_secret_model(model: type[models.Model]) -> bool:
    concrete = model._meta.concrete_model or model
    return concrete._meta.app_label in SECRET_APPS or any(
        base.__name__ in SECRET_BASES for base in model.__mro__
    )


def is_never_exposed(field: models.Field[Any, Any]) -> bool:
    """Whether it stays hidden even where the host names it."""
    if field.related_model:
        # A key to a token or a session is that token or session.
        return isinstance(field.related_model, type) and is_secret_model(field.related_model)
    is_login = field.name == "password" and hasattr(field.model, "check_password")
    return is_login or isinstance(field, models.BinaryField)


def is_secret_field(field: models.Field[Any, Any], named: Collection[str] = ()) -> bool:
    """`named` holds the fields that the host has asked for by name."""
    if is_never_exposed(field):
        return True
    # Neither `has_token` nor `password_changed_on` tells anything secret.
    is_harmless = field.is_relation or isinstance(field, models.BooleanField | models.DateField)
    if is_harmless or field.name in named or field.choices:
        return False
    is_number = isinstance(field, models.IntegerField | models.DecimalField | models.FloatField)
    return any(is_secret_name(name, is_number) for name in (field.name, field.db_column or ""))


@lru_cache(maxsize=4096)
def is_secret_name(name: str, is_number: bool = False) -> bool:
    """A number such as `max_tokens` counts something, unless it is a code such as `pin`."""

    def has(pattern: str) -> bool:
        return bool(re.search(pattern, words_of(name), re.VERBOSE))

    if is_number or has(_ABOUT):
        return has(_CODE)
    is_key = has(_KEY) and not has(_IDENTIFYING_KEY)
    return is_key or has(_CREDENTIAL) or has(_CODE) or has(_ENDING)


def words_of(name: str) -> str:
    return _CAMEL_HUMP.sub("_", name[:200]).lower()
