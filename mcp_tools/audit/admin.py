from django.contrib import admin
from django.http import HttpRequest

from mcp_tools.audit.models import AuditEntry
from mcp_tools.model_admins import GoesWithItsOwner, user_search_fields


@admin.register(AuditEntry)
class AuditEntryAdmin(GoesWithItsOwner):
    list_display = ["created_at", "user", "tool", "outcome", "error", "entrance", "tenant", "ms"]
    list_filter = ["outcome", "created_at"]
    list_select_related = ["user"]
    show_full_result_count = False

    def get_search_fields(self, request: HttpRequest) -> list[str]:
        return ["tool", "=tenant", "=origin", "=proposal", *user_search_fields()]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: AuditEntry | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: AuditEntry | None = None) -> bool:
        return self.is_cascading(request, obj)
