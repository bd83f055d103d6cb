"""The FROM clause. Each entry becomes a mark, so that a table's scope can be put in later."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.db import models
from sqlglot import exp

from mcp_tools.errors import ToolError
from mcp_tools.files import TABLE_NAME, FileTable
from mcp_tools.sql import errors
from mcp_tools.sql.compiler import hints, opaque
from mcp_tools.sql.compiler.base import Compiler
from mcp_tools.sql.compiler.context import Context, quote, unique
from mcp_tools.sql.compiler.files import file_relation, note_equality
from mcp_tools.sql.compiler.nodes import only, refused
from mcp_tools.sql.compiler.operators import comparable
from mcp_tools.sql.compiler.scopes import Scope
from mcp_tools.sql.compiler.series import SET_FUNCTIONS, set_in_from
from mcp_tools.sql.compiler.values import Currency, Lineage, Origin, Output, Relation, Source, Sql
from mcp_tools.sql.parsing import as_written
from mcp_tools.sql.types import common_type, type_of_column
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table

DEFAULT_SCHEMAS = ("public", "main")
TABLE_WEIGHT = 100  # the nodes that a table's scope counts as
_ORDINARY_TEXT = (models.CharField, models.TextField, models.FileField)


def find_table(tables: dict[str, Table], name: str) -> Table | None:
    return tables.get(name) or next(
        (table for known, table in tables.items() if known.lower() == name.lower()), None
    )


def table_named(tables: dict[str, Table], node: exp.Table) -> Table | None:
    """The table that an entry of FROM means, unless a CTE has taken its name."""
    if node.catalog:
        return None
    in_schema = find_table(tables, f"{node.db}.{node.name}") if node.db else None
    is_default = node.db.lower() in ("", *DEFAULT_SCHEMAS)
    return in_schema or (find_table(tables, node.name) if is_default else None)


class FromClause:
    def __init__(self, compiler: Compiler, first: exp.Expr, joins: list[exp.Join]) -> None:
        self.compiler, self.scope, self.context = compiler, compiler.scope, compiler.context
        self.star: list[tuple[Source, Output]] = []  # what `*` stands for
        self.joins: list[tuple[str, list[str]]] = []  # each one's side and conditions
        self.has_comma = False
        self._add(first)
        for join in joins:
            self._join(join)

    def text(self) -> str:
        """Ask once the WHERE is compiled."""
        sources, joins = self.scope.sources, self.joins
        is_free = not any(side for side, _ in joins) and not any(s.is_lateral for s in sources)
        if self.scope.is_correlated and joins and is_free and not self.context.is_sqlite:
            sources = self._in_order_of_probes()
            everything = [condition for _, conditions in joins for condition in conditions]
            joins = [("", [])] * (len(joins) - 1) + [("", everything)]
        text = self.context.mark(sources[0])
        for source, (side, conditions) in zip(sources[1:], joins, strict=True):
            on = " AND ".join(conditions) or "1 = 1"
            text += f" {side or 'INNER'} JOIN {self.context.mark(source)} ON {on}"
        return text

    def _in_order_of_probes(self) -> list[Source]:
        """Starting from the enclosing query's row, each table can look up its rows in a fence."""
        order = [source for source in self.scope.sources if source.probes]
        for known in order:
            for pair in self.scope.facts.joined:
                for near, far in (pair, pair[::-1]):
                    is_plain = near.is_stored and far.is_stored and near.kind == far.kind
                    if is_plain and near.source is known and far.source not in order:
                        assert far.source and far.output
                        far.source.probes.append((far.output, f"= {near}"))
                        order.append(far.source)
        return order + [source for source in self.scope.sources if source not in order]

    def _join(self, join: exp.Join) -> None:
        only(join, "this", "on", "using", "side", "kind", "method")
        side = join.side
        if join.kind not in ("", "INNER", "OUTER", "CROSS") or join.method not in ("", "NATURAL"):
            raise errors.not_allowed(f"{join.method} {join.kind} JOIN".strip(), "Use EXISTS.")
        if side not in ("", "LEFT", "RIGHT", "FULL"):
            raise errors.not_allowed(f"{side} JOIN")
        shared = [name.name for name in join.args.get("using") or ()]
        # On PostgreSQL a comma binds less tightly than JOIN, which matters only to these.
        if self.has_comma and (side in ("RIGHT", "FULL") or shared or join.method):
            raise errors.not_allowed("This join after a comma", "Write CROSS JOIN for the comma.")
        is_comma = not any(part for name, part in join.args.items() if name != "this")
        self.has_comma |= is_comma and not self.context.is_sqlite

        earlier, joined = list(self.scope.sources), self._add(join.this)
        joined.is_optional = side in ("LEFT", "FULL")
        for source in earlier:
            source.is_optional |= side in ("RIGHT", "FULL")
        if join.method:
            shared = [o.name for o in joined.outputs if any(s.find(o.name) for s in earlier)]
        conditions = [self._using(name, earlier, joined, side) for name in shared]
        if shared and not self.context.is_sqlite:
            names = [name.lower() for name in shared]  # PostgreSQL's `*` gives these first
            self.star.sort(key=lambda s: (*names, s[1].name.lower()).index(s[1].name.lower()))
        if on := join.args.get("on"):
            if side in ("RIGHT", "FULL"):
                conditions.append(self.compiler.compile(on).text)
            elif side:
                conditions.append(self.compiler.filter(on, [joined], optional=joined))
            else:
                required = [source for source in self.scope.sources if not source.is_optional]
                conditions.append(self.compiler.filter(on, required))
        self.joins.append((side, conditions))

    def _using(self, name: str, earlier: list[Source], joined: Source, side: str) -> str:
        def read(source: Source) -> Sql:
            return self.compiler.sorted_by(exp.column(name, table=source.name))

        first = next((source for source in earlier if source.find(name)), earlier[0])
        left, right = self.scope.merged.get(name.lower()) or read(first), read(joined)
        if not opaque.are_stored_alike(left.lineage.opaque, right.lineage.opaque):
            left, right = opaque.require_value(left), opaque.require_value(right)
        kind = common_type([left.type, right.type])
        either = Sql(f"coalesce({left}, {right})", kind, lineage=Lineage.of([left, right]))
        self.scope.merged[name.lower()] = {"RIGHT": right, "FULL": either}.get(side, left)
        self.star.remove((joined, joined.find(name)))  # type: ignore[arg-type]
        if side in ("", "LEFT"):
            self.scope.facts.equate(left, right, joined if side else None)
        left, [right] = comparable(self.scope, left, [right])
        note_equality(self.context, left, right)
        return f"{left} = {right}"

    def _add(self, node: exp.Expr) -> Source:
        named, name, columns = None, node.alias, list(node.alias_column_names)
        inner = node.this if isinstance(node, exp.Lateral | exp.Table) else node
        is_lateral, read = isinstance(node, exp.Lateral), len(self.scope.bare)
        if isinstance(inner, exp.Anonymous | exp.Unnest):
            only(node, "this", "alias", "ordinality", "expressions", "offset")
            function = "unnest" if isinstance(inner, exp.Unnest) else inner.name.lower()
            if function not in SET_FUNCTIONS:
                raise errors.not_allowed(
                    f"“{as_written(inner)}” in FROM", hints.instead_of(function)
                )
            name, is_lateral = name or function, not self.context.is_sqlite
            number = inner.args.get("offset") or node.args.get("ordinality")
            columns += [number.name] if isinstance(number, exp.Expr) else []
            compiler = (
                self.compiler if is_lateral else replace(self.compiler, scope=self._outside())
            )
            relation = set_in_from(compiler, function, inner.expressions, name, bool(number))
        elif isinstance(node, exp.Table):
            name = name or node.name
            relation, named = self._named(node)
        elif isinstance(inner, exp.Subquery | exp.Values):
            if is_lateral:
                self.context.require_postgresql(
                    "LATERAL", "Use row_number() OVER (PARTITION BY …)."
                )
                only(node, "this", "alias")
            if isinstance(inner.this, exp.Table):
                raise errors.not_allowed("A join in brackets", "Write the joins one after another.")
            scope = Scope(self.context, self.scope if is_lateral else self._outside())
            relation = self.compiler.compile_query(inner, scope)
            relation = replace(relation, text=f"({relation.text})")
        else:
            raise refused(node)
        if name and any(name.lower() == other.name.lower() for other in self.scope.sources):
            raise errors.invalid(f"“{name[:100]}” is in FROM twice. Give each an alias.")
        alias = self.context.alias(name or "subquery")
        name = name or alias.strip('"')
        inputs = Lineage.of(self.scope.bare[read:])
        table = named if isinstance(named, Table) else None
        source = Source(name, alias, renamed(relation, name, columns), table, is_lateral, inputs)
        if isinstance(named, FileTable):
            source.file = named
            self.context.file_sources.append(source)
        self.scope.sources.append(source)
        self.star += [(source, output) for output in source.outputs]
        return source

    def _outside(self) -> Scope:
        """What a sub-query in FROM sees: the enclosing queries, but not its neighbours."""
        return Scope(self.context, self.scope.parent, self.scope.ctes)

    def _named(self, node: exp.Table) -> tuple[Relation, Table | FileTable | None]:
        if not isinstance(node.this, exp.Identifier):
            raise errors.not_allowed(f"“{as_written(node.this or node)}” in FROM")
        only(node, "this", "alias", "db", "catalog")
        if not node.db and (cte := self.scope.cte(node.name)):
            self.context.count_nodes(cte.weight)
            return cte, None
        table = table_named(self.context.tables, node)
        if table is None and not node.db and TABLE_NAME.fullmatch(node.name):
            if not (file := self.context.files.get(node.name.lower())):
                raise hints.unknown_file(node.name, self.context.files)
            self.context.count_nodes(TABLE_WEIGHT)
            return file_relation(self.context, file), file
        if table is None:
            raise hints.unknown_table(".".join(p.name for p in node.parts), self.context.tables)
        _check_database(self.context, table)
        self.context.count_nodes(TABLE_WEIGHT)
        return _relation_of(self.context, table), table


def renamed(relation: Relation, name: str, columns: list[str]) -> Relation:
    """The relation, with its columns under the names that `AS t(a, b)` gives them."""
    outputs = relation.outputs
    if len(columns) > len(outputs):
        raise errors.invalid(f"“{name[:100]}” has only {len(outputs)} column(s).")
    given = [replace(o, name=new, label=new) for new, o in zip(columns, outputs, strict=False)]
    return replace(relation, outputs=given + outputs[len(columns) :])


def _relation_of(context: Context, table: Table) -> Relation:
    taken: set[str] = set()
    names = {name: quote(unique(c.db_name, taken)) for name, c in table.columns.items()}
    outputs = []
    for name, column in table.columns.items():
        origin = Origin(table, column)
        currency = None
        if column.currency and not column.is_masked:
            currency = Currency(names.get(column.currency.name, ""), column)
        output = Output(
            column.db_name,
            names[name],
            type_of_column(column),
            origin=origin,
            is_stored=_is_stored(context, column),
            opaque=origin if column.is_masked or column.is_converted else None,
            currency=currency,
        )
        outputs.append(output)
    return Relation("", outputs, _uniqueness(table, names))


def _uniqueness(table: Table, sql_names: dict[str, str]) -> Callable[[frozenset[str]], bool]:
    meta: Any = table.model._meta
    declared = [
        *([field.name] for field in meta.concrete_fields if field.unique),
        [column.name for column in table.key],
        *meta.unique_together,
        *(constraint.fields for constraint in meta.total_unique_constraints),
    ]
    # Nulls are never equal to a constraint, but they are to GROUP BY.
    usable = {n for n, c in table.columns.items() if not (c.is_computed or c.field.null)}
    keys = [{sql_names[n] for n in key} for key in declared if key and usable.issuperset(key)]
    return lambda names: any(key <= names for key in keys)


def _is_stored(context: Context, column: Column) -> bool:
    if column.is_computed or column.field.generated:
        return False
    stored, kind = column.value_field, type_of_column(column).kind
    if kind != "text":
        return kind not in ("json", "array", "unknown")
    if context.is_sqlite and not (isinstance(stored, models.CharField) and stored.max_length):
        return False  # merely reading a text past the length limit is an error
    return isinstance(stored, _ORDINARY_TEXT) and not getattr(stored, "db_collation", None)


def _check_database(context: Context, table: Table) -> None:
    if table.database != context.database:
        message = (
            f"{table.db_name} is in another database than the query's other tables, "
            "so they cannot be read together. Query each database by itself."
        )
        raise ToolError(message, "mixed_databases")
