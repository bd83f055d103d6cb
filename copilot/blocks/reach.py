"""How a dashboard's filters reach a source that has no parameter for them.

A filter acts on the source's rows before they are grouped or limited, or it does not act at all.

If SQL reads an annotation that aggregates, such as a customer's lifetime revenue, no filter narrows
the rows that it covers. If those rows have dates, a period with no field does not reach it either.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError
from sqlglot import exp

from copilot.blocks.fields import FieldPath, field_at, find_field
from copilot.blocks.filters import Filter, Selection
from copilot.blocks.lineage import Lineage, outputs_of
from copilot.blocks.spec import Source
from mcp_tools.errors import ToolError
from mcp_tools.metrics import catalog, lifetime
from mcp_tools.metrics.arguments import Period, Question
from mcp_tools.policy.access import Access
from mcp_tools.reads.tools import ListTool
from mcp_tools.sql.narrowing import ParsedQuery, as_select
from mcp_tools.tables.table import Table


@dataclass
class Narrowed:
    """What a source runs with under a dashboard's filters."""

    args: dict[str, Any]
    # By a filter's name, the field that it narrows, or nothing where it sets a parameter.
    filtered_by: dict[str, str] = field(default_factory=dict)
    conditions: list[tuple[str, dict[str, Any]]] = field(default_factory=list)  # see `Call`

    def as_json(self) -> dict[str, Any]:
        return {
            "filteredBy": list(self.filtered_by),
            "filteredOn": {name: field for name, field in self.filtered_by.items() if field},
            "conditions": [{"table": name, "filters": each} for name, each in self.conditions],
        }


class Target:
    """A source, as filters see it. This one offers them nothing, like a host's own tool."""

    def __init__(self, access: Access, tables: Sequence[Table] = ()) -> None:
        self.access = access
        self.tables = tables  # those that can be narrowed

    def field_for(self, selection: Selection) -> FieldPath | None:
        """The field that the filter narrows here, as a path from one of `tables`."""
        filter, found = selection.filter, None
        with suppress(ToolError):  # the viewer cannot read the field, or it is gone
            if filter.field:
                found = self.path_to(find_field(self.access, filter.field, filter.type))
            elif filter.type == "date_range" and not (filter.column or self.shows(filter.name)):
                found = self.time_field()
            elif not selection.is_ambiguous:
                found = self._by_column(filter)
        return found if found and found.table in self.tables and found.suits(filter.type) else None

    def _by_column(self, filter: Filter) -> FieldPath | None:
        """A list's choices say which field its column meant, so a namesake is left alone."""
        name = filter.column or filter.name
        own = self.column(name, filter.type)
        columns, listed = _origin_of_choices(self.access, filter)
        if listed is None or (own and own.holds_the_same_as(listed)):
            return own
        return self.path_to(listed) if columns[0].lower() == name.lower() else None

    def path_to(self, wanted: FieldPath) -> FieldPath | None:
        return wanted

    def time_field(self) -> FieldPath | None:
        return None

    def shows(self, name: str) -> bool:
        """Whether the source has, or may have, a column of this name."""
        return self.column(name, "date_range") is not None

    def column(self, name: str, filter_type: str) -> FieldPath | None:
        """The field that its column of this name comes from, where that is certain."""
        return None

    def columns(self) -> list[str]:
        return []

    def narrow(self, narrowed: Narrowed, selection: Selection, field: FieldPath) -> None:
        if selection.value is not None:
            narrowed.conditions.append((field.table.db_name, selection.lookups(field.path)))


class SqlTarget(Target):
    def __init__(self, access: Access, sql: str) -> None:
        self.statement = ParsedQuery(sql, access.tables)
        named = {node.name.lower() for node in self.statement.tree.find_all(exp.Column)}
        # A lifetime figure, such as a customer's revenue, obeys no filter on the rows in it.
        self.covered = {
            model
            for table in self.statement.tables()
            for column in table.columns.values()
            if column.db_name.lower() in named
            for model in lifetime.covered_by(table, column)
        }
        free = self.statement.narrowable()
        super().__init__(
            access, [each for each in free if each.model._meta.concrete_model not in self.covered]
        )
        self.outputs = outputs_of(self.statement.tree, access.tables)

    def time_field(self) -> FieldPath | None:
        """The field that a period filters on, if the tables have exactly one between them."""
        if lifetime.have_dates(self.covered):
            return None
        paths = {each: catalog.time_field(self.access, each) for each in self.statement.tables()}
        dated = [field_at(self.access, table, path) for table, path in paths.items() if path]
        is_single = len({each.column.field for each in dated}) == 1
        return min(dated, key=lambda each: len(each.path)) if is_single else None

    def shows(self, name: str) -> bool:
        return not self.outputs or bool(self._named(name))

    def column(self, name: str, filter_type: str) -> FieldPath | None:
        found = self._named(name)
        suitable = ("value", "period") if filter_type == "date_range" else ("value",)
        origin = found[0].origin if len(found) == 1 and found[0].shows in suitable else None
        if origin is None:
            return None
        return FieldPath(origin.table, origin.column.name, origin.column, origin.table)

    def columns(self) -> list[str]:
        select = as_select(self.statement.tree)
        return [output.output_name for output in select.selects] if select else []

    def _named(self, name: str) -> list[Lineage]:
        return [lineage for output, lineage in self.outputs if output == name.lower()]


class ModelTarget(Target):
    """A list tool's rows."""

    def __init__(self, access: Access, table: Table, shown: Any) -> None:
        super().__init__(access, [table])
        self.table = table
        self.shown = shown.split(",") if isinstance(shown, str) else shown

    def path_to(self, wanted: FieldPath) -> FieldPath | None:
        is_own = wanted.table.db_name == self.table.db_name
        way = "" if is_own else catalog.path_to(self.access, self.table, wanted.table)
        if way is None:
            return None
        return field_at(self.access, self.table, f"{way}__{wanted.path}" if way else wanted.path)

    def time_field(self) -> FieldPath | None:
        path = catalog.time_field(self.access, self.table)
        return field_at(self.access, self.table, path) if path else None

    def column(self, name: str, filter_type: str) -> FieldPath | None:
        with suppress(ToolError):
            path = name.partition(":")[0] if filter_type == "date_range" else name
            return field_at(self.access, self.table, path)
        return None

    def columns(self) -> list[str]:
        return list(map(str, self.shown)) if isinstance(self.shown, list) else []


class QueryTarget(ModelTarget):
    def __init__(self, access: Access, question: Question) -> None:
        super().__init__(access, catalog.find_model(access, question.model), question.by)
        self.period = question.period
        self.has_new_period = False  # a second filter on the same date must not replace the first

    def time_field(self) -> FieldPath | None:
        if isinstance(self.period, Period) and self.period.field:
            return field_at(self.access, self.table, self.period.field)
        return super().time_field()

    def narrow(self, narrowed: Narrowed, selection: Selection, field: FieldPath) -> None:
        question, is_period = Question.model_validate(narrowed.args), self._is_period(field)
        if selection.value is None:
            # Clearing a default asks for all time. A filter that was never set asks for nothing.
            if not (
                is_period and selection.filter.type == "date_range" and selection.filter.default
            ):
                return
            question.period = question.compare = None
        elif is_period and selection.period:
            # As a period and not a filter, it also moves the earlier one that a comparison reads.
            question = question.narrowed(period={"field": field.path, **selection.period})
            if selection.period.keys() in ({"start"}, {"end"}):
                question.compare = None  # an open range has no earlier one
            self.has_new_period = True
        else:
            question = question.narrowed(filters=selection.lookups(field.path))
            if selection.filter.type == "date_range" and self._dates_the_same_rows(field):
                question.compare = None  # the range would cut the earlier period short
        narrowed.args = question.as_json()

    def _dates_the_same_rows(self, field: FieldPath) -> bool:
        with suppress(ToolError):
            timed_by = self.time_field()
            return bool(timed_by and timed_by.end.model is field.end.model)
        return False

    def _is_period(self, field: FieldPath) -> bool:
        with suppress(ToolError):
            timed_by = self.time_field()
            return bool(timed_by and timed_by.path == field.path and not self.has_new_period)
        return False


def target_of(access: Access, source: Source) -> Target:
    """Use it inside `caller.activated()`. A source that is wrong is left for its tool to refuse."""
    with suppress(ToolError, ValidationError, RecursionError):
        if source.sql:
            return SqlTarget(access, source.sql)
        if source.query:
            return QueryTarget(access, Question.model_validate(source.query))
        tool = access.find(source.tool)
        if isinstance(tool, ListTool):
            return ModelTarget(access, tool.table(access.caller), source.args.get("fields"))
    return Target(access)


def _origin_of_choices(access: Access, filter: Filter) -> tuple[list[str], FieldPath | None]:
    """The columns of a list's own source, and the field that the first one comes from."""
    choices = target_of(access, filter.source) if filter.source else Target(access)
    columns = choices.columns()
    return columns, choices.column(columns[0], filter.type) if columns else None


def listed_field(access: Access, filter: Filter) -> FieldPath | None:
    """The field whose every value a list offers, unless it has choices of its own.

    A source that only repeats the filter's column has just the values that one widget shows.
    """
    with access.caller.activated():
        if filter.source is None:
            return find_field(access, filter.field or "", filter.type)
        columns, origin = _origin_of_choices(access, filter)
        is_certain = origin and origin.table.manifest and origin.suits(filter.type)
        return origin if is_certain and columns == [filter.column] else None


def narrow(
    access: Access, source: Source, selections: Sequence[Selection], narrowed: Narrowed
) -> None:
    target = target_of(access, Source(tool=source.tool, args=narrowed.args))
    for selection in selections:
        if found := target.field_for(selection):
            narrowed.filtered_by[selection.filter.name] = found.target
            target.narrow(narrowed, selection, found)


def may_be_ambiguous(selection: Selection) -> bool:
    return selection.filter.type == "search" and not selection.filter.field


def mark_ambiguous(
    access: Access, sources: Sequence[Source], selections: Sequence[Selection]
) -> list[Selection]:
    """A search that names only a column cannot tell which of two models' fields was meant."""

    def is_ambiguous(selection: Selection) -> bool:
        fields = (target_of(access, source).field_for(selection) for source in sources)
        return len({id(each.column.value_field) for each in fields if each}) > 1

    with access.caller.activated():
        return [
            replace(each, is_ambiguous=may_be_ambiguous(each) and is_ambiguous(each))
            for each in selections
        ]
