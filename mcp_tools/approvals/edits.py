"""The values that a user changes on a card before approving it."""

import json
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from mcp_tools import locales
from mcp_tools.approvals.models import Proposal
from mcp_tools.encoding import dumps, to_json
from mcp_tools.errors import ToolError


def edits_of(proposal: Proposal, values: dict[str, Any], *, is_typed: bool) -> dict[str, Any]:
    """The values that differ from the card's. A client may send the others back as they were.

    `is_typed` says that a person typed each of them, so that none is merely sent back.
    """
    fields = {field["k"]: field for field in proposal.as_card()["fields"]}
    edits = {
        name: value
        for name, value in values.items()
        if is_typed or name not in fields or str(to_json(value)) != str(fields[name]["v"])
    }
    if locked := [name for name in edits if not fields.get(name, {}).get("editable")]:
        problem = _("This cannot be changed on the card.")
        message = _("These cannot be changed on the card: %(names)s.")
        raise ToolError(
            message % {"names": ", ".join(locked)[:500]},
            "invalid_arguments",
            {"errors": {name: [problem] for name in locked}},
        )
    errors = {}
    for name, value in edits.items():
        if isinstance(value, str) and not fields[name].get("choices"):
            try:
                with timezone.override(proposal.time_zone):
                    edits[name] = locales.read(fields[name]["type"], value, is_typed=is_typed)
            except ValidationError as error:
                errors[name] = error.messages
    if errors:
        problems = " ".join(f"{name}: {' '.join(found)}" for name, found in errors.items())
        raise ToolError(problems, "invalid_arguments", {"errors": errors})
    return edits


def edited_card(proposal: Proposal, edits: dict[str, Any]) -> str:
    """The card with what was really approved."""
    card = json.loads(proposal.card_json)
    for field in card["fields"]:
        field["v"] = edits.get(field["k"], field["v"])
    return dumps(card)
