from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from usage import periods
from usage.spender import CONTEXTS, Account, Spender


class QuotaRule(models.Model):
    class Scope(models.TextChoices):  # from the most specific to the least
        TOKEN = "token", _("Token")
        USER = "user", _("User")
        GROUP = "group", _("Group")
        UNIT = "unit", _("Unit")
        GLOBAL = "global", _("Everyone")

    class Period(models.TextChoices):
        DAY = "day", _("Day")
        MONTH = "month", _("Month")
        TOTAL = "total", _("Total")

    class Action(models.TextChoices):
        BLOCK = "block", _("Block")
        WARN = "warn", _("Warn")

    scope = models.CharField(
        _("scope"),
        max_length=8,
        choices=Scope,
        default=Scope.GLOBAL,
        help_text=_("For each period the most specific wins: token, user, group, unit, everyone."),
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("user"),
    )
    group = models.ForeignKey(
        "auth.Group",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("group"),
    )
    unit = models.CharField(_("unit"), max_length=255, blank=True)
    token = models.CharField(
        _("token"), max_length=64, blank=True, help_text=_("The token's id, not its secret.")
    )
    tenant = models.CharField(
        _("tenant"), max_length=255, blank=True, help_text=_("Leave empty for every tenant.")
    )
    context = models.CharField(
        _("context"),
        max_length=64,
        blank=True,
        help_text=_("Such as embed_chat or gateway. Leave empty for any."),
    )
    period = models.CharField(_("period"), max_length=8, choices=Period, default=Period.DAY)
    max_tokens = models.PositiveBigIntegerField(_("token limit"), null=True, blank=True)
    max_cost = models.DecimalField(
        _("cost limit (USD)"),
        max_digits=16,
        decimal_places=6,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text=_("A rule with neither limit exempts its scope from less specific rules."),
    )
    action = models.CharField(_("action"), max_length=8, choices=Action, default=Action.BLOCK)
    pooled = models.BooleanField(
        _("pooled"),
        default=False,
        help_text=_("One budget for all in the scope, on top of each user's own limit."),
    )

    class Meta:
        verbose_name = _("quota rule")
        verbose_name_plural = _("quota rules")

    def __str__(self) -> str:
        return f"{self.target} · {self.get_period_display()} · {self.get_action_display()}"

    @property
    def target(self) -> str:
        if self.scope == self.Scope.GLOBAL:
            return self.get_scope_display()
        return f"{self.get_scope_display()} {getattr(self, self.scope)}"

    def clean(self) -> None:
        self.context = self.context.lower()
        errors: dict[str, Any] = {}
        for name in ("user", "group", "unit", "token"):
            if name == self.scope and not getattr(self, name):
                errors[name] = _("This scope needs a value here.")
            elif name != self.scope and getattr(self, name):
                errors[name] = _("Leave this empty, or choose it as the scope.")
        if self.token and not self.token.isdecimal():
            errors["token"] = _("Enter the token's id, which is a number, not its name or secret.")
        if self.context and self.context not in CONTEXTS:
            message = _("No call has this context. Leave it empty, or choose one of: %(names)s.")
            errors["context"] = message % {"names": ", ".join(CONTEXTS)}
        if self.pooled and self.max_tokens is None and self.max_cost is None:
            errors["max_tokens"] = _("A pooled budget needs a token limit or a cost limit.")
        if errors:
            raise ValidationError(errors)

    def covers(self, spender: Spender) -> bool:
        if self.tenant not in ("", spender.tenant) or self.context not in ("", spender.context):
            return False
        return self.scope_account in spender.accounts

    @property
    def scope_account(self) -> Account:
        match self.scope:
            case "token":
                return Account("token", self.token)
            case "user":
                return Account("user", str(self.user_id))
            case "group":
                return Account("group", str(self.group_id))
            case "unit":
                return Account("unit", self.unit)
        return Account("global")


class QuotaAlert(models.Model):
    """Remembers that a threshold was signalled, so that it is signalled once."""

    digest = models.CharField(max_length=64, primary_key=True)
    # A default budget has none.
    rule = models.ForeignKey(QuotaRule, models.CASCADE, null=True, related_name="+")
    day = models.DateField(default=periods.today)

    class Meta:
        verbose_name = _("quota alert")
        verbose_name_plural = _("quota alerts")
        default_permissions = ()

    def __str__(self) -> str:
        return self.digest


class RateWindow(models.Model):
    """When a user's latest turns began. Apart from the turns, which a user can delete."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+"
    )
    starts = models.JSONField(default=list)  # seconds since the epoch, oldest first

    class Meta:
        verbose_name = _("rate window")
        verbose_name_plural = _("rate windows")
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.pk)


class Lock(models.Model):
    """A row that `usage.locks` writes in order to make others wait."""

    id = models.PositiveIntegerField(primary_key=True)
    taken = models.BooleanField(default=True)

    class Meta:
        verbose_name = _("lock")
        verbose_name_plural = _("locks")
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.pk)
