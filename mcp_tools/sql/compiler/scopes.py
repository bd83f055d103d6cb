"""Which table and which column a name means."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from mcp_tools.errors import ToolError, suggest
from mcp_tools.sql.compiler import hints
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.facts import Facts
from mcp_tools.sql.compiler.nodes import only
from mcp_tools.sql.compiler.values import Currency, Lineage, Output, Relation, Source, Sql


@dataclass
class Scope:
    """The names that one SELECT can use, and what has been found out about it."""

    context: Context
    parent: Scope | None = None
    ctes: dict[str, Relation] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    merged: dict[str, Sql] = field(default_factory=dict)  # by JOIN … USING
    aliases: dict[str, exp.Expr] = field(default_factory=dict)
    windows: dict[str, exp.Expr] = field(default_factory=dict)
    # Nothing filters its result any further, so its selected values are worked out late.
    is_final: bool = False
    # True while compiling what the database works out only for rows that passed every filter.
    is_late: bool = False
    is_correlated: bool = False  # it compares a column with one of an enclosing query
    groups: list[Sql] = field(default_factory=list)  # those that every grouping set has
    has_grouping_sets: bool = False
    expands_rows: str = ""  # a selected function that gives several rows for one, by name
    # Columns read outside an aggregate, which a GROUP BY has to account for.
    bare: list[Sql] = field(default_factory=list)
    aggregates: set[str] = field(default_factory=set)  # those in use, by name
    # The currencies of amounts that meet in one expression.
    mixed: list[frozenset[Currency]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.facts = Facts(self.sources)

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def may_fail(self) -> None:
        """Note an operation that could raise an error on some row."""
        if self.is_late:
            self.context.may_fail_late = True
        else:
            self.context.needs_fence = True

    def note_meeting(self, operands: Lineage) -> None:
        if len(operands.currencies) > 1:
            self.mixed.append(operands.currencies)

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

    def folded(self, identifier: exp.Expr) -> str:
        """A name as the database takes it. Only on PostgreSQL do quotes keep its letter case."""
        keeps_case = identifier.args.get("quoted") and not self.context.is_sqlite
        return identifier.name if keeps_case else identifier.name.lower()

    def lookup(self, node: exp.Column) -> Sql | exp.Expr | None:
        """A column, or the expression that an alias stands for."""
        only(node, "this", "table", "db")
        name = self.folded(node.this)
        alias = None if node.table else self.aliases.get(name.lower())
        for scope in self.outwards():
            sources = [self.source(node.table)] if node.table else scope.sources
            if not node.table and name.lower() in scope.merged:
                return scope.merged[name.lower()]
            found = [(source, output) for source in sources if (output := source.find(name))]
            if len(found) == 1:
                self._check_named_once(*found[0])
                return self.read(*found[0])
            # PostgreSQL knows no alias here, so an enclosing query's column comes before it.
            if alias and (found or self.context.is_sqlite):
                break
            if found:
                candidates = " or ".join(f"{source.name}.{output.name}" for source, output in found)
                raise ToolError(f"“{name}” is ambiguous. Write {candidates}.", "ambiguous_column")
        return alias

    def _check_named_once(self, source: Source, output: Output) -> None:
        """SQLite takes the first of a sub-query's columns with one name. PostgreSQL takes none."""
        if not self.context.is_sqlite and [o.name for o in source.outputs].count(output.name) > 1:
            message = f"{source.name} has several columns “{output.name}”. Give each an alias."
            raise ToolError(message, "ambiguous_column")

    def unknown_column(self, name: str, qualifier: str = "") -> ToolError:
        sources = [source for scope in self.outwards() for source in scope.sources]
        asked = [self.source(qualifier)] if qualifier else sources
        return hints.unknown_column(name, asked, sources, self.context.tables)

    def read(self, source: Source, output: Output) -> Sql:
        self.context.count_nodes(output.weight)
        if source.table and output.origin:
            if not output.is_stored:
                self.may_fail()
            if output.origin.column.annotation is not None:
                self.context.needs_fence = True  # below an outer join it is worked out early
        column = source.read(output)
        for scope in self.outwards():
            if source in scope.sources:
                scope.bare.append(column)
        return column
