"""The page on which a signed-in user decides on a card. No token opens it."""

from collections.abc import Sequence
from concurrent.futures import wait
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.utils import timezone, translation
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_deny
from django.views.decorators.csrf import csrf_protect
from django.views.decorators.http import require_http_methods

from mcp_tools.api import operation
from mcp_tools.api.approval_forms import CardForm
from mcp_tools.api.approval_progress import growing_page
from mcp_tools.api.approval_table import CardTable
from mcp_tools.api.cards import csv_response
from mcp_tools.api.http import never_atomic, site_url_of
from mcp_tools.api.pages import render_page, to_login
from mcp_tools.approvals.links import approval_url
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.outcomes import message_for
from mcp_tools.approvals.reading import find_readable
from mcp_tools.approvals.wording import undo_terms
from mcp_tools.auth.models import Token
from mcp_tools.bearer import localize, require_entry
from mcp_tools.caller import Caller, get_adapter
from mcp_tools.errors import Refusal
from mcp_tools.execution.decisions import PAGE, decide
from mcp_tools.plain_words import plain_refusal
from mcp_tools.runtime import release_connections, wait_for
from mcp_tools.runtime.loop import submit
from mcp_tools.tools.base import WriteProgress
from mcp_tools.writes.relabelling import relabelled_card
from mcp_tools.writes.undo import propose_undo

PATIENCE_SECONDS = 3  # before a table that is being written gets a progress bar


@operation("getApprovalPage", answer_type="text/html", needs_login=True)
@operation("submitApprovalPage", method="post", answer_type="text/html", needs_login=True)
@never_atomic  # on SQLite a transaction would block the write, which runs on another thread
@login_not_required  # it sends people to the sign-in itself, and knows the admin's too
@never_cache
@xframe_options_deny
@require_http_methods(["GET", "HEAD", "POST"])
@csrf_protect
def approval_page(request: HttpRequest, id: str) -> HttpResponseBase:
    """A card from an MCP client, as a page with a form."""
    if not request.user.is_authenticated:
        return to_login(request)
    caller = Caller(request.user, get_adapter().get_tenant(request), entrance=PAGE, is_on_page=True)
    caller.site_url = site_url_of(request)
    caller.is_vouched_for = _came_by_issued_token(caller, id)
    localize(caller, language=_language_of(request))
    with translation.override(caller.language):
        try:
            require_entry(caller)
            proposal = find_readable(caller, id)
            with timezone.override(_time_zone_for(proposal)):
                return CardPage(request, caller, proposal).respond()
        except Refusal as refusal:
            problem = plain_refusal(caller, refusal).message
            return _render(request, {"problem": problem, "caller": caller}, refusal.status)


class CardPage:
    def __init__(self, request: HttpRequest, caller: Caller, proposal: Proposal) -> None:
        self.request, self.caller, self.proposal = request, caller, proposal
        self.card = relabelled_card(caller, proposal)
        self.answer = request.POST.get("decision")
        is_edited = request.method == "POST" and self.answer != "undo" and not proposal.items
        self.form = CardForm(self.card, request.POST if is_edited else None)
        self.table = CardTable(caller, proposal, request.POST) if proposal.items else None

    def respond(self) -> HttpResponseBase:
        if self.request.method != "POST":
            is_download = self.table and "download" in self.request.GET
            return csv_response(self.proposal) if is_download else self.show()
        if self.answer == "undo":
            return self.undo()
        if self.answer == "reject":
            return self.decide(approved=False)
        if self.answer == "approve" and (self.table or self.form.is_valid()):
            return self.decide(approved=True)
        return self.show(status=200 if self.table else 400)

    def decide(self, approved: bool) -> HttpResponseBase:
        values = self.form.edits if approved and not self.table else None
        skip, progress = sorted(self.table.skip) if self.table else [], WriteProgress()
        release_connections()
        deciding = submit(decide(self.caller, self.proposal.id, approved, values, skip, progress))
        if self.table and wait([deciding], PATIENCE_SECONDS).not_done:
            return growing_page(self.request, self.show(is_running=True), deciding, progress)
        decision = deciding.result()
        if decision.status != Proposal.Status.PENDING:
            return HttpResponseRedirect(self.request.path)
        if self.table or not decision.errors:
            return self.show(400, errors=[decision.message])
        for name, messages in decision.errors.items():
            for message in messages:
                self.form.add_error(name if name in self.form.fields else None, message)
        return self.show(400)

    def undo(self) -> HttpResponse:
        try:
            card = wait_for(propose_undo(self.caller, self.proposal))
        except Refusal as refusal:
            problem = plain_refusal(self.caller, refusal, is_own_input=True).message
            return self.show(refusal.status, errors=[problem])
        return HttpResponseRedirect(approval_url(card["id"], self.request))

    def show(
        self, status: int = 200, errors: Sequence[str] = (), is_running: bool = False
    ) -> HttpResponse:
        proposal = self.proposal
        card = self.card | {"status": Proposal.Status.RUNNING} if is_running else self.card
        is_undoable = proposal.undo_until and proposal.undo_until > timezone.now()
        context = {
            "caller": self.caller,
            "card": card,
            "form": self.form,
            "table": self.table.as_context() if self.table and not is_running else None,
            # A table has each row's effects beside it.
            "effects": [] if "items" in card else card["effects"],
            "errors": errors,
            "is_pending": card["status"] == Proposal.Status.PENDING,
            "is_running": is_running,
            "status": Proposal.Status(card["status"]).label,
            "message": message_for(proposal),
            "expires_at": proposal.expires_at,
            "undo_terms": undo_terms(card),
            "undo_until": proposal.undo_until if is_undoable else None,
        }
        return _render(self.request, context, status)


def _language_of(request: HttpRequest) -> str:
    """The one that the site has chosen for this user, or else the browser's, as in the API."""
    active = translation.get_language() or settings.LANGUAGE_CODE
    is_chosen = hasattr(request, "LANGUAGE_CODE") or active != settings.LANGUAGE_CODE
    return active if is_chosen else translation.get_language_from_request(request)


def _time_zone_for(proposal: Proposal) -> str:
    """A time that is typed is read in the card's zone, so an input is shown in it too."""
    active, fields = timezone.get_current_timezone_name(), proposal.as_card()["fields"]
    has_input = any(field["editable"] and field["type"] == "datetime" for field in fields)
    is_chosen = active != timezone.get_default_timezone_name()
    return active if is_chosen and not has_input else proposal.time_zone


def _came_by_issued_token(caller: Caller, id: str) -> bool:
    """Whoever was let in by a token alone must still be able to decide on its cards."""
    token_id = Proposal.objects.of(caller).filter(pk=id).values_list("token", flat=True).first()
    token = Token.objects.live().filter(pk=token_id).first() if token_id else None
    return bool(token and Caller(caller.user, caller.tenant, token).is_invited)


def _render(request: HttpRequest, context: dict[str, Any], status: int) -> HttpResponse:
    return render_page(request, "mcp_tools/approval.html", context, status)
