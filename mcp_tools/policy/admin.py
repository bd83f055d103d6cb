from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils.translation import gettext as _

from mcp_tools.caller import Caller
from mcp_tools.policy.matrix import names_tool
from mcp_tools.policy.models import ToolRule


@admin.register(ToolRule)
class ToolRuleAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["pattern", "group", "effect"]
    list_filter = ["effect", "group"]
    list_select_related = ["group"]
    search_fields = ["pattern"]

    def save_model(self, request: HttpRequest, obj: ToolRule, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        # A misspelt deny rule would otherwise protect nothing, in silence.
        known = Caller(request.user).access.known.values()
        if not any(names_tool(obj.pattern, tool) for tool in known):
            warning = _("“%(pattern)s” matches no tool at present.") % {"pattern": obj.pattern}
            messages.warning(request, warning)
