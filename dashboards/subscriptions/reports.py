"""Running what a subscription shows, as one recipient."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _
from pydantic import TypeAdapter

from copilot.blocks.boards import Board
from copilot.blocks.data import Data
from copilot.blocks.export import as_csv
from copilot.blocks.filters import FilterValues, Selection, select
from copilot.blocks.reach import mark_ambiguous
from copilot.blocks.run import Block, read, run_spec
from copilot.blocks.spec import Map, Spec
from dashboards import conf
from dashboards.mail.formats import humanize, write_date
from dashboards.mail.sections import Part, Report
from dashboards.models import Subscription, load_spec
from dashboards.subscriptions.audience import can_open
from dashboards.subscriptions.conditions import MAX_ROWS, Condition
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.runtime import wait_for

MAX_CSV_ROWS = 10_000
_VALUES: TypeAdapter[dict[str, Any]] = TypeAdapter(FilterValues)


def origin_of(subscription: Subscription) -> str:
    return f"subscription:{subscription.pk or 'new'}"


def selections_of(caller: Caller, subscription: Subscription) -> list[Selection]:
    values = _VALUES.validate_python(subscription.values)
    return select(caller, subscription.load_filters(), values)


def run_report(caller: Caller, subscription: Subscription) -> Report:
    """A widget that fails is a part with an error. What fails them all raises a `Refusal`."""
    shown, selections = _shown(subscription), selections_of(caller, subscription)
    sources = [spec.source for _id, _title, spec in shown if isinstance(spec, Spec)]
    selections = list(mark_ambiguous(caller.access, sources, selections))
    board = Board(caller, selections, origin_of(subscription))

    async def run() -> tuple[list[Part], list[Any]]:
        parts = await asyncio.gather(*(_part(board, *each) for each in shown))
        return parts, await _offered(board)

    parts, offered = wait_for(run())
    return Report(_with_missed_filters(parts, selections), _in_words(selections, offered))


def run_alert(
    caller: Caller, subscription: Subscription, known: Sequence[str] = ()
) -> tuple[Report, list[str]]:
    """A report of the rows that meet the condition and are not `known`, and all that meet it."""
    [(id, title, spec)] = _shown(subscription)
    if isinstance(spec, Refusal):
        raise spec
    condition = Condition.model_validate(subscription.condition)
    selections = [each.for_widget(id) for each in selections_of(caller, subscription)]
    board = Board(caller, selections, origin_of(subscription))
    block = wait_for(watched(caller, spec, selections, board.origin))
    if missed := _missed(block, selections):
        # Or it would watch other rows than those that its owner chose.
        raise Refusal("invalid_filter", _("Not filtered by: %(names)s") % {"names": missed})
    new, met = condition.rows_meeting(block, known)
    block = _with_rows(block, new)
    part = Part(title, block, csv=_csv_of(block, caller) if new else None, watched=condition.column)
    filters = _in_words(selections, wait_for(_offered(board))) if new or not known else []
    return Report([part], filters, condition.in_words(block)), met


def condition_in_words(caller: Caller, subscription: Subscription) -> str | None:
    if not subscription.condition:
        return None
    widget = subscription.widget
    spec = _loaded(widget.spec if widget else subscription.spec)
    condition = Condition.model_validate(subscription.condition)
    if isinstance(spec, Refusal) or not can_open(caller, subscription):
        return condition.in_words()
    return condition.describe(caller, spec)


async def watched(
    caller: Caller, spec: Spec, selections: Sequence[Selection], origin: str
) -> Block:
    """All of the rows that an alert watches, and not only a list's first page."""
    spec = spec if spec.type == "kpis" else _as_table(spec)
    return await run_spec(
        caller, spec, selections, origin=origin, wants_every_row=True, max_rows=MAX_ROWS
    )


def _shown(subscription: Subscription) -> list[tuple[int | None, str, Spec | Refusal]]:
    """Each widget's id, title and spec, in reading order."""
    stored: list[tuple[int | None, str, Any]]
    if subscription.dashboard:
        placed = subscription.dashboard.placements.select_related("widget").order_by("y", "x")
        stored = [(each.widget_id, each.widget.title, each.widget.spec) for each in placed]
    elif subscription.widget:
        stored = [(subscription.widget_id, subscription.title, subscription.widget.spec)]
    elif subscription.spec:
        stored = [(None, subscription.title, subscription.spec)]
    else:
        raise Refusal("not_found", _("Its widget has been deleted."), 404)
    return [(id, title, _loaded(spec)) for id, title, spec in stored]


def _loaded(stored: Any) -> Spec | Refusal:
    try:
        return load_spec(stored)
    except Refusal as refusal:
        return refusal


def _as_table(spec: Spec) -> Spec:
    """Its figures keep their style, and nothing is refused that only a chart could not show."""
    style = spec.style.model_copy(update={"stacked": None})
    mapping = Map(value=spec.map.value)
    return spec.model_copy(update={"type": "table", "map": mapping, "style": style})


def _with_rows(block: Block, rows: list[list[Any]]) -> Block:
    kept = {id(row) for row in rows}
    keyed = zip(block.get("keys", ()), block["rows"], strict=False)
    rest = {name: value for name, value in block.items() if name not in ("total", "totals")}
    return rest | {"rows": rows, "keys": [key for key, row in keyed if id(row) in kept]}


async def _part(board: Board, id: int | None, title: str, spec: Spec | Refusal) -> Part:
    if isinstance(spec, Refusal):
        return Part(title, error=board.explain(spec).message)
    result = await board.run(spec, id)
    if (block := result.get("block")) is None:
        return Part(title, error=result["message"])
    if block["type"] != "table" or not block["rows"]:
        return Part(title, block)
    if not block["truncated"]:
        return Part(title, block, csv=_csv_of(block, board.caller))
    selections = [each.for_widget(id) for each in board.selections]
    limits = {"max_rows": MAX_CSV_ROWS, "max_bytes": conf.MAX_MAIL_BYTES.get()}
    try:
        every = await read(
            board.caller,
            spec.source,
            selections,
            origin=board.origin,
            wants_every_row=True,
            **limits,
        )
    except Refusal:
        return Part(title, block, csv=_csv_of(block, board.caller), csv_rows=len(block["rows"]))
    cut_at = len(every.data.rows) if every.data.truncated else None
    return Part(title, block, csv=as_csv(every.data, board.caller.language), csv_rows=cut_at)


def _csv_of(block: Block, caller: Caller) -> bytes:
    return as_csv(Data(block["columns"], block["types"], block["rows"]), caller.language)


async def _offered(board: Board) -> list[Any]:
    """The choices of the filters that are set, which hold their values' labels."""
    set_filters = [each.filter for each in board.selections if each.value is not None]
    return list(await asyncio.gather(*map(board.offer, set_filters)))


def _in_words(selections: Sequence[Selection], offered: list[Any]) -> list[str]:
    words = []
    for each, filter in zip((s for s in selections if s.value is not None), offered, strict=True):
        labels = {str(choice["value"]): choice["label"] for choice in filter.get("choices", ())}
        value = labels.get(str(each.value), each.value)
        if each.filter.type == "date_range":
            edges = each.lookups("day")
            days = zip(("day__gte", "day__lte"), each.value, strict=True)
            value = " \N{EN DASH} ".join(write_date(d) if e in edges else "…" for e, d in days)
        words.append(f"{_label(each)}: {value}")
    return words


def _with_missed_filters(parts: list[Part], selections: Sequence[Selection]) -> list[Part]:
    return [replace(p, missed=_missed(p.block, selections)) if p.block else p for p in parts]


def _missed(block: Block, selections: Sequence[Selection]) -> str:
    """The filters that are set and do not reach this block."""
    reached = block.get("filteredBy", ())
    missed = [s for s in selections if s.value is not None and s.filter.name not in reached]
    return ", ".join(map(_label, missed))


def _label(selection: Selection) -> str:
    return selection.filter.label or humanize(selection.filter.name)
