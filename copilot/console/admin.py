from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _

from copilot.console import registry
from copilot.console.models import VIEW, Console
from copilot.console.selection import select
from mcp_tools.caller import get_adapter
from mcp_tools.errors import Refusal


@admin.register(Console)
class ConsoleAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.page_view)
        return [
            path("", view, name="copilot_console_changelist"),
            path("<slug:slug>/", view, name="copilot_console_page"),
        ]

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {"view": self.has_view_permission(request)}

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(VIEW)

    def page_view(self, request: HttpRequest, slug: str = "overview") -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (page := registry.pages.get(slug)) is None:
            raise Http404
        request.current_app = self.admin_site.name
        context = {
            **self.admin_site.each_context(request),
            "title": _("Copilot console"),
            "opts": self.opts,
            "tab": page,
            "tabs": sorted(registry.pages.values(), key=lambda page: page.position),
        }
        try:
            selection = select(request.GET, get_adapter().get_tenant(request))
            content = page.provide(request, selection)
        except Refusal as refusal:
            context["problem"] = refusal.message
            return TemplateResponse(request, "admin/copilot/console/base.html", context, status=400)
        if isinstance(content, HttpResponse):
            return content
        return TemplateResponse(
            request, page.template, {**context, "selection": selection, **content}
        )
