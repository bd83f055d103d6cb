from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class AuditEntry(models.Model):
    """One call of one tool. It holds what was asked, and never the rows that were read."""

    class Outcome(models.TextChoices):
        OK = "ok", _("done")
        PROPOSED = "proposed", _("waiting for approval")
        REJECTED = "rejected", _("rejected by the user")
        REFUSED = "refused", _("refused")
        FAILED = "failed", _("failed")

    created_at = models.DateTimeField(_("time"), default=timezone.now, db_index=True)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("user")
    )
    tenant = models.CharField(_("tenant"), max_length=255, blank=True)
    token = models.CharField(_("token"), max_length=64, blank=True)
    entrance = models.CharField(_("channel"), max_length=32)
    origin = models.CharField(_("origin"), max_length=255, blank=True)
    tool = models.CharField(_("tool"), max_length=255)
    arguments = models.TextField(_("arguments"), blank=True)
    proposal = models.CharField(_("card"), max_length=64, blank=True)
    outcome = models.CharField(_("outcome"), max_length=16, choices=Outcome)
    error = models.CharField(_("error"), max_length=64, blank=True)
    detail = models.TextField(_("detail"), blank=True)
    changes = models.JSONField(_("changes"), null=True, blank=True)
    ms = models.PositiveIntegerField(_("milliseconds"), default=0)

    class Meta:
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit log")
        default_permissions = ["view"]
        indexes = [models.Index(fields=["outcome", "created_at"], name="copilot_audit_outcome")]

    def __str__(self) -> str:
        return f"{self.tool}: {self.get_outcome_display()}"
