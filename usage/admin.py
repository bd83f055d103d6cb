from typing import Any

from django.contrib import admin
from django.contrib.auth import get_user_model
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.utils.formats import number_format
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from usage.models import ModelCall, ModelPrice, QuotaRule
from usage.quotas.limits import pooled_limits
from usage.quotas.sums import standings
from usage.quotas.wording import amounts_of, money, used_of

BY_USER = f"user__{get_user_model().USERNAME_FIELD}"


@admin.register(QuotaRule)
class QuotaRuleAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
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
        """Find a user by name where the users' admin can search. Otherwise it takes their id."""
        if not self.admin_site.is_registered(get_user_model()):
            return []
        users = self.admin_site.get_model_admin(get_user_model())
        return ["user"] if users.search_fields and users.has_view_permission(request) else []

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
class ModelPriceAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["model", "provider", "prompt", "completion", "cache_read", "cache_write"]
    search_fields = ["model", "provider"]
    fieldsets = [
        (None, {"fields": ["provider", "model"]}),
        (
            _("US dollars for a million tokens"),
            {"fields": ["prompt", "completion", "cache_read", "cache_write"]},
        ),
    ]


class LatestOnly(Paginator):  # type: ignore[type-arg]
    """Pages through the latest rows, because counting millions takes seconds."""

    ROWS = 10_000

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return int(rows.values("pk")[: self.ROWS].count())


@admin.register(ModelCall)
class ModelCallAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = [
        "created_at",
        "user",
        "context",
        "model",
        "token_count",
        "price",
        "outcome",
    ]
    list_filter = ["outcome", "is_estimate", "key_owner", "cost_source"]
    list_select_related = ["user"]
    list_per_page = 50
    search_fields = [BY_USER, "model", "=turn"]
    ordering = ["-pk"]
    sortable_by = ()
    paginator = LatestOnly
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    @admin.display(description=_("tokens"))
    def token_count(self, call: ModelCall) -> str:
        return number_format(call.tokens, force_grouping=True)

    @admin.display(description=_("cost"))
    def price(self, call: ModelCall) -> str:
        if call.cost is None:
            return str(_("unknown"))
        return f"≈ {money(call.cost)}" if call.is_estimate else money(call.cost)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
