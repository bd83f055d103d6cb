"""From a JWT to a caller, and to a new account while public sign-up is on."""

import logging
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db import IntegrityError, router, transaction
from django.utils.translation import gettext as _

from copilot import conf
from copilot.hosts.claims import is_configured, not_accepted, verified_claims
from copilot.hosts.models import JwtAccount
from copilot.preferences.effective import preferences_for
from mcp_tools import Caller
from mcp_tools.encoding import is_storable
from mcp_tools.errors import Refusal

logger = logging.getLogger(__name__)

MAX_CLAIM_CHARS = 255


def caller_from_jwt(credential: str) -> Caller | None:
    if credential.count(".") != 2 or not is_configured():
        return None
    claims = verified_claims(credential)
    tenant = _claim(claims, name) if (name := conf.JWT_TENANT_CLAIM.get()) else ""
    subject = _claim(claims, conf.JWT_USER_CLAIM.get())
    # Many providers let anyone claim any address, and say so in this way.
    if conf.JWT_USER_CLAIM.get() == "email" and claims.get("email_verified") not in (True, "true"):
        raise not_accepted(_("Its e-mail address is not verified."))
    user = _find(subject) or _sign_up(subject, tenant)
    caller = Caller(user, tenant, is_vouched_for=True)
    if caller.is_superuser and not conf.JWT_ALLOW_SUPERUSERS.get():
        raise _no_entry(
            _("A JWT cannot stand for a superuser (%s).") % conf.JWT_ALLOW_SUPERUSERS.name
        )
    return caller


def user_field() -> Any:
    """The field by which the operator lets a subject name any account, or None."""
    name = conf.JWT_USER_FIELD.get()
    return get_user_model()._meta.get_field(name) if name else None


def _claim(claims: dict[str, Any], name: str) -> str:
    value = claims.get(name)
    text = str(value) if type(value) in (str, int) else ""
    if not (0 < len(text) <= MAX_CLAIM_CHARS and is_storable(text)):
        raise not_accepted(_("It needs a short text in the claim “%s”.") % name)
    return text


def _find(subject: str) -> Any:
    field = user_field()
    return _find_by_field(field, subject) if field else _find_signed_up(subject)


def _find_signed_up(subject: str) -> Any:
    accounts = _on_primary(JwtAccount).filter(issuer=conf.JWT_ISSUER.get(), subject=subject)
    account = accounts.first()
    if account is None or account.subject != subject:
        return None
    return _on_primary(get_user_model()).filter(pk=account.user_id).first()


def _find_by_field(field: Any, subject: str) -> Any:
    try:
        value = _as_value(field, subject)
    except ValidationError:
        return None
    users = _on_primary(get_user_model()).filter(**{field.name: value})
    # Compared again here, because some databases take "Ana" and "ána" for "ana".
    found = [user for user in users[:10] if getattr(user, field.attname) == value]
    if len(found) > 1:
        raise _no_entry(_("More than one account fits this JWT."))
    return found[0] if found else None


def _as_value(field: Any, subject: str) -> Any:
    value = field.to_python(subject)
    if isinstance(value, int) and str(value) != subject:  # "007" is not the subject "7"
        raise ValidationError(f"It does not fit the field {field.name}.")
    return value


def _on_primary(model: Any) -> Any:
    """A replica may not have a new account yet."""
    return model._default_manager.using(router.db_for_write(model))


def _sign_up(subject: str, tenant: str) -> Any:
    if not preferences_for(tenant).allow_public_signup:
        message = _("You have no account here, and public sign-up is off.")
        if user_field() is None:
            hint = _("An operator can match JWTs to existing accounts with %s.")
            message = f"{message} {hint % conf.JWT_USER_FIELD.name}"
        raise _no_entry(message)
    try:
        return _create(subject)
    except (IntegrityError, ValidationError) as error:
        if user := _find(subject):  # a page's first requests come all at once
            return user
        logger.warning("No account could be made for the subject %r: %s", subject, error)
        raise _no_entry(_("No account could be made for you. Ask an administrator.")) from None


def _create(subject: str) -> Any:
    user, groups = _new_user(subject), _signup_groups()
    with transaction.atomic(router.db_for_write(type(user))):
        user.save(force_insert=True)
        if groups:
            user.groups.add(*groups)
        if user_field() is None:
            JwtAccount.objects.create(issuer=conf.JWT_ISSUER.get(), subject=subject, user=user)
    return user


def _new_user(subject: str) -> Any:
    model: Any = get_user_model()
    # Also "Ana" beside "ana", who could pass for her, and whom many login forms would confuse.
    if _on_primary(model).filter(**{f"{model.USERNAME_FIELD}__iexact": subject}).exists():
        raise ValidationError("Another account has this name.")
    user = model()
    for field in filter(None, [user_field(), model._meta.get_field(model.USERNAME_FIELD)]):
        # Not the field's validators: a subject such as "auth0|42" is no valid username.
        if field.auto_created or len(subject) > (field.max_length or MAX_CLAIM_CHARS):
            raise ValidationError(f"It does not fit the field {field.name}.")
        setattr(user, field.attname, _as_value(field, subject))
    user.set_unusable_password()
    return user


def _signup_groups() -> list[Group]:
    groups = list(Group.objects.filter(name__in=conf.JWT_SIGNUP_GROUPS.get()))
    if missing := set(conf.JWT_SIGNUP_GROUPS.get()) - {group.name for group in groups}:
        # Without it the account might escape a deny rule or a quota, and for good.
        raise ValidationError(f"There is no group called {', '.join(sorted(missing))}.")
    return groups


def _no_entry(message: str) -> Refusal:
    return Refusal("not_permitted", message, 403)
