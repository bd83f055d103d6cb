from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from dashboards import conf
from dashboards.models import Dashboard, MyDashboards
from dashboards.pages import viewer_of
from mcp_tools.caller import get_adapter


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


@admin.register(Dashboard)
class DashboardAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Lets operators delete a dashboard that has outlived its owner, which nobody else can."""

    list_display = ["title", "user", "updated_at"]
    fields = ["title", "user", "updated_at"]
    list_filter = [("user", admin.EmptyFieldListFilter)]
    search_fields = ["title"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Dashboard]:
        in_tenant = Dashboard.objects.filter(tenant=get_adapter().get_tenant(request))
        return in_tenant.prefetch_related("user")

    def has_module_permission(self, request: HttpRequest) -> bool:
        return conf.is_enabled() and super().has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
