from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.db import router, transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables

from copilot.outside import listing
from copilot.outside.forms import McpServerAdminForm
from copilot.outside.models import McpServer
from copilot.outside.servers import is_hidden
from copilot.preferences.admin import confined_to
from copilot.secret_inputs import KeepsTypedSecrets
from mcp_tools.model_admins import ChecksStalePages


@admin.register(McpServer)
class McpServerAdmin(ChecksStalePages, KeepsTypedSecrets):
    form = McpServerAdminForm
    list_display = ["name", "url", "enabled", "has_auth_header", "state"]
    actions = ["test"]

    class Media:
        css = {"all": ["copilot/css/admin.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[McpServer]:
        rows = super().get_queryset(request)
        return rows.filter(tenant=tenant) if (tenant := confined_to(request)) else rows

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["tenant", "has_auth_header", "tool_names", "state", "listed_at"] if obj else []

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        fields = ["name", "url", "transport", "enabled"]
        if obj is None:
            return [*fields, "new_auth_header", *([] if confined_to(request) else ["tenant"])]
        facts = ["tool_names", "state", "listed_at", *(["tenant"] if obj.tenant else [])]
        if not self.has_change_permission(request, obj):
            return [*fields, "has_auth_header", *facts]
        removal = ["remove_auth_header"] if obj.sealed_auth_header else []
        return [*fields, "has_auth_header", "new_auth_header", *removal, "read_only", *facts]

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, *args, **kwargs)  # a new class each time
        form.own_tenant = confined_to(request)
        return form

    @method_decorator([sensitive_post_parameters("new_auth_header"), sensitive_variables()])
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return super().changeform_view(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: McpServer, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not change:
            who = _("Only superusers and those with the permission “%s” get its tools.")
            messages.info(request, who % dict(McpServer._meta.permissions)["use_mcpserver"])
        if form.cleaned_data["read_only"] and not obj.read_only_tools:
            messages.warning(request, _("The URL is new, so no tool is marked read-only any more."))
        if obj.enabled or "_test" in request.POST:
            self._test_after_commit(request, obj)

    def response_change(self, request: HttpRequest, obj: McpServer) -> HttpResponse:
        if "_test" in request.POST:
            return HttpResponseRedirect(request.get_full_path())
        return super().response_change(request, obj)

    @admin.action(description=_("Test the selected servers"), permissions=["change"])
    def test(self, request: HttpRequest, queryset: QuerySet[McpServer]) -> None:
        for server in queryset:
            self._test_after_commit(request, server)

    @admin.display(description=_("has an auth header"), boolean=True)
    def has_auth_header(self, server: McpServer) -> bool:
        return bool(server.sealed_auth_header)

    @admin.display(description=_("tools are named"))
    def tool_names(self, server: McpServer) -> str:
        return f"{server.namespace}.*"

    @admin.display(description=_("state"))
    def state(self, server: McpServer) -> Any:
        if is_hidden(server):
            return _("Not used: COPILOT_MEMORY_MCP_URL is the same server.")
        if server.listed_at is None:
            return _("Not asked yet.")
        return server.error or _("Tools: %d") % len(listing.tools_of(server))

    def _test_after_commit(self, request: HttpRequest, server: McpServer) -> None:
        """So that no lock is held while the server takes its time."""
        transaction.on_commit(partial(self._test, request, server), router.db_for_write(McpServer))

    def _test(self, request: HttpRequest, server: McpServer) -> None:
        listing.ask_now(server)
        tools = ", ".join(tool.name for tool in listing.tools_of(server)) or _("none")
        named = {"name": server.name, "cause": server.error, "tools": tools}
        if server.error:
            messages.error(request, _("The test of “%(name)s” failed. %(cause)s") % named)
        else:
            messages.success(request, _("“%(name)s” answered. Its tools: %(tools)s.") % named)
