from typing import Any

from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from usage import periods
from usage.models.base import MONEY, Charged

PENDING = models.Q(rolled_up=False)


class ModelCall(Charged):
    """One attempt to call a model, whatever came of it."""

    class Outcome(models.TextChoices):
        OPEN = "open", _("In flight")
        OK = "ok", _("Answered")
        ERROR = "error", _("Failed")
        STOPPED = "stopped", _("Stopped")

    class KeyOwner(models.TextChoices):
        SERVER = "server", _("The server's")
        USER = "user", _("The user's own")
        GATEWAY = "gateway", _("The gateway's")

    class CostSource(models.TextChoices):
        PROVIDER = "provider", _("The provider's figure")
        ADMIN = "admin", _("A price set in the admin")
        FREE = "free", _("A free model")
        CATALOG = "catalog", _("The genai-prices catalogue")
        UNKNOWN = "unknown", _("Unknown")

    created_at = models.DateTimeField(_("started"), default=timezone.now)
    day = models.DateField(_("day"), default=periods.today)
    turn = models.CharField(_("turn"), max_length=64, blank=True)
    provider = models.CharField(_("provider"), max_length=64)
    model = models.CharField(_("model"), max_length=255)
    key_owner = models.CharField(_("key"), max_length=16, choices=KeyOwner, default=KeyOwner.SERVER)
    is_free = models.BooleanField(_("free model"), default=False)

    prompt_tokens = models.PositiveBigIntegerField(_("prompt tokens"), default=0)
    completion_tokens = models.PositiveBigIntegerField(_("completion tokens"), default=0)
    cache_read_tokens = models.PositiveBigIntegerField(_("cache-read tokens"), default=0)
    cache_write_tokens = models.PositiveBigIntegerField(_("cache-write tokens"), default=0)
    reasoning_tokens = models.PositiveBigIntegerField(_("reasoning tokens"), default=0)
    latency_ms = models.PositiveIntegerField(_("latency (ms)"), default=0)
    outcome = models.CharField(_("outcome"), max_length=16, choices=Outcome, default=Outcome.OPEN)

    cost = models.DecimalField(_("cost (USD)"), null=True, blank=True, **MONEY)
    cost_source = models.CharField(
        _("source of the cost"), max_length=16, choices=CostSource, default=CostSource.UNKNOWN
    )
    is_estimate = models.BooleanField(_("estimate"), default=True)
    rolled_up = models.BooleanField(_("rolled up"), default=False)

    # The most that it can spend. While it is open, other calls' checks count this instead.
    held_tokens = models.PositiveBigIntegerField(null=True, editable=False)
    held_cost = models.DecimalField(null=True, editable=False, **MONEY)
    held_until = models.DateTimeField(null=True, editable=False)
    is_in_non_staff_pool = models.BooleanField(default=False, editable=False)

    class Meta:
        verbose_name = _("model call")
        verbose_name_plural = _("model calls")
        default_permissions = ["view"]
        indexes = [
            models.Index(fields=["user", "day"], name="copilot_call_user_day"),
            # Sums read the rollups and these few rows, so the ledger's size doesn't matter.
            models.Index(fields=["user", "day"], condition=PENDING, name="copilot_pending_user"),
            models.Index(fields=["day"], condition=PENDING, name="copilot_pending_day"),
        ]

    def __str__(self) -> str:
        return f"{self.provider} {self.model} #{self.pk}"

    @property
    def tokens(self) -> int:
        """What quotas count. Cached tokens are part of the prompt, reasoning of the completion."""
        return self.prompt_tokens + self.completion_tokens


_RATE: dict[str, Any] = {
    "max_digits": 12,
    "decimal_places": 6,
    "validators": [MinValueValidator(0)],
}
_AS_PROMPT = _("Leave empty to charge these like other prompt tokens.")


class ModelPrice(models.Model):
    """An operator's price for a model, in US dollars for a million tokens."""

    provider = models.CharField(
        _("provider"), max_length=64, blank=True, help_text=_("Leave empty for any provider.")
    )
    model = models.CharField(
        _("model"), max_length=255, help_text=_("The name as the ledger shows it.")
    )
    prompt = models.DecimalField(_("prompt"), **_RATE)
    completion = models.DecimalField(_("completion"), **_RATE)
    cache_read = models.DecimalField(
        _("cache read"), null=True, blank=True, help_text=_AS_PROMPT, **_RATE
    )
    cache_write = models.DecimalField(
        _("cache write"), null=True, blank=True, help_text=_AS_PROMPT, **_RATE
    )

    class Meta:
        verbose_name = _("model price")
        verbose_name_plural = _("model prices")
        constraints = [
            models.UniqueConstraint(fields=["model", "provider"], name="copilot_price_unique")
        ]

    def __str__(self) -> str:
        return f"{self.provider} {self.model}".strip()
