from typing import Any

from django.apps import apps
from django.core.exceptions import FieldDoesNotExist
from django.db import models
from django.utils.translation import gettext_lazy as _


class ToolRule(models.Model):
    """One cell of the matrix. It can only narrow what Django's permissions give."""

    class Effect(models.TextChoices):
        ALLOW = "allow", _("allow, for the listed groups only")
        DENY = "deny", _("deny")

    pattern = models.CharField(
        _("tools"),
        max_length=255,
        help_text=_("A tool or a feature, where * stands for anything: shop.* or *.delete_*"),
    )
    # The rule outlives its group, or deleting a group would open its tools to everyone.
    group = models.ForeignKey(
        "auth.Group", models.SET_NULL, null=True, related_name="+", verbose_name=_("group")
    )
    effect = models.CharField(_("effect"), max_length=8, choices=Effect)

    class Meta:
        verbose_name = _("tool rule")
        verbose_name_plural = _("tool rules")
        constraints = [
            models.UniqueConstraint(fields=["pattern", "group"], name="copilot_mcp_one_rule_a_cell")
        ]

    def __str__(self) -> str:
        return f"{self.effect} {self.pattern}"


class Features(ToolRule):
    """Gives the permissions of `mcp_tools.features` their place in the admin's lists."""

    class Meta:
        proxy = True
        verbose_name = verbose_name_plural = _("features")
        default_permissions = ()
        permissions = [
            ("use_copilot", "Can use the copilot"),
            ("write_sql", "Can ask with written SQL"),
            ("see_queries", "Can see the queries behind answers"),
            ("own_dashboards", "Can keep own dashboards and favourites"),
            ("share_dashboards", "Can share dashboards"),
            ("subscribe", "Can subscribe to reports and alerts"),
            ("attach_files", "Can attach files"),
            ("use_memory", "Can have the copilot remember preferences"),
            ("choose_provider", "Can choose a provider"),
        ]


class FieldRule(models.Model):
    """An operator masks or hides a field, whatever a manifest, an admin or a viewset shows."""

    class Effect(models.TextChoices):
        MASK = "mask", _("mask")
        HIDE = "hide", _("hide")

    field = models.CharField(_("field"), max_length=255, unique=True)  # app_label.model.field
    effect = models.CharField(
        _("effect"),
        max_length=8,
        choices=Effect,
        default=Effect.MASK,
        help_text=_(
            "A masked field shows only whether it has a value, and an e-mail address up to the @. "
            "A hidden one is not there at all. Both hold for everyone, superusers too."
        ),
    )

    class Meta:
        verbose_name = _("field rule")
        verbose_name_plural = _("field rules")

    def __str__(self) -> str:
        return f"{self.effect} {self.field}"

    @property
    def model_field(self) -> Any:
        """None once the field has been renamed or removed."""
        label, _dot, name = self.field.rpartition(".")
        try:
            field = apps.get_model(label)._meta.get_field(name)
        except (FieldDoesNotExist, LookupError, ValueError):
            return None
        return field if getattr(field, "column", None) else None


def label_of(field: Any) -> str:
    return f"{field.model._meta.label_lower}.{field.name}"
