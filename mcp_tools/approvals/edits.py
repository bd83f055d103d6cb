"""The values that a user changes on a card before approving it."""

from collections.abc import Collection
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from mcp_tools import locales
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.summary import is_invalid
from mcp_tools.encoding import to_json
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


def rows_to_write(proposal: Proposal, skip: Collection[int]) -> list[int]:
    """The numbers of the card's writes that the user has left ticked."""
    items, skipped = proposal.items, set(skip)
    if not skipped <= set(range(len(items))):
        raise ToolError(_("The card has no such row to untick."), "invalid_arguments")
    ticked = [(number, item) for number, item in enumerate(items) if number not in skipped]
    if count := sum(is_invalid(item) for _number, item in ticked):
        message = ngettext(
            "%(count)d row is not valid. Untick it to approve the rest.",
            "%(count)d rows are not valid. Untick them to approve the rest.",
            count,
        )
        raise ToolError(message % {"count": count}, "invalid_arguments")
    numbers = [number for number, item in ticked if "problem" not in item]
    if items and not numbers:
        raise ToolError(_("Tick at least one row."), "invalid_arguments")
    return numbers or [0]
