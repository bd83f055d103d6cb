from copilot.conversations.transcript import Entry
from mcp_tools import Caller
from mcp_tools.approvals.models import Proposal


def update_cards(caller: Caller, entries: list[Entry]) -> None:
    """Give each card its present status, since a turn stores it as it was first shown."""
    events = (event for entry in entries for event in entry["events"] if event["type"] == "block")
    cards = [event["data"] for event in events if event["data"].get("type") == "confirm"]
    if not cards:
        return
    proposals = Proposal.objects.of(caller).defer("writes_json", "result_json")
    found = proposals.in_bulk([card["id"] for card in cards])
    for card in cards:
        proposal = found.get(card["id"])
        card.update(proposal.as_card() if proposal else {"status": Proposal.Status.EXPIRED.value})
