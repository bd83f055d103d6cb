"""The FROM clause. A real table becomes a mark, for which its scope is put in later."""

from dataclasses import replace

from sqlglot import exp

from mcp_tools.errors import ToolError
from mcp_tools.policy.tables import Table
from mcp_tools.sql import errors, hints
from mcp_tools.sql.compiler.context import Context, Sql, quote, unique
from mcp_tools.sql.compiler.expressions import Expressions
from mcp_tools.sql.compiler.names import Output, Relation, Scope, Source, is_stored
from mcp_tools.sql.compiler.nodes import as_written, is_call_of, only, refused
from mcp_tools.sql.compiler.operators import comparable
from mcp_tools.sql.compiler.series import SERIES, compile_series
from mcp_tools.sql.types import type_of_column

DEFAULT_SCHEMAS = ("public", "main")


def find_table(tables: dict[str, Table], name: str) -> Table | None:
    return tables.get(name) or next(
        (table for known, table in tables.items() if known.lower() == name.lower()), None
    )


class FromClause:
    def __init__(self, compiler: Expressions, first: exp.Expr, joins: list[exp.Join]) -> None:
        self.compiler, self.scope, self.context = compiler, compiler.scope, compiler.context
        self.star: list[tuple[Source, Output]] = []  # what `*` stands for
        self.text = self._source(first)
        for join in joins:
            self.text += self._join(join)

    def _join(self, join: exp.Join) -> str:
        only(join, "this", "on", "using", "side", "kind", "method")
        if join.kind not in ("", "INNER", "OUTER", "CROSS") or join.method not in ("", "NATURAL"):
            raise errors.not_allowed(f"{join.method} {join.kind} JOIN".strip(), "Use EXISTS.")
        if join.side not in ("", "LEFT", "RIGHT", "FULL"):
            raise errors.not_allowed(f"{join.side} JOIN")
        earlier, text = list(self.scope.sources), self._source(join.this)
        joined = self.scope.sources[-1]
        joined.is_optional = join.side in ("LEFT", "FULL")
        for source in earlier:
            source.is_optional |= join.side in ("RIGHT", "FULL")
        shared = [name.name for name in join.args.get("using") or ()]
        if join.method:
            shared = [o.name for o in joined.outputs if any(s.find(o.name) for s in earlier)]
        conditions = [self._using(name, earlier, joined, join.side) for name in shared]
        if on := join.args.get("on"):
            narrowed = [] if join.side else [s for s in self.scope.sources if not s.is_optional]
            conditions.append(self.compiler.filter(on, narrowed))
        return f" {join.side or 'INNER'} JOIN {text} ON {' AND '.join(conditions) or '1 = 1'}"

    def _using(self, name: str, earlier: list[Source], joined: Source, side: str) -> str:
        def read(source: Source) -> Sql:
            return self.compiler.compile(exp.column(name, table=source.name))

        first = next((source for source in earlier if source.find(name)), earlier[0])
        left, right = self.scope.merged.get(name.lower()) or read(first), read(joined)
        either = Sql(f"coalesce({left}, {right})", left.type, name=left.name)
        self.scope.merged[name.lower()] = {"RIGHT": right, "FULL": either}.get(side, left)
        self.star.remove((joined, joined.find(name)))  # type: ignore[arg-type]
        left, [right] = comparable(self.scope, left, [right])
        return f"{left} = {right}"

    def _source(self, node: exp.Expr) -> str:
        table, name = None, node.alias
        if isinstance(node, exp.Table) and is_call_of(SERIES, node.this):
            name = name or SERIES
            relation = self._series(node, name)
        elif isinstance(node, exp.Lateral) and isinstance(node.this, exp.Subquery):
            if self.context.is_sqlite:
                raise errors.not_allowed("LATERAL", "Use row_number() OVER (PARTITION BY …).")
            only(node, "this", "alias")
            inner = self.compiler.compile_query(node.this, self.scope)
            relation = Relation(f"LATERAL ({inner.text})", inner.outputs)
        elif isinstance(node, exp.Table):
            name = name or node.name
            relation, table = self._named(node)
        elif isinstance(node, exp.Subquery | exp.Values):
            if isinstance(node.this, exp.Table):
                raise errors.not_allowed("A join in brackets", "Write the joins one after another.")
            inner = self.compiler.compile_query(node, self._outside())
            relation = Relation(f"({inner.text})", inner.outputs)
        else:
            raise refused(node)
        if name and any(name.lower() == other.name.lower() for other in self.scope.sources):
            raise errors.invalid(f"“{name[:100]}” is in FROM twice. Give each an alias.")
        alias = self.context.alias(name or "subquery")
        source = Source(name or alias.strip('"'), alias, renamed(relation.outputs, node), table)
        self.scope.sources.append(source)
        self.star += [(source, output) for output in source.outputs]
        return f"{self.context.mark(source) if table else relation.text} AS {alias}"

    def _outside(self) -> Scope:
        """What a sub-query in FROM sees: the enclosing queries, but not its neighbours."""
        return Scope(self.context, self.scope.parent, self.scope.ctes)

    def _series(self, node: exp.Table, column: str) -> Relation:
        only(node, "this", "alias")
        if self.context.is_sqlite:
            return compile_series(replace(self.compiler, scope=self._outside()), node.this, column)
        series = compile_series(self.compiler, node.this, column)
        return Relation(f"LATERAL {series.text}", series.outputs)

    def _named(self, node: exp.Table) -> tuple[Relation, Table | None]:
        if not isinstance(node.this, exp.Identifier):
            hint = hints.instead_of(getattr(node.this, "name", "").lower())
            raise errors.not_allowed(f"“{as_written(node.this or node)}” in FROM", hint)
        only(node, "this", "alias", "db", "catalog")
        if not node.db and (cte := self.scope.cte(node.name)):
            return cte, None
        name = ".".join(part.name for part in node.parts)
        is_plain = not node.catalog and node.db.lower() in ("", *DEFAULT_SCHEMAS)
        table = find_table(
            self.context.tables, node.name if is_plain else f'{node.db}"."{node.name}'
        )
        if table is None or node.catalog:
            raise hints.unknown_table(name, self.context.tables)
        _check_database(self.context, table)
        taken: set[str] = set()
        outputs = [
            Output(
                column.db_name,
                quote(unique(column.db_name, taken)),
                type_of_column(column),
                column,
                is_stored(column, self.context),
            )
            for column in table.columns.values()
        ]
        return Relation("", outputs), table


def renamed(outputs: list[Output], node: exp.Expr) -> list[Output]:
    """The columns under the names that `AS t(a, b)` gives them."""
    names = node.alias_column_names
    if len(names) > len(outputs):
        raise errors.invalid(f"“{node.alias[:100]}” has only {len(outputs)} column(s).")
    given = [replace(o, name=n) for n, o in zip(names, outputs, strict=False)]
    return given + outputs[len(names) :]


def _check_database(context: Context, table: Table) -> None:
    if table.database != context.database:
        message = (
            f"{table.db_name} is in another database than the query's other tables, "
            "so they cannot be read together. Query each database by itself."
        )
        raise ToolError(message, "mixed_databases")
