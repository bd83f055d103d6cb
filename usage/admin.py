from typing import Any

from django.contrib import admin
from django.contrib.auth import get_user_model
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.utils.formats import number_format
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from usage.models import ModelCall
from usage.quotas.wording import money

BY_USER = f"user__{get_user_model().USERNAME_FIELD}"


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
