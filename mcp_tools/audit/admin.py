from django.contrib import admin
from django.contrib.auth import get_user_model
from django.http import HttpRequest

from mcp_tools.audit.models import AuditEntry


@admin.register(AuditEntry)
class AuditEntryAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["created_at", "user", "tenant", "entrance", "tool", "outcome", "error", "ms"]
    list_filter = ["outcome", "created_at"]
    list_select_related = ["user"]
    show_full_result_count = False

    def get_search_fields(self, request: HttpRequest) -> list[str]:
        username = f"user__{get_user_model().USERNAME_FIELD}"
        return ["tool", "=tenant", "=origin", "=proposal", username]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: AuditEntry | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: AuditEntry | None = None) -> bool:
        # The admin asks this when a user is deleted, whose entries must be free to go with them.
        match = request.resolver_match
        return match is not None and not (match.url_name or "").startswith(self.opts.app_label)
