from django.conf import settings
from django.db import models
from django.db.models.functions import MD5
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from copilot.blocks.spec import Spec
from mcp_tools import Caller
from mcp_tools.versioned import VersionedRows

MAX_QUESTION_CHARS = 300


class VerifiedQuestion(models.Model):
    """A wording and the spec that answers it. Make one with `verifying.verify`."""

    tenant = models.CharField(_("tenant"), max_length=255, blank=True, editable=False)
    question = models.CharField(_("question"), max_length=MAX_QUESTION_CHARS)
    key = models.CharField(max_length=64, editable=False)  # the same for equal wordings
    spec = models.TextField(editable=False)  # JSON as text, since a JSON column reorders keys
    is_starter = models.BooleanField(_("starter"), default=False)
    # What it read when it was verified, and a digest of the metrics that were in it then.
    reads = models.JSONField(default=list, editable=False)
    metrics_digest = models.CharField(max_length=64, blank=True, editable=False)
    verified_by = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        editable=False,
        related_name="+",
        verbose_name=_("verified by"),
    )
    verified_at = models.DateTimeField(_("verified at"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("verified question")
        verbose_name_plural = _("verified questions")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "key"], name="copilot_one_spec_a_wording")
        ]

    def __str__(self) -> str:
        # The admin's log keeps this, and shows it to people who may not know the wording.
        return f"#{self.pk}"

    def load(self) -> Spec:
        return Spec.model_validate_json(self.spec)

    @property
    def verifier_name(self) -> str | None:
        return Caller(self.verified_by).name if self.verified_by else None


class VerifierMention(models.Model):
    """Another user's turn whose badge names a verifier, so that an erasure can find the name."""

    turn = models.OneToOneField("copilot.Turn", models.CASCADE, primary_key=True, related_name="+")
    verifier = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    class Meta:
        verbose_name = _("mention as a verifier")
        verbose_name_plural = _("mentions as a verifier")
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.pk)


class DigestedRows(VersionedRows[VerifiedQuestion]):
    def version(self) -> models.Expression:
        """These rows are many and long, so a turn reads only a digest of each."""
        return MD5(super().version())


VERIFIED = DigestedRows(VerifiedQuestion, lambda user, tenant: models.Q(tenant=tenant))
