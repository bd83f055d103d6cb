"""Sums of the ledger's rolled-up rows. They outlive those rows, and `usage.rollups` writes them."""

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from usage.models.base import MONEY


class DailyUsage(models.Model):
    """For reports: a user's calls to one model on one day."""

    KEY = ("day", "user_id", "tenant", "context", "provider", "model", "key_owner", "is_free")
    SUMS = (
        "calls",
        "errors",
        "estimated_calls",
        "unpriced_calls",
        "prompt_tokens",
        "completion_tokens",
        "cache_read_tokens",
        "cache_write_tokens",
        "latency_ms",
        "cost",
    )

    day = models.DateField(db_index=True)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_index=False
    )
    tenant = models.CharField(max_length=255, blank=True)
    context = models.CharField(max_length=64, blank=True)
    provider = models.CharField(max_length=64)
    model = models.CharField(max_length=255)
    key_owner = models.CharField(max_length=16)
    is_free = models.BooleanField()

    calls = models.BigIntegerField()
    errors = models.BigIntegerField()
    estimated_calls = models.BigIntegerField()
    unpriced_calls = models.BigIntegerField()
    prompt_tokens = models.BigIntegerField()
    completion_tokens = models.BigIntegerField()
    cache_read_tokens = models.BigIntegerField()
    cache_write_tokens = models.BigIntegerField()
    latency_ms = models.BigIntegerField()
    cost = models.DecimalField(**MONEY)  # of the calls whose cost is known

    class Meta:
        verbose_name = _("daily usage")
        verbose_name_plural = _("daily usage")
        default_permissions = ()
        indexes = [models.Index(fields=["user", "day"], name="copilot_daily_user_day")]

    def __str__(self) -> str:
        return f"{self.day} {self.model}"


class Tally(models.Model):
    """For quotas: what an account spent in one period, so that a check reads a row or two."""

    KEY = ("account", "period", "first_day", "tenant", "context", "user_id")
    SUMS = ("tokens", "cost")

    account = models.CharField(max_length=300)
    period = models.CharField(max_length=8)
    first_day = models.DateField()
    tenant = models.CharField(max_length=255, blank=True)
    context = models.CharField(max_length=64, blank=True)
    # Set on a user's or a token's account, which goes with its user.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")

    tokens = models.BigIntegerField()
    cost = models.DecimalField(**MONEY)

    class Meta:
        verbose_name = _("tally")
        verbose_name_plural = _("tallies")
        default_permissions = ()
        indexes = [models.Index(fields=["account", "first_day"], name="copilot_tally_account")]

    def __str__(self) -> str:
        return f"{self.account} {self.period} {self.first_day}"
