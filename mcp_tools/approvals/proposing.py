"""From validated writes to a stored proposal. The card is written here, from real arguments."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from django.db import connections
from django.utils import timezone
from django.utils.translation import gettext as _

from mcp_tools import conf
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.reading import reads_of_items
from mcp_tools.approvals.summary import Item, summarize
from mcp_tools.encoding import dumps, dumps_plain, to_json
from mcp_tools.errors import ToolError
from mcp_tools.policy.footprints import footprint
from mcp_tools.policy.rights import Rights
from mcp_tools.tools.base import Call, Tool, WriteRefused, many_changes
from mcp_tools.tools.preview import CardField, Preview
from mcp_tools.tools.sizes import ResultSize
from mcp_tools.tools.steps import Step, accepted, preview_each
from mcp_tools.tracing import note, tracing

# A card of many rows gets one time limit for each so many of them.
ROWS_PER_TIME_LIMIT = 500


@dataclass
class Row:
    step: Step
    preview: Preview
    problem: str = ""  # why it cannot be written


@dataclass
class Rows:
    """The writes that a `ProposingTool` has found."""

    rows: list[Row]
    effects: list[str] = field(default_factory=list)
    unchanged: int = 0
    undoes: Proposal | None = None  # if it is set, a row with a problem needs no unticking


class ProposingTool(Tool):
    """It changes nothing itself. It works out calls of other tools, which become one card."""

    def find_rows(self, call: Call, arguments: Any) -> Rows:
        raise NotImplementedError


def propose(call: Call, steps: Sequence[Step]) -> Proposal:
    check_count(len(steps))
    if len(steps) == 1 and isinstance(steps[0].tool, ProposingTool):
        call.args = steps[0].call.args
        return _propose_found(call, steps[0].tool)
    check_together(steps)
    try:
        previews = accepted(steps, preview_each(steps))
    except WriteRefused as refused:
        raise _numbered(steps, refused) from None
    rows = list(map(Row, steps, previews))
    if len(rows) == 1:
        card = _single_card(previews[0])
    else:
        items = list(map(_item, rows))
        effects = [effect for item in items for effect in item["effects"]]
        card = _table_card(many_changes(len(rows)), rows, items, effects) | {"items": items}
    text = dumps(card)
    ResultSize(call).add(len(text.encode()))
    return _store(call, rows, tool=call.name, card_json=text)


def check_count(count: int) -> None:
    limit = conf.MAX_CARD_WRITES
    if not 0 < count <= limit.get():
        message = _("A card holds from 1 to %(limit)d writes (%(setting)s).")
        raise ToolError(message % {"limit": limit.get(), "setting": limit.name}, "too_large")


def check_together(steps: Sequence[Step]) -> None:
    """Whether these can share a card, which promises all or none."""
    for step in {step.tool: step for step in steps}.values():
        if step.tool.risk == "read":
            message = _("“%(name)s” changes nothing and needs no approval. Call it directly.")
        elif len(steps) > 1 and (step.database is None or step.database != steps[0].database):
            message = _("“%(name)s” cannot be undone with the others. Give it a card of its own.")
        else:
            continue
        raise ToolError(message % {"name": step.tool.name}, "invalid_arguments")


def allow_time_for(call: Call, count: int, database: str | None = None) -> None:
    """Name the database if it is to be written. On SQLite the site would wait all that time."""
    if database is None or connections[database].vendor != "sqlite":
        call.time_limit.extend(1 + count // ROWS_PER_TIME_LIMIT)


def title_of(tools: Sequence[Tool], name: str, *, is_undo: bool) -> str:
    """Of a table, given the tool of each row and the name of the first."""
    count = len(tools)
    title = tools[0].title(name, count) if len(set(tools)) == 1 else many_changes(count)
    return as_undo(title) if is_undo else title


def as_undo(title: Any) -> str:
    return _("Undo: %(title)s") % {"title": title}


def _propose_found(call: Call, tool: ProposingTool) -> Proposal:
    trace = set[object]()
    try:
        with tracing() as trace:
            found = tool.find_rows(call, tool.validate(call))
    finally:
        for each in trace:
            note(each)
    rows, undoes = found.rows, found.undoes
    if undoes and "summary" not in undoes.as_card():
        card = _single_card(rows[0].preview) | {"title": as_undo(rows[0].preview.title)}
        return _store(call, rows, undoes, tool=rows[0].step.tool.name, card_json=dumps(card))
    items = [_item(row, is_left_alone=bool(undoes)) for row in rows]
    valid = [row for row in rows if not row.problem]
    name = valid[0].preview.row.get("name", "")
    title = title_of([row.step.tool for row in valid], name, is_undo=bool(undoes))
    card = _table_card(title, valid, items, found.effects) | {"unchanged": found.unchanged}
    rights = Rights(call.caller)
    # The new values may come from any table, so the card keeps what it took to read them.
    reads = sorted(footprint(rights, trace, reads_of_items(rights, items)))
    stored = {"card_json": dumps(card), "items_json": dumps_plain(items), "reads": reads}
    return _store(call, rows, undoes, tool=call.name, **stored)


def _store(
    call: Call, rows: Sequence[Row], undoes: Proposal | None = None, **fields: Any
) -> Proposal:
    writes = [
        {"tool": row.step.tool.name, "args": row.step.call.args}
        | {"fingerprint": row.preview.fingerprint}
        | ({"undoes": row.step.call.undo["number"]} if row.step.call.undo else {})
        for row in rows
    ]
    caller = call.caller
    # An undo is decided where the card that it undoes was.
    return Proposal.objects.create(
        user=caller.user,
        tenant=caller.tenant,
        token=undoes.token if undoes else caller.token_id,
        entrance=undoes.entrance if undoes else caller.entrance,
        origin=undoes.origin if undoes else call.origin,
        time_zone=str(caller.time_zone),
        language=caller.language,
        undoes=undoes,
        writes_json=json.dumps(writes, default=to_json),
        expires_at=timezone.now() + timedelta(minutes=conf.CARD_MINUTES.get()),
        **fields,
    )


def _numbered(steps: Sequence[Step], refused: WriteRefused) -> Exception:
    """A refusal that says which of the writes it is about."""
    refusal = refused.refusal
    if len(steps) == 1:
        return refusal
    number = next(n for n, step in enumerate(steps, 1) if step.call is refused.call)
    message = _("Change %(number)d of %(count)d: %(problem)s")
    named = {"number": number, "count": len(steps), "problem": refusal.message}
    return ToolError(message % named, refusal.code, refusal.details)


def _shown(preview: Preview, fields: Sequence[CardField]) -> dict[str, Any]:
    return {
        "title": str(preview.title),
        "danger": preview.danger,
        "fields": [field.as_json() for field in fields],
        "effects": list(map(str, preview.effects)),
    }


def _single_card(preview: Preview) -> dict[str, Any]:
    return _shown(preview, preview.fields) | _undo_terms([preview])


def _table_card(
    title: str, rows: Sequence[Row], items: list[Item], effects: list[str]
) -> dict[str, Any]:
    previews = [row.preview for row in rows]
    return {
        "title": title,
        "danger": any(preview.danger for preview in previews),
        "fields": [],
        "effects": effects,
        "summary": summarize(items),
        **_undo_terms(previews),
    }


def _undo_terms(previews: Sequence[Preview]) -> dict[str, float]:
    terms = {preview.is_undoable for preview in previews}
    if False in terms:
        return {"undoHours": 0}
    return {} if None in terms else {"undoHours": conf.UNDO_HOURS.get()}


def _item(row: Row, is_left_alone: bool = False) -> Item:
    fields = [_locked(field) if field.editable else field for field in row.preview.fields]
    item = {"tool": row.step.tool.name, **_shown(row.preview, fields), **row.preview.row}
    return item | {"problem": row.problem, "isLeftAlone": is_left_alone} if row.problem else item


def _locked(field: CardField) -> CardField:
    """It keeps only the choices that name its values."""
    sides = [side if isinstance(side, list) else [side] for side in (field.before, field.v)]
    used = [choice for choice in field.choices if any(choice[0] in side for side in sides)]
    return replace(field, editable=False, choices=used)
