from copilot.conversations.transcript import Entry
from mcp_tools import Caller
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.reading import cards_of


def update_cards(caller: Caller, entries: list[Entry]) -> None:
    """Give each card its present status, since a turn stores it as it was first shown."""
    events = (event for entry in entries for event in entry["events"] if event["type"] == "block")
    cards = [event["data"] for event in events if event["data"].get("type") == "confirm"]
    if not cards:
        return
    proposals = Proposal.objects.of(caller).without_rows().defer("result_json")
    found = cards_of(proposals.filter(pk__in=[card["id"] for card in cards]))
    for card in cards:
        card.update(found.get(card["id"], {"status": Proposal.Status.EXPIRED.value}))
