"""`write_rows`: a query finds the rows, and each becomes a call of the model's own write tool."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any, Literal

from django.db import connections
from django.db.models import AutoField
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _
from pydantic import Field

from mcp_tools import conf
from mcp_tools.approvals.proposing import ProposingTool, Row, Rows, allow_time_for
from mcp_tools.caller import Caller
from mcp_tools.encoding import to_json
from mcp_tools.errors import Refusal, ToolError, suggest
from mcp_tools.features import Feature
from mcp_tools.sql.query import run_query
from mcp_tools.sql.results import with_places
from mcp_tools.sql.tools import QueryTool
from mcp_tools.tables.masks import MASK
from mcp_tools.tools.base import Arguments, Call, attempt
from mcp_tools.tools.steps import Step, Write, steps_of
from mcp_tools.writes import inputs
from mcp_tools.writes.cards import Presenter
from mcp_tools.writes.snapshot import read_and_preload
from mcp_tools.writes.target import Target
from mcp_tools.writes.tools import WriteTool

MAX_ROWS = 5000
# A write holds SQLite's one lock, for which Django waits five seconds by default.
MAX_ROWS_ON_SQLITE = 1000
MAX_BYTES = 32 * 1024 * 1024
PROBLEMS_QUOTED = 3


class RowsArguments(Arguments):
    model: str = Field(description="namespace.model")
    action: Literal["update", "create", "delete"]
    sql: str
    params: dict[str, Any] | None = None


class WriteRows(ProposingTool):
    name = "write_rows"
    label = _("Preparing a change")
    feature = Feature.WRITE_SQL
    arguments = RowsArguments
    description = (
        "Propose a change to many rows on one card. A SELECT, as in query_db, gives each row's key "
        "(not for create) and new values under their fields' names: "
        "SELECT id, round(price * 1.05, 2) AS price FROM shop_product. NULL empties a field."
    )

    def denial_reason(self, caller: Caller) -> str | None:
        access = caller.access
        if not any(map(access.permits, _write_tools(caller))):
            return "the user may write no model"
        # Its card shows what the query read, so it must be no way around a rule on reading.
        return access.denial_reason(access.known[QueryTool.name])

    def find_rows(self, call: Call, arguments: RowsArguments) -> Rows:
        tool = _tool_for(call.caller, arguments)
        target = tool.target(call.caller)
        found = read_and_preload(
            target,
            lambda: _read(call, target, arguments),
            lambda rows: [] if tool.verb == "create" else [args["id"] for args in rows],
        )
        allow_time_for(call, len(found))
        steps = steps_of(replace(call, must_change=True), [Write(tool.name, a) for a in found])
        rows = previewed(tool, target, steps)
        if all(row.problem for row in rows):
            raise _nothing_to_approve(rows, len(found))
        return Rows(rows, unchanged=len(found) - len(rows))


def previewed(tool: WriteTool, target: Target, steps: list[Step]) -> list[Row]:
    """Each step as a row of a table, with any problem that it has. Unchanged rows are left out."""
    answers = tool.preview_on(target, [step.call for step in steps])
    pairs = [
        (step, answer)
        for step, answer in zip(steps, answers, strict=True)
        if not (isinstance(answer, Refusal) and answer.code == "unchanged")
    ]
    # A form leaves its values on a row even when it refuses them, so those are loaded anew.
    refused = [step.call.args.get("id") for step, answer in pairs if isinstance(answer, Refusal)]
    target.preload(refused, lock=False)
    shown = Presenter(target, tool)
    return [
        Row(step, shown.refused(step.call.args), _problem(shown, step, answer))
        if isinstance(answer, Refusal)
        else Row(step, answer)
        for step, answer in pairs
    ]


def _problem(shown: Presenter, step: Step, refusal: Refusal) -> str:
    key = step.call.args.get("id")
    if shown.verb != "create" and None in (key if isinstance(key, list) else [key]):
        return gettext("The query gives no key for this row, as when a join finds no match.")
    return shown.problem(refusal)


def _write_tools(caller: Caller) -> Iterator[WriteTool]:
    return (tool for tool in caller.access.known.values() if isinstance(tool, WriteTool))


def _tool_for(caller: Caller, arguments: RowsArguments) -> WriteTool:
    """By the model's name, or by its table's."""
    wanted, names = arguments.model.strip().lower(), []
    for tool in _write_tools(caller):
        if tool.verb == arguments.action and caller.access.permits(tool):
            names.append(f"{tool.namespace}.{tool.manifest.model._meta.model_name}")
            if wanted in (names[-1].lower(), tool.table(caller).db_name.lower()):
                return tool
    message = gettext("You may not %(action)s rows of “%(name)s”, or there is no such model.")
    named = {"action": arguments.action, "name": wanted[:100]}
    raise ToolError(message % named + suggest(wanted, names), "not_permitted")


def _read(call: Call, target: Target, arguments: RowsArguments) -> list[dict[str, Any]]:
    """The arguments of each write."""
    is_sqlite = connections[target.database].vendor == "sqlite"
    limit = conf.MAX_WRITE_ROWS.get() or (MAX_ROWS_ON_SQLITE if is_sqlite else MAX_ROWS)
    params = {name.removeprefix(":"): value for name, value in (arguments.params or {}).items()}
    query = replace(call, max_rows=limit, max_bytes=MAX_BYTES)
    result = run_query(query, arguments.sql, params, for_writing=True)
    if result["truncated"]:
        message = gettext(
            "The query gives more than %(limit)d rows, which is the most for one card "
            "(%(setting)s). Narrow it, or make the change in parts."
        )
        named = {"limit": limit, "setting": conf.MAX_WRITE_ROWS.name}
        raise ToolError(message % named, "too_large")
    names = _field_names(target, arguments.action, result["columns"])
    if not target.maskable.isdisjoint(names):
        call.args = call.args | {"sql": MASK, "params": None}  # the audit log keeps such values out
    places = [getattr(target.stored.get(name), "decimal_places", None) for name in names]
    rows = [dict(zip(names, map(_as_argument, row, places), strict=True)) for row in result["rows"]]
    _refuse_masks(target, rows, [names[at] for at in result["masks"]])
    for money in result.get("currencies", ()):
        # Where a filter has fixed an amount's currency, the row's own may be another.
        currency = target.currencies.get(names[money["column"]])
        if currency and currency not in names and "code" in money:
            names.append(currency)
            rows = [row | {currency: money["code"]} for row in rows]
    key = [column.name for column in target.key]
    if set(key) <= set(names):
        keys = [row[key[0]] if len(key) == 1 else [row[name] for name in key] for row in rows]
        _refuse_repeats(target, keys)
        if arguments.action != "create":
            for column in target.key:
                _refuse_other_keys(target, column.field, result["fields"][names.index(column.name)])
            changed = [n for n in names if n not in key and arguments.action == "update"]
            return [
                {"id": each} | {name: row[name] for name in changed}
                for each, row in zip(keys, rows, strict=True)
            ]
    return rows


def _field_names(target: Target, action: str, columns: list[str]) -> list[str]:
    """The field that each of the result's columns stands for."""
    key = [column.name for column in target.key]
    settable = [] if action == "delete" else inputs.described_fields(target, action == "create")
    known = {name.lower(): name for name in (*settable, *target.links)}
    for name, field in target.stored.items():
        known |= dict.fromkeys(map(str.lower, (name, field.attname, field.column)), name)
    if len(key) == 1:
        known = {"id": key[0], "pk": key[0]} | known
    # An update names its row with `id`, so it cannot also set another field of that name.
    if action == "update" and "id" not in key:
        known = {spelling: name for spelling, name in known.items() if name != "id"}
    names = []
    for column in columns:
        if not (name := known.get(column.lower(), "")):
            message = gettext("The column “%(name)s” is no field that you may set.")
            hint = gettext("Name each column with AS. The fields are: %(names)s.")
            listed = ", ".join(dict.fromkeys([*key * (action != "create"), *settable]))
            problem = f"{message % {'name': column[:100]}} {hint % {'names': listed}}"
            raise ToolError(problem, "invalid_arguments")
        if name in names:
            message = gettext("The query gives “%(name)s” twice. Select only its new value.")
            raise ToolError(message % {"name": name}, "invalid_arguments")
        names.append(name)
    if action != "create" and not set(key) <= set(names):
        message = gettext("The query must give each row's key: %(names)s.")
        raise ToolError(message % {"names": ", ".join(key)}, "invalid_arguments")
    if action == "update" and set(key) == set(names):
        raise ToolError(gettext("Give at least one field to change."), "invalid_arguments")
    return names


def _as_argument(value: Any, places: int | None) -> Any:
    """Drop the zeros that arithmetic adds, which a form would count as places. Never round."""
    if places is not None and isinstance(value, Decimal) and value.is_finite():
        value = with_places(value, places)
    return to_json(value)


def _refuse_masks(target: Target, rows: list[dict[str, Any]], masked: list[str]) -> None:
    """One that goes back to its own field means no change. Anywhere else it would be stored."""
    for row in rows:
        for name, value in row.items():
            # A whole one may also come from a file, which was exported with its masks.
            is_whole = str(value).rpartition("@")[2] == MASK
            is_inside = name in masked and MASK in str(value) and not is_whole
            if is_inside or (is_whole and name not in target.maskable):
                problem = gettext("This is a mask, not a value. Give the real one.")
                raise ToolError(f"{name}: {problem}", "invalid_arguments")


def _refuse_other_keys(target: Target, key: Any, selected: Any) -> None:
    """Another table's running numbers would name rows of this one by mere chance."""
    tables = {key.model._meta.db_table}
    while key.is_relation:
        key = key.target_field
        tables.add(key.model._meta.db_table)
    if isinstance(selected, AutoField) and selected.model._meta.db_table not in tables:
        message = gettext("The query gives the key of %(other)s. Select that of %(table)s.")
        named = {"other": selected.model._meta.db_table, "table": target.table.db_name}
        raise ToolError(message % named, "invalid_arguments")


def _refuse_repeats(target: Target, keys: list[Any]) -> None:
    seen = set()
    for key in keys:
        if isinstance(pk := attempt(target.pk_of, key), Refusal):
            continue  # that row is invalid, and is listed as such
        if pk in seen:
            message = gettext(
                "The key %(id)s comes more than once, so its new values are not clear. "
                "A join may have repeated it."
            )
            raise ToolError(message % {"id": str(key)[:100]}, "repeated_key")
        seen.add(pk)


def _nothing_to_approve(rows: list[Row], count: int) -> ToolError:
    if not count:
        return ToolError(gettext("The query gives no rows, so nothing would change."), "no_changes")
    if not rows:
        return ToolError(gettext("Every row already has these values."), "no_changes")
    message = ngettext(
        "The %(count)d row that would change is not valid.",
        "None of the %(count)d rows that would change is valid.",
        len(rows),
    )
    quoted = [f"{row.preview.title}: {row.problem}" for row in rows[:PROBLEMS_QUOTED]]
    return ToolError(" ".join([message % {"count": len(rows)}, *quoted]), "invalid_arguments")
