"""Quota rules and prices in the admin. They are here since their forms know tokens and models."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from copilot.console import unmatched
from copilot.number_inputs import NUMBER_INPUTS
from copilot.providers.vendors import VENDORS
from mcp_tools.auth.models import Token
from mcp_tools.model_admins import ChecksStalePages, GoesWithItsOwner, can_search_users
from usage.admin import BY_USER
from usage.models import ModelPrice, QuotaRule
from usage.quotas.limits import pooled_limits
from usage.quotas.sums import standings
from usage.quotas.wording import amounts_of, used_of

PROVIDERS = (*VENDORS, "gateway")


class QuotaRuleForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean_token(self) -> str:
        typed: str = self.cleaned_data["token"]
        if not typed.isdecimal():
            return typed  # the model says what is wrong with it
        if not Token.objects.filter(pk=int(typed)).exists():
            raise forms.ValidationError(_("There is no token with this id."))
        return str(int(typed))


class ModelPriceForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean_provider(self) -> str:
        provider: str = self.cleaned_data["provider"].lower()
        if provider and provider not in PROVIDERS:
            message = _("There is no such provider. Leave it empty, or choose one of: %(names)s.")
            raise forms.ValidationError(message % {"names": ", ".join(PROVIDERS)})
        return provider


class WarningAdmin(ChecksStalePages):
    """Warns of a row that matches nothing, when it is saved and whenever it is opened."""

    warnings_for: Callable[[Any], list[str]]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if "_continue" not in request.POST:  # or its own page comes next, and warns
            self._warn(request, obj)

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> Any:
        if request.method == "GET" and context["original"]:
            self._warn(request, context["original"])
        return super().render_change_form(request, context, *args, **kwargs)

    def _warn(self, request: HttpRequest, obj: Any) -> None:
        for warning in self.warnings_for(obj):
            self.message_user(request, warning, messages.WARNING)


@admin.register(QuotaRule)
class QuotaRuleAdmin(GoesWithItsOwner, WarningAdmin):
    form = QuotaRuleForm
    formfield_overrides = NUMBER_INPUTS
    warnings_for = staticmethod(unmatched.warnings_for_rule)
    list_display = [
        "who",
        "period",
        "limit",
        "action",
        "context",
        "tenant",
    ]
    list_filter = ["scope", "period", "action", "pooled"]
    list_select_related = ["user", "group"]
    search_fields = [BY_USER, "group__name", "unit", "token", "tenant"]
    raw_id_fields = ["user"]
    fieldsets = [
        (_("Who"), {"fields": ["scope", "user", "group", "unit", "token", "pooled"]}),
        (_("How much"), {"fields": ["period", "max_tokens", "max_cost", "action"]}),
        (_("Only for"), {"fields": ["tenant", "context"]}),
    ]

    def get_autocomplete_fields(self, request: HttpRequest) -> list[str]:
        return ["user"] if can_search_users(self.admin_site, request) else []

    @admin.display(description=_("applies to"), ordering="scope")
    def who(self, rule: QuotaRule) -> str:
        return rule.target

    @admin.display(description=_("limit"))
    def limit(self, rule: QuotaRule) -> str:
        if rule.pooled:
            used = ", ".join(map(used_of, standings(pooled_limits(rule))))
            return _("Pooled: %(used)s") % {"used": used}
        if amounts := amounts_of(rule):
            return _("%(amounts)s each") % {"amounts": ", ".join(amounts)}
        return str(_("No limit"))


@admin.register(ModelPrice)
class ModelPriceAdmin(WarningAdmin):
    form = ModelPriceForm
    formfield_overrides = NUMBER_INPUTS
    warnings_for = staticmethod(unmatched.warnings_for_price)
    list_display = ["model", "provider", "prompt", "completion", "cache_read", "cache_write"]
    search_fields = ["model", "provider"]
    fieldsets = [
        (None, {"fields": ["provider", "model"]}),
        (
            _("US dollars for a million tokens"),
            {"fields": ["prompt", "completion", "cache_read", "cache_write"]},
        ),
    ]
