"""What is never exposed, whatever a manifest or an admin says."""

import re
from typing import Any

from django.db import models

SECRET_APPS = {
    *("copilot", "copilot_dashboards", "copilot_mcp", "copilot_usage"),
    *("sessions", "user_sessions", "usersessions"),
    *("authtoken", "knox", "oauth2_provider", "rest_framework_api_key", "token_blacklist"),
    *("mfa", "otp_email", "otp_hotp", "otp_static", "otp_totp", "social_django", "socialaccount"),
}
SECRET_BASES = {"AbstractBaseSession", "AbstractAPIKey", "AbstractAccessToken"}

_KINDS_OF_KEY = "access|activation|api|auth|encryption|hashed|private|session|signing|ssh"
# Not any `_pass`, which would hide a boarding pass.
_KINDS_OF_PASS = "admin|api|auth|box|db|ftp|imap|ldap|login|mail|pop3?|proxy|smtp|user"
_SECRET_NAME = re.compile(
    r"(^|_)(pass(word|wd|phrase|code)|pwd|secret|token|credential|salt|t?otp|session_data"
    rf"|({_KINDS_OF_KEY})_?key)s?\d*($|_)|({_KINDS_OF_PASS})_?pass$|^(key|pass)$"
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def is_secret_model(model: type[models.Model]) -> bool:
    concrete = model._meta.concrete_model or model
    return concrete._meta.app_label in SECRET_APPS or any(
        base.__name__ in SECRET_BASES for base in model.__mro__
    )


def is_secret_field(field: "models.Field[Any, Any]") -> bool:
    if field.related_model:
        # A key to a token or a session is that token or session.
        return isinstance(field.related_model, type) and is_secret_model(field.related_model)
    if isinstance(field, models.BinaryField):
        return True
    # `token_count` and `password_changed_at` tell nothing secret.
    harmless = (models.IntegerField, models.DecimalField, models.BooleanField, models.DateField)
    if isinstance(field, harmless):
        return False
    return is_secret_name(field.name) or is_secret_name(field.db_column or "")


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(_CAMEL_HUMP.sub("_", name).lower()))
