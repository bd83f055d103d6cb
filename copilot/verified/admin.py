"""The list of verified questions. They are added from the review queue or through the API."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _

from copilot.verified.managing import managed_by, status_of
from copilot.verified.models import VerifiedQuestion
from copilot.verified.verifying import VISIBILITY_NOTICE, verify
from mcp_tools import Caller
from mcp_tools.api.http import never_atomic
from mcp_tools.errors import Refusal
from mcp_tools.features import Feature
from mcp_tools.model_admins import ChecksStalePages

STATUSES = {
    "verified": _("Verified"),
    "changed": _("A metric has changed"),
    "broken": _("Does not run"),
}


@admin.register(VerifiedQuestion)
class VerifiedQuestionAdmin(ChecksStalePages):
    actions = ["verify_again"]
    list_filter = ["is_starter"]
    list_select_related = ["verified_by"]
    ordering = ["question"]
    readonly_fields = ["question", "spec", "verified_by", "verified_at"]
    search_fields = ["question"]

    @method_decorator(never_atomic)  # verifying runs the query on another thread
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, extra_context)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet[VerifiedQuestion]:
        return VerifiedQuestion.objects.filter(
            pk__in=[r.pk for r in managed_by(Caller.of_request(request))]
        )

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        spec = ["spec"] if Caller.of_request(request).can(Feature.SEE_QUERIES) else []
        return ["question", *spec, "is_starter", "verified_by", "verified_at"]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        caller = Caller.of_request(request)

        @admin.display(description=_("status"))
        def status(row: VerifiedQuestion) -> str:
            return str(STATUSES[status_of(caller, row)])

        return ["question", status, "is_starter", "verified_by", "verified_at"]

    @admin.action(description=_("Verify again"), permissions=["change"])
    def verify_again(self, request: HttpRequest, rows: QuerySet[VerifiedQuestion]) -> None:
        caller, has_verified = Caller.of_request(request), False
        for row in rows:
            try:
                verify(caller, row.question, row.load(), instead_of=row)
                has_verified = True
            except Refusal as refusal:
                messages.error(request, f"{row.question}: {refusal.message}")
        if has_verified:
            messages.success(request, VISIBILITY_NOTICE)
