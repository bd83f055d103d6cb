"""The page on which a signed-in user decides on a card. No token opens it."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_deny
from django.views.decorators.csrf import csrf_protect
from django.views.decorators.http import require_http_methods

from mcp_tools.api import operation
from mcp_tools.api.approval_forms import CardForm, rows_of
from mcp_tools.api.http import never_atomic
from mcp_tools.api.pages import render_page, to_login
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.outcomes import message_for
from mcp_tools.auth.models import Token
from mcp_tools.bearer import localize, require_entry
from mcp_tools.caller import Caller, get_adapter
from mcp_tools.errors import Refusal
from mcp_tools.execution.decisions import PAGE, decide, find_proposal
from mcp_tools.policy.footprints import reads_of_card
from mcp_tools.policy.rights import Rights
from mcp_tools.runtime import wait_for


@operation("getApprovalPage", answer_type="text/html", needs_login=True)
@operation("submitApprovalPage", method="post", answer_type="text/html", needs_login=True)
@never_atomic  # on SQLite a transaction would block the write, which runs on another thread
@login_not_required  # it sends people to the sign-in itself, and knows the admin's too
@never_cache
@xframe_options_deny
@require_http_methods(["GET", "HEAD", "POST"])
@csrf_protect
def approval_page(request: HttpRequest, id: str) -> HttpResponse:
    """A card from an MCP client, as a page with a form."""
    if not request.user.is_authenticated:
        return to_login(request)
    caller = Caller(request.user, get_adapter().get_tenant(request), entrance=PAGE)
    caller.is_vouched_for = _came_by_issued_token(caller, id)
    localize(caller, language=translation.get_language())
    try:
        require_entry(caller)
        proposal = find_proposal(caller, id)
        with timezone.override(proposal.time_zone):
            _require_readable(caller, proposal)
            if request.method == "POST":
                return _decide(request, caller, proposal)
            return _show(request, caller, proposal, CardForm(proposal.as_card()))
    except Refusal as refusal:
        return _render(request, {"problem": refusal.message, "caller": caller}, refusal.status)


def _came_by_issued_token(caller: Caller, id: str) -> bool:
    """Whoever was let in by a token alone must still be able to decide on its cards."""
    token_id = Proposal.objects.of(caller).filter(pk=id).values_list("token", flat=True).first()
    token = Token.objects.live().filter(pk=token_id).first() if token_id else None
    return bool(token and Caller(caller.user, caller.tenant, token).is_invited)


def _require_readable(caller: Caller, proposal: Proposal) -> None:
    rights = Rights(caller)
    if not rights.allow(reads_of_card(rights, proposal.as_card())):
        message = _("This card is withheld, because it shows data that you may no longer see.")
        raise Refusal("withheld", message, 403)


def _decide(request: HttpRequest, caller: Caller, proposal: Proposal) -> HttpResponse:
    form, answer = CardForm(proposal.as_card(), request.POST), request.POST.get("decision")
    if answer != "reject" and not (answer == "approve" and form.is_valid()):
        return _show(request, caller, proposal, form, status=400)
    values = form.edits if answer == "approve" else None
    decision = wait_for(decide(caller, proposal.id, answer == "approve", values))
    if decision.status != Proposal.Status.PENDING:
        return HttpResponseRedirect(request.path)
    for name, messages in decision.errors.items():
        for message in messages:
            form.add_error(name if name in form.fields else None, message)
    if not decision.errors:
        form.add_error(None, decision.message)
    return _show(request, caller, proposal, form, status=400)


def _show(
    request: HttpRequest, caller: Caller, proposal: Proposal, form: CardForm, status: int = 200
) -> HttpResponse:
    card = proposal.as_card()
    context = {
        "caller": caller,
        "card": card,
        "form": form,
        "items": [
            {"title": item["title"], "rows": rows_of(item)} for item in card.get("items", ())
        ],
        "status": Proposal.Status(card["status"]).label,
        "message": message_for(proposal),
        "expires_at": proposal.expires_at,
    }
    return _render(request, context, status)


def _render(request: HttpRequest, context: dict[str, Any], status: int) -> HttpResponse:
    return render_page(request, "mcp_tools/approval.html", context, status)
