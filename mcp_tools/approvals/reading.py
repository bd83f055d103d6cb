"""Who may still look at a card."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db import router
from django.utils.translation import gettext as _

from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.summary import Item
from mcp_tools.caller import Caller
from mcp_tools.encoding import is_storable
from mcp_tools.errors import Refusal
from mcp_tools.policy.footprints import is_unmasked, reads_of_card
from mcp_tools.policy.rights import Rights
from mcp_tools.tracing import Read


def find_proposal(caller: Caller, proposal_id: str) -> Proposal:
    # From the primary, since a replica may not have the card yet, or not its decision.
    proposals = Proposal.objects.using(router.db_for_write(Proposal))
    if is_storable(proposal_id) and (
        proposal := proposals.of(caller).filter(pk=proposal_id).first()
    ):
        return proposal
    raise Refusal("not_found", _("There is no such card."), 404)


def find_readable(caller: Caller, proposal_id: str) -> Proposal:
    proposal, rights = find_proposal(caller, proposal_id), Rights(caller)
    with caller.activated():
        if rights.allow(reads_of_proposal(rights, proposal)):
            return proposal
    message = _("This card is withheld, because it shows data that you may no longer see.")
    raise Refusal("withheld", message, 403)


def cards_of(proposals: Collection[Proposal]) -> dict[str, dict[str, Any]]:
    """Their cards by id. Each names the latest card that undoes it, if there is one."""
    cards = {proposal.id: proposal.as_card() for proposal in proposals}
    if undoable := [proposal.id for proposal in proposals if proposal.undo_until]:
        undos = Proposal.objects.using(router.db_for_write(Proposal)).filter(undoes__in=undoable)
        for undone, undo in undos.order_by("created_at").values_list("undoes", "id"):
            cards[undone]["undoCard"] = undo
    return cards


def reads_of_proposal(rights: Rights, proposal: Proposal) -> set[Read]:
    return {*reads_of_card(rights, proposal.as_card()), *(Read(*each) for each in proposal.reads)}


def reads_of_items(rights: Rights, items: Iterable[Item]) -> Iterator[Read]:
    """Rows that have the same fields filled in show the same columns, so one of each will do."""

    def shape(item: Item) -> tuple[object, ...]:
        return item["tool"], *(
            (each["k"], is_unmasked(each.get("before", each["v"]))) for each in item["fields"]
        )

    samples = {shape(item): item for item in items}
    return reads_of_card(rights, {"tool": "", "items": list(samples.values())})
