"""The values that a user changes on a card before approving it."""

import json
from typing import Any

from django.utils.translation import gettext as _

from mcp_tools.approvals.models import Proposal
from mcp_tools.encoding import dumps, to_json
from mcp_tools.errors import ToolError


def edits_of(proposal: Proposal, values: dict[str, Any]) -> dict[str, Any]:
    """The values that differ from the card's. A client may send the others back as they were."""
    fields = {field["k"]: field for field in proposal.as_card()["fields"]}
    edits = {
        name: value
        for name, value in values.items()
        if name not in fields or str(to_json(value)) != str(fields[name]["v"])
    }
    if locked := [name for name in edits if not fields.get(name, {}).get("editable")]:
        problem = _("This cannot be changed on the card.")
        message = _("These cannot be changed on the card: %(names)s.")
        raise ToolError(
            message % {"names": ", ".join(locked)[:500]},
            "invalid_arguments",
            {"errors": {name: [problem] for name in locked}},
        )
    return edits


def edited_card(proposal: Proposal, edits: dict[str, Any]) -> str:
    """The card with what was really approved."""
    card = json.loads(proposal.card_json)
    for field in card["fields"]:
        field["v"] = edits.get(field["k"], field["v"])
    return dumps(card)
