from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class ListedModel(models.Model):
    """A tool-capable model in OpenRouter's list, as of the last refresh."""

    model = models.CharField(_("model"), max_length=200, unique=True)
    label = models.CharField(_("name"), max_length=200)
    is_free = models.BooleanField(_("free"))

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.model


class Cooldown(models.Model):
    """A free model that failed lately, which every worker now tries last."""

    model = models.CharField(_("model"), max_length=200)
    # One user's spent or broken key says nothing about the model for anyone else.
    account = models.CharField(max_length=16)
    reason = models.CharField(_("reason"), max_length=40)
    until = models.DateTimeField(_("until"))

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account", "model"], name="copilot_one_cooldown")
        ]

    def __str__(self) -> str:
        return self.model


class Failover(models.Model):
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("user")
    )
    tenant = models.CharField(_("tenant"), max_length=255, blank=True)
    turn_id = models.CharField(_("turn"), max_length=64, blank=True)
    from_model = models.CharField(_("failed model"), max_length=200)
    to_model = models.CharField(_("next model"), max_length=200, blank=True)
    reason = models.CharField(_("reason"), max_length=40)
    status = models.PositiveSmallIntegerField(_("HTTP status"), null=True)
    created_at = models.DateTimeField(_("time"), default=timezone.now, db_index=True)

    class Meta:
        verbose_name = _("failover")
        verbose_name_plural = _("failovers")

    def __str__(self) -> str:
        return f"{self.from_model} → {self.to_model}"
