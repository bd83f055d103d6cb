from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from dashboards import conf
from dashboards.models import Dashboard, MyDashboards, Recipient, Subscription
from dashboards.pages import viewer_of
from dashboards.subscriptions import listing, queue
from dashboards.subscriptions.conditions import Condition
from dashboards.subscriptions.delivery import schedule_in_words
from mcp_tools.caller import get_adapter
from mcp_tools.model_admins import GoesWithItsOwner


@admin.register(MyDashboards)
class MyDashboardsAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """The page within the admin, for whoever may use the copilot."""

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.changelist_view)
        return [path("", view, name="copilot_dashboards_mydashboards_changelist")]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return viewer_of(request) is not None

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {"view": True}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_module_permission(request):
            raise PermissionDenied
        request.current_app = self.admin_site.name
        context = {
            **self.admin_site.each_context(request),
            "title": _("My Dashboards"),
        }
        return TemplateResponse(request, "admin/copilot_dashboards/mine.html", context)


class OversightAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Operators can see and delete what users have made in their tenant, and change nothing."""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        in_tenant = super().get_queryset(request).filter(tenant=get_adapter().get_tenant(request))
        return in_tenant.prefetch_related("user")

    def has_module_permission(self, request: HttpRequest) -> bool:
        return conf.is_enabled() and super().has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Dashboard)
class DashboardAdmin(OversightAdmin):
    """Lets operators delete a dashboard that has outlived its owner, which nobody else can."""

    list_display = ["title", "user", "updated_at"]
    fields = ["title", "user", "updated_at"]
    list_filter = [("user", admin.EmptyFieldListFilter)]
    search_fields = ["title"]


class RecipientInline(admin.TabularInline):  # type: ignore[type-arg]
    model = Recipient
    fields = ["user", "outcome", "last_at", "accepted_at", "stopped_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Recipient]:
        return Recipient.objects.prefetch_related("user")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True  # to whoever may view the subscription


@admin.register(Subscription)
class SubscriptionAdmin(GoesWithItsOwner, OversightAdmin):
    list_display = ["what", "user", "when", "alert", "next_at", "last_outcomes"]
    fields = ["what", "user", "when", "alert", "next_at", "last_outcomes"]
    list_filter = ["recipients__outcome"]
    list_select_related = ["dashboard", "widget"]
    search_fields = ["first_title", "dashboard__title"]
    inlines = [RecipientInline]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        is_shown = request.method == "GET" and self.has_view_permission(request)
        if is_shown and (warning := queue.idle_warning(is_for_operator=True)):
            messages.warning(request, warning)
        return super().changelist_view(request, extra_context)

    @admin.display(description=_("What"))
    def what(self, subscription: Subscription) -> str:
        return subscription.title

    @admin.display(description=_("When"))
    def when(self, subscription: Subscription) -> str:
        return schedule_in_words(subscription)

    @admin.display(description=_("Condition"))
    def alert(self, subscription: Subscription) -> str | None:
        condition = subscription.condition
        return Condition.model_validate(condition).in_words() if condition else None

    @admin.display(description=_("last outcome"))
    def last_outcomes(self, subscription: Subscription) -> str | None:
        found = listing.outcomes(subscription.recipients.all())
        return "; ".join(f"{each['label']} ({each['count']})" for each in found) or None
