"""Which table and which column a name means."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db import models
from sqlglot import exp

from mcp_tools.errors import ToolError, suggest
from mcp_tools.policy.columns import Column
from mcp_tools.policy.tables import Table
from mcp_tools.sql import hints
from mcp_tools.sql.compiler.context import Context, Sql
from mcp_tools.sql.compiler.nodes import only
from mcp_tools.sql.types import Type, type_of_column

_ORDINARY_TEXT = (models.CharField, models.TextField, models.FileField)


@dataclass(frozen=True)
class Output:
    """A column of a table or of a query."""

    name: str  # as the user knows it
    sql_name: str  # quoted, and distinct within its table
    type: Type
    column: Column | None = None
    is_stored: bool = False  # see `is_stored`


def is_stored(column: Column, context: Context) -> bool:
    """Whether it is a stored value of an ordinary type, which no comparison can fail on."""
    if not column.is_plain or column.field.generated:
        return False
    stored, kind = column.value_field, type_of_column(column).kind
    if kind != "text":
        return kind != "json"
    if context.is_sqlite and not (isinstance(stored, models.CharField) and stored.max_length):
        return False  # merely reading a text past the length limit is an error
    return isinstance(stored, _ORDINARY_TEXT) and not getattr(stored, "db_collation", None)


@dataclass(frozen=True)
class Relation:
    """A compiled query, or the name of one."""

    text: str
    outputs: list[Output]


@dataclass(eq=False)
class Source:
    """One entry of a FROM clause."""

    name: str
    alias: str
    outputs: list[Output]
    table: Table | None = None
    is_optional: bool = False  # an outer join may fill it with nulls
    order_shows: bool = True  # the result may depend on the order in which its rows are read
    used: dict[str, Output] = field(default_factory=dict)
    # Comparisons that are safe to repeat inside the fence: a column, and the rest of the text.
    narrowings: list[tuple[Output, str]] = field(default_factory=list)

    def find(self, name: str) -> Output | None:
        found = [output for output in self.outputs if output.name.lower() == name.lower()]
        return next((o for o in found if o.name == name), found[0]) if found else None

    def read(self, output: Output) -> Sql:
        self.used[output.sql_name] = output
        return Sql(f"{self.alias}.{output.sql_name}", output.type, source=self, name=output.name)


@dataclass
class Scope:
    """The names that one SELECT can use."""

    context: Context
    parent: Scope | None = None
    ctes: dict[str, Relation] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    merged: dict[str, Sql] = field(default_factory=dict)  # by JOIN … USING
    aliases: dict[str, exp.Expr] = field(default_factory=dict)
    windows: dict[str, exp.Expr] = field(default_factory=dict)
    is_outermost: bool = False
    # True while compiling what the database works out only for rows that passed every filter.
    is_late: bool = False
    # Columns read outside an aggregate, which a GROUP BY has to account for.
    bare: list[Sql] = field(default_factory=list)
    aggregates: set[str] = field(default_factory=set)  # those in use, by name

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def may_fail(self) -> None:
        """Note an operation that could raise an error on some row."""
        if not self.is_late:
            self.context.needs_fence = True

    def cte(self, name: str) -> Relation | None:
        return next((s.ctes[name.lower()] for s in self.outwards() if name.lower() in s.ctes), None)

    def source(self, name: str) -> Source:
        sources = [source for scope in self.outwards() for source in scope.sources]
        for source in sources:
            if source.name.lower() == name.lower():
                return source
        names = [source.name for source in sources]
        message = f"“{name[:100]}” is not in the FROM clause, which has: {', '.join(names)}."
        for source in sources:
            if source.table and source.table.db_name.lower() == name.lower():
                message += f" That table goes by “{source.name}” here."
        raise ToolError(message + suggest(name, names), "unknown_table")

    def lookup(self, node: exp.Column) -> Sql | exp.Expr | None:
        """A column, or the expression that an alias stands for."""
        only(node, "this", "table")
        name = node.name
        for scope in self.outwards():
            sources = [self.source(node.table)] if node.table else scope.sources
            if not node.table and name.lower() in scope.merged:
                return scope.merged[name.lower()]
            found = [(source, output) for source in sources if (output := source.find(name))]
            if len(found) == 1:
                return self.read(*found[0])
            if scope is self and not node.table and name.lower() in self.aliases:
                return self.aliases[name.lower()]
            if found:
                candidates = " or ".join(f"{source.name}.{output.name}" for source, output in found)
                raise ToolError(f"“{name}” is ambiguous. Write {candidates}.", "ambiguous_column")
        return None

    def unknown_column(self, name: str, qualifier: str = "") -> ToolError:
        sources = [source for scope in self.outwards() for source in scope.sources]
        asked = [self.source(qualifier)] if qualifier else sources
        return hints.unknown_column(name, asked, sources, self.context.tables)

    def read(self, source: Source, output: Output) -> Sql:
        if source.table and not output.is_stored:
            self.may_fail()
        if output.column and output.column.annotation is not None:
            self.context.needs_fence = True  # below an outer join it is worked out early
        column = source.read(output)
        for scope in self.outwards():
            if source in scope.sources:
                scope.bare.append(column)
        return column
