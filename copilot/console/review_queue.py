"""The queue of questions that users sent to a reviewer. It reads no turn, and so no answer."""

import json
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Exists, Max, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import NoReverseMatch, URLPattern, path, reverse
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import ValidationError

from copilot.blocks.spec import Source, Spec
from copilot.learning.models import REVIEW, ReviewQueue, ReviewRequest
from copilot.pages.chat import BLOCK_STYLESHEETS
from copilot.pages.frame import FramePage
from copilot.pages.session import signed_in_caller
from copilot.verified.models import MAX_QUESTION_CHARS
from copilot.verified.verifying import VISIBILITY_NOTICE, verify
from copilot.verified.wording import key_of
from mcp_tools.api.http import never_atomic
from mcp_tools.caller import get_adapter
from mcp_tools.errors import Refusal

MAX_SHOWN = 100  # of one group; the rest follow once these are closed

Status = ReviewRequest.Status


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices=[c for c in Status.choices if c[0] != Status.OPEN])
    requests: Any = forms.ModelMultipleChoiceField(
        None,
        error_messages={
            "required": gettext_lazy("Tick the questions that your decision is about."),
            "invalid_choice": gettext_lazy("One of these questions has just left the queue."),
        },
    )
    question = forms.CharField(required=False)
    block = forms.CharField(required=False)
    starter = forms.BooleanField(required=False)

    def clean_block(self) -> Spec | None:
        if self.cleaned_data.get("decision") != Status.VERIFIED:
            return None
        try:
            return Spec.model_validate_json(self.cleaned_data["block"])
        except ValidationError:
            raise forms.ValidationError(_("Run a query before you verify it.")) from None


class EditorPage(FramePage):
    """The frame in which a reviewer runs and corrects a query, with their own token."""

    title = gettext_lazy("Query")
    module = "copilot/review/editor.js"
    stylesheets = (*BLOCK_STYLESHEETS, "copilot/review/editor.css")

    def get_config(self) -> dict[str, Any]:
        # Only the admin's own page may give it a query.
        return super().get_config() | {"parents": []}


@admin.register(ReviewQueue)
class ReviewQueueAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["wording", "times", "people", "latest"]
    actions = None

    def get_urls(self) -> list[URLPattern]:
        guard = self.admin_site.admin_view
        editor = permission_required(REVIEW, raise_exception=True)(EditorPage.as_view())
        return [
            path("", guard(self.changelist_view), name="copilot_reviewqueue_changelist"),
            path("editor/", guard(editor), name="copilot_reviewqueue_editor"),
            path(
                "<int:pk>/",
                # Verifying runs the query on another thread.
                never_atomic(guard(self.review_view)),
                name="copilot_reviewqueue_change",
            ),
        ]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(REVIEW)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        """A filter in the address could tell who asked."""
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        """The earliest question of each group, with the group's counts."""
        waiting = _waiting(request)
        group = waiting.filter(group=OuterRef("group")).order_by().values("group")
        counts = {
            "times": Count("pk"),
            "people": Count("user", distinct=True),
            "latest": Max("created_at"),
        }
        earliest = waiting.exclude(Exists(group.filter(pk__lt=OuterRef("pk"))))
        for name, count in counts.items():
            earliest = earliest.annotate(**{name: Subquery(group.annotate(n=count).values("n"))})
        return earliest.order_by("-people", "-times", "-latest")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": _("Questions to review")})

    @admin.display(description=gettext_lazy("Question"))
    def wording(self, row: Any) -> str:
        return Truncator(row.question).chars(120)

    @admin.display(description=gettext_lazy("Times sent"), ordering="times")
    def times(self, row: Any) -> Any:
        return row.times

    @admin.display(description=gettext_lazy("People"), ordering="people")
    def people(self, row: Any) -> Any:
        return row.people

    @admin.display(description=gettext_lazy("Last sent"), ordering="latest")
    def latest(self, row: Any) -> Any:
        return row.latest

    def review_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        request.current_app = self.admin_site.name
        queue = f"{self.admin_site.name}:copilot_reviewqueue_changelist"
        opened = _waiting(request).filter(pk=pk).first()
        if opened is None:
            gone = _("That question is no longer in the queue, so nothing was changed.")
            self.message_user(request, gone, messages.WARNING)
            return redirect(queue)
        group = _waiting(request).filter(group=opened.group).order_by("pk")
        form = DecisionForm(request.POST if request.method == "POST" else None)
        form.fields["requests"].queryset = group  # type: ignore[attr-defined]
        if form.is_valid():
            try:
                self.message_user(request, _decide(request, **form.cleaned_data))
                return redirect(queue)
            except Refusal as refusal:
                form.add_error(None, refusal.message)
        context = {
            **self.admin_site.each_context(request),
            **_review_context(request, form, opened, list(group[:MAX_SHOWN])),
            "title": _("Review a question"),
            "opts": self.opts,
        }
        return TemplateResponse(request, "admin/copilot/review.html", context)


def _waiting(request: HttpRequest) -> QuerySet[Any]:
    return ReviewQueue.objects.waiting().filter(tenant=get_adapter().get_tenant(request))


def _decide(
    request: HttpRequest,
    *,
    decision: str,
    requests: QuerySet[Any],
    question: str,
    block: Spec | None,
    starter: bool,
) -> str:
    verified = None
    if block:
        verified = verify(signed_in_caller(request), question, block, starter=starter or None)
    requests.update(status=decision, verified=verified, closed_at=timezone.now())
    if decision == Status.DISMISSED:
        return _("Closed with no change.")
    return _("Done. Those who asked will see that it was fixed.")


def _review_context(
    request: HttpRequest, form: DecisionForm, opened: ReviewRequest, group: list[ReviewRequest]
) -> dict[str, Any]:
    # Questions that look alike may differ in a year or a name, so only equal ones start ticked.
    ticked = [str(each.pk) for each in group if key_of(each.question) == key_of(opened.question)]
    ticked = request.POST.getlist("requests") if form.is_bound else ticked
    first = next(iter(opened.load_specs()), None)
    return {
        "problems": [problem for problems in form.errors.values() for problem in problems],
        "requests": [
            {
                "pk": each.pk,
                "question": each.question,
                "comment": each.comment,
                "is_ticked": str(each.pk) in ticked,
                "queries": [(_as_text(s.source), s.model_dump_json()) for s in each.load_specs()],
            }
            for each in group
        ],
        "question": request.POST.get("question", opened.question),
        "block_json": request.POST.get("block") or (first.model_dump_json() if first else ""),
        "starter": "starter" in request.POST,
        "max_chars": MAX_QUESTION_CHARS,
        "notice": VISIBILITY_NOTICE,
        "metric_url": _metric_url(request),
    }


def _as_text(source: Source) -> str:
    rest = {name: value for name, value in source.args.items() if name != "sql" or not source.sql}
    arguments = json.dumps(rest, ensure_ascii=False) if rest else ""
    return f"{source.sql or source.tool}\n{arguments}".strip()


def _metric_url(request: HttpRequest) -> str | None:
    if not request.user.has_perm("copilot_mcp.add_metricdefinition"):
        return None
    try:
        return reverse("admin:copilot_mcp_metricdefinition_add", current_app=request.current_app)
    except NoReverseMatch:
        return None
