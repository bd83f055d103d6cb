"""A stored card in its reader's language. An MCP client, for one, proposes in the site's."""

from typing import Any

from django.utils.text import capfirst

from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.proposing import as_undo, title_of
from mcp_tools.caller import Caller
from mcp_tools.encoding import to_json
from mcp_tools.tables.translations import is_translated
from mcp_tools.writes.tools import WriteTool


def relabelled_card(caller: Caller, proposal: Proposal) -> dict[str, Any]:
    card = proposal.as_card()
    if proposal.language == caller.language:
        return card
    if not proposal.items:
        card = relabelled(caller, card)
        return card | {"title": as_undo(card["title"])} if proposal.undoes_id else card
    skipped = set(card["summary"]["skipped"])
    rows = [
        row for n, row in enumerate(proposal.items) if n not in skipped and "problem" not in row
    ]
    tools = [tool for row in rows if (tool := caller.access.named(row["tool"]))]
    return card | {"title": title_of(tools, rows[0].get("name", ""), is_undo="undoes" in card)}


def relabelled(caller: Caller, write: dict[str, Any]) -> dict[str, Any]:
    """A write's title, labels and choices. What a host's own tool wrote stays as it is."""
    tool = caller.access.named(write["tool"])
    if not isinstance(tool, WriteTool):
        return write
    meta = tool.manifest.model._meta
    on_model: dict[str, Any] = {field.name: field for field in (*meta.fields, *meta.many_to_many)}

    def field_of(shown: dict[str, Any]) -> dict[str, Any]:
        field = on_model.get(shown["k"])
        # A translated field is labelled with the language that it writes, which stays.
        if field is None or shown["k"] == "id" or is_translated(field):
            return shown
        labels = {str(to_json(value)): str(label) for value, label in field.flatchoices or ()}
        choices = [
            each | {"label": labels.get(str(each["value"]), each["label"])}
            for each in shown.get("choices", ())
        ]
        return shown | {"label": str(capfirst(field.verbose_name)), "choices": choices}

    name = write.get("title", "").partition("“")[2].removesuffix("”")
    return write | {"title": tool.title(name), "fields": list(map(field_of, write["fields"]))}
