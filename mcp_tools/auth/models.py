from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

SCOPES = ("read", "write", "approve", "admin")
DEFAULT_SCOPES = ("read", "write", "approve")
# An operator's token usually goes to a program, which must not approve its own writes.
OPERATOR_SCOPES = ("read", "write")
DEFAULT_DAYS = 90

IN_USE = timedelta(days=30)
SOON = timedelta(days=14)


class TokenQuerySet(models.QuerySet["Token"]):
    def live(self) -> "TokenQuerySet":
        return self.filter(revoked_at=None).exclude(expires_at__lte=timezone.now())

    def expiring(self) -> "TokenQuerySet":
        """Those in use that someone should replace. One that was made to last a day is not."""
        now = timezone.now()
        issued = self.live().filter(login="", resource="")
        issued = issued.filter(expires_at__gt=F("created_at") + timedelta(days=1))
        return issued.filter(last_used_at__gte=now - IN_USE, expires_at__lte=now + SOON)

    def revoke(self) -> int:
        return self.filter(revoked_at=None).update(revoked_at=timezone.now())


class Token(models.Model):
    """Narrows one user's rights to some scopes in one tenant. Its secret is stored as a hash."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("user")
    )
    tenant = models.CharField(_("tenant"), max_length=255, blank=True)
    name = models.CharField(_("name"), max_length=100, blank=True)
    scopes = models.JSONField(_("scopes"), default=list)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(_("begins with"), max_length=16, editable=False)
    # Set on the launcher's tokens: a hash that ties them to one sign-in on one device.
    login = models.CharField(max_length=64, blank=True, db_index=True, editable=False)
    # Set on those and on OAuth's: a hash that changes with their user's password.
    password_stamp = models.CharField(max_length=64, blank=True, editable=False)
    # Set on OAuth's tokens: the one address that accepts them, and when to renew their secret.
    resource = models.TextField(blank=True, editable=False)
    secret_expires_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    last_used_at = models.DateTimeField(_("last used"), null=True, editable=False)
    revoked_at = models.DateTimeField(_("revoked"), null=True, editable=False)

    objects = TokenQuerySet.as_manager()

    class Meta:
        verbose_name = _("token")
        verbose_name_plural = _("tokens")

    def __str__(self) -> str:
        return f"{self.name} ({self.hint}…)" if self.name else f"{self.hint}…"

    @property
    def is_from_launcher(self) -> bool:
        """Whether a sign-in minted it, and not an operator or the host's code."""
        return bool(self.login)

    @property
    def is_issued(self) -> bool:
        """Whether an operator or the host's code stands behind it, and not only its own user."""
        return not (self.is_from_launcher or self.resource)

    @property
    def status(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= timezone.now() else "active"
