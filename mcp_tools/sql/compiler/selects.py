"""One SELECT, clause by clause."""

from dataclasses import dataclass

from sqlglot import exp

from mcp_tools.sql import errors
from mcp_tools.sql.compiler.aggregates import JOINS_TEXT
from mcp_tools.sql.compiler.calls import sort_key
from mcp_tools.sql.compiler.context import Sql, quote, unique
from mcp_tools.sql.compiler.expressions import Expressions
from mcp_tools.sql.compiler.names import Output, Relation, Source
from mcp_tools.sql.compiler.nodes import as_written, is_call_of, only
from mcp_tools.sql.compiler.series import SERIES
from mcp_tools.sql.compiler.sources import FromClause

MAX_COLUMNS = 1000
_CLAUSES = ("expressions", "distinct", "from_", "joins", "where", "group", "having", "windows")
_NO_LIMIT = (exp.var("ALL"), exp.Neg(this=exp.Literal.number(1)))
MODIFIERS = ("with_", "order", "limit", "offset")


@dataclass(frozen=True)
class Selected:
    name: str
    value: Sql
    is_aliased: bool = False


class Select:
    def __init__(self, compiler: Expressions, node: exp.Select) -> None:
        only(node, *_CLAUSES, *MODIFIERS)
        self.compiler, self.scope, self.node = compiler, compiler.scope, node
        self.selected: list[Selected] = []

    def compile(self) -> Relation:
        scope, args = self.scope, self.node.args
        scope.windows = {window.name.lower(): window for window in args.get("windows") or ()}
        clause = self._from()

        scope.is_late, scope.bare = scope.is_outermost, []
        for item in self.node.expressions:
            self.selected += self._select(item, clause)
        if not 0 < len(self.selected) <= MAX_COLUMNS:
            raise errors.invalid(f"Select from 1 to {MAX_COLUMNS} columns.")
        aliased = [item for item in self.node.expressions if isinstance(item, exp.Alias)]
        scope.aliases = {item.alias.lower(): item.this for item in reversed(aliased)}
        distinct, order, groups = self._distinct(), self._order(), self._groups()

        scope.is_late = False
        having = self.compiler.compile(args["having"].this).text if args.get("having") else ""
        groups += self._dependents(groups)
        where = ""
        if args.get("where"):
            required = [source for source in scope.sources if not source.is_optional]
            where = self.compiler.filter(args["where"].this, required)

        if (groups or scope.aggregates) and not self._picks_rows():
            for source in scope.sources:
                source.order_shows = False
        scope.context.texts += sum(s.value.kind in ("text", "json") for s in self.selected)
        taken: set[str] = set()
        outputs = [
            Output(s.name, quote(unique(s.name, taken)), s.value.type) for s in self.selected
        ]
        columns = [
            f"{s.value} AS {o.sql_name}" for s, o in zip(self.selected, outputs, strict=True)
        ]
        clauses = {
            f"SELECT{distinct}": ", ".join(columns),
            "FROM": clause.text if clause else "",
            "WHERE": where,
            "GROUP BY": ", ".join(self._by_position(group) for group in groups),
            "HAVING": having,
            "ORDER BY": order,
        }
        text = " ".join(f"{keyword} {body}" for keyword, body in clauses.items() if body)
        return Relation(text + paging(self.compiler, self.node), outputs)

    def _from(self) -> FromClause | None:
        joins = self.node.args.get("joins") or []
        if first := self.node.args.get("from_"):
            return FromClause(self.compiler, first.this, joins)
        if joins:
            raise errors.invalid("A JOIN needs a FROM.")
        for call in self.node.find_all(exp.Anonymous):
            if is_call_of(SERIES, call) and call.parent_select is self.node:
                clause = FromClause(self.compiler, exp.Table(this=call.copy()), [])
                [(source, output)] = clause.star
                self.compiler.series[id(call)] = source.read(output)
                return clause
        return None

    def _picks_rows(self) -> bool:
        """Whether a group's result may depend on its rows' order, as an ungrouped column does."""
        return self.scope.context.is_sqlite or not JOINS_TEXT.isdisjoint(self.scope.aggregates)

    def _select(self, item: exp.Expr, clause: FromClause | None) -> list[Selected]:
        if isinstance(item, exp.Star):
            only(item)
            pairs = clause.star if clause else []
            return [self._starred(source, output, self.scope.merged) for source, output in pairs]
        if isinstance(item, exp.Column) and item.is_star:
            only(item, "this", "table")
            only(item.this)
            source = self.scope.source(item.table)
            return [self._starred(source, output, {}) for output in source.outputs]
        value = self.compiler.compile(item.unalias())
        if isinstance(item, exp.Alias):
            return [Selected(item.alias, value, is_aliased=True)]
        return [Selected(value.name or as_written(item), value)]

    def _starred(self, source: Source, output: Output, merged: dict[str, Sql]) -> Selected:
        return Selected(
            output.name, merged.get(output.name.lower()) or self.scope.read(source, output)
        )

    def _distinct(self) -> str:
        distinct = self.node.args.get("distinct")
        if not (distinct and distinct.args.get("on")):
            return " DISTINCT" if distinct else ""
        if self.compiler.context.is_sqlite:
            raise errors.not_allowed("DISTINCT ON", "Use row_number() OVER (PARTITION BY …).")
        on = distinct.args["on"]
        keys = [self._key(key) for key in (on.expressions if isinstance(on, exp.Tuple) else [on])]
        return f" DISTINCT ON ({', '.join(map(self._by_position, keys))})"

    def _order(self) -> str:
        order = self.node.args.get("order")
        keys = [(key, self._key(key.this)) for key in order.expressions] if order else []
        return ", ".join(str(sort_key(key, sql, self._by_position(sql))) for key, sql in keys)

    def _groups(self) -> list[Sql]:
        group = self.node.args.get("group")
        if not group:
            return []
        only(group, "expressions")
        return [self._key(key, columns_first=True) for key in group.expressions]

    def _key(self, node: exp.Expr, *, columns_first: bool = False) -> Sql:
        """What a term of ORDER BY or GROUP BY means: it may be a position or a result's name."""
        if isinstance(node, exp.Literal) and node.is_int:
            return self.selected[position(self.compiler, node, len(self.selected))].value
        if isinstance(node, exp.Column) and not node.table:
            named = [s for s in self.selected if s.name.lower() == node.name.lower()]
            named = [s for s in named if s.is_aliased] or named
            columns = sum(bool(source.find(node.name)) for source in self.scope.sources)
            if len({s.value.text for s in named}) == 1 and not (columns_first and columns == 1):
                return named[0].value
        return self.compiler.compile(node)

    def _by_position(self, key: Sql) -> str:
        for number, selected in enumerate(self.selected, 1):
            if selected.value.text == key.text:
                return str(number)
        # Left bare, a number would be taken for a position.
        return f"CAST({key} AS text)" if key.is_constant else key.text

    def _dependents(self, groups: list[Sql]) -> list[Sql]:
        """The columns that a grouped primary key decides. PostgreSQL sees no key in a sub-query."""
        if self.compiler.context.is_sqlite:
            return []
        grouped = {(group.source, group.name) for group in groups}
        found = {}
        for column in self.scope.bare:
            source = column.source
            key = source.table.key if source and source.table else []
            if key and all((source, part.db_name) in grouped for part in key):
                found[column.text] = column
        return [column for column in found.values() if column not in groups]


def position(compiler: Expressions, node: exp.Expr, count: int) -> int:
    number = compiler.whole_number(node)
    if not 1 <= number <= count:
        raise errors.invalid(f"There is no column number {number}: the query selects {count}.")
    return number - 1


def paging(compiler: Expressions, node: exp.Expr) -> str:
    limit, offset = node.args.get("limit"), node.args.get("offset")
    if limit and limit.expression in _NO_LIMIT:
        limit = None
    count = compiler.context.pick("-1", "ALL")
    if limit:
        only(limit, "expression", "count", "direction", "limit_options")
        if options := limit.args.get("limit_options"):
            only(options, "rows")
        given = limit.expression or limit.args.get("count") or exp.Literal.number(1)
        count = str(compiler.whole_number(given))
    if offset:
        only(offset, "expression")
        return f" LIMIT {count} OFFSET {compiler.whole_number(offset.expression)}"
    return f" LIMIT {count}" if limit else ""
