"""One SELECT, clause by clause."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from sqlglot import exp

from mcp_tools.sql import errors
from mcp_tools.sql.compiler import money, opaque
from mcp_tools.sql.compiler.aggregates import LISTS
from mcp_tools.sql.compiler.base import Compiler
from mcp_tools.sql.compiler.casts import collated
from mcp_tools.sql.compiler.context import quote, unique
from mcp_tools.sql.compiler.nodes import is_call_of, only
from mcp_tools.sql.compiler.paging import MODIFIERS, paging, position
from mcp_tools.sql.compiler.repeats import repetition_of
from mcp_tools.sql.compiler.series import SERIES
from mcp_tools.sql.compiler.sources import FromClause
from mcp_tools.sql.compiler.values import ExtraColumns, Output, Relation, Source, Sql
from mcp_tools.sql.compiler.windows import sort_key
from mcp_tools.sql.parsing import as_written

MAX_COLUMNS = 1000
_CLAUSES = ("expressions", "distinct", "from_", "joins", "where", "group", "having", "windows")
_GROUPINGS: dict[type[exp.Expr], str] = {
    exp.Rollup: "ROLLUP ",
    exp.Cube: "CUBE ",
    exp.GroupingSets: "GROUPING SETS ",
}


@dataclass
class Selected:
    name: str  # as the query can refer to it
    label: str  # in a result
    build: Callable[[], Sql]  # it compiles on first use, which may be in the GROUP BY
    is_aliased: bool = False
    weight: int = 0


class Select:
    def __init__(self, compiler: Compiler, node: exp.Select) -> None:
        only(node, *_CLAUSES, *MODIFIERS)
        self.compiler, self.scope, self.node = compiler, compiler.scope, node
        self.context = compiler.context
        self.selected: list[Selected] = []
        # What tells the result's rows apart, if GROUP BY or DISTINCT merges some.
        self.merged_by: list[Sql] | None = None
        self.grouped: set[str] = set()  # the SQL of every key, also those inside a ROLLUP

    def compile(self) -> Relation:
        scope, args = self.scope, self.node.args
        scope.windows = {window.name.lower(): window for window in args.get("windows") or ()}
        clause = self._from()
        for item in self.node.expressions:
            self.selected += self._select(item, clause)
        if not 0 < len(self.selected) <= MAX_COLUMNS:
            raise errors.invalid(f"Select from 1 to {MAX_COLUMNS} columns.")
        aliased = [item for item in self.node.expressions if isinstance(item, exp.Alias)]
        scope.aliases = {item.alias.lower(): item.this for item in reversed(aliased)}

        where = ""
        if args.get("where"):
            required = [source for source in scope.sources if not source.is_optional]
            where = self.compiler.filter(args["where"].this, required)
        scope.is_late, scope.bare = scope.is_final, []
        groups = self._groups()
        values = [selected.build() for selected in self.selected]
        order = self._order(values)
        scope.is_late = False
        having = self.compiler.compile(args["having"].this).text if args.get("having") else ""
        scope.is_late = scope.is_final
        if groups or scope.aggregates:
            self._note_grouping()
        distinct = self._distinct(values)
        money.check_mixes(scope)

        extras = ExtraColumns()
        outputs = self._outputs(values, extras)
        columns = [f"{v} AS {o.sql_name}" for v, o in zip(values, outputs, strict=True)]
        clauses = {
            f"SELECT{distinct}": ", ".join(columns) + self.context.mark(extras),
            "FROM": clause.text() if clause else "",
            "WHERE": where,
            "GROUP BY": ", ".join([*(term(values) for term in groups), *self._dependents()]),
            "HAVING": having,
            "ORDER BY": order,
        }
        text = " ".join(f"{keyword} {body}" for keyword, body in clauses.items() if body)
        limits, at_most_one = paging(self.compiler, self.node)
        at_most_one |= (self.merged_by == [] or not clause) and not scope.expands_rows
        is_unique = (lambda names: True) if at_most_one else self._uniqueness(values, outputs)
        return Relation(text + limits, outputs, is_unique, at_most_one)

    def _from(self) -> FromClause | None:
        joins = self.node.args.get("joins") or []
        if first := self.node.args.get("from_"):
            return FromClause(self.compiler, first.this, joins)
        if joins:
            raise errors.invalid("A JOIN needs a FROM.")
        for call in self.node.find_all(exp.Anonymous) if self.context.is_sqlite else ():
            if is_call_of(SERIES, call) and call.parent_select is self.node:
                clause = FromClause(self.compiler, exp.Table(this=call.copy()), [])
                [(source, output)] = clause.star
                self.compiler.series[id(call)] = source.read(output)
                return clause
        return None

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

        @cache
        def build() -> Sql:
            aliases, self.scope.aliases, nodes = self.scope.aliases, {}, self.context.nodes
            value = self.compiler.as_is(item.unalias())
            self.scope.aliases, selected.weight = aliases, self.context.nodes - nodes
            if value.output and not selected.is_aliased:
                selected.label = value.output.label or value.output.name
            return value

        if isinstance(item, exp.Alias):
            selected = Selected(self.scope.folded(item.args["alias"]), item.alias, build, True)
        else:
            label = item.name if isinstance(item, exp.Column) else as_written(item)
            selected = Selected(self._implicit_name(item) or label, label, build)
        return [selected]

    def _implicit_name(self, node: exp.Expr) -> str:
        """What the database calls a value with no alias. PostgreSQL's `total::text` is `total`."""
        if isinstance(node, exp.Column):
            return self.scope.folded(node.this)
        if self.context.is_sqlite and not isinstance(node, exp.Paren):
            return ""
        if isinstance(node, exp.Anonymous):
            return node.name.lower()
        if isinstance(node, exp.Case):
            return self._implicit_name(node.args["default"]) if node.args.get("default") else ""
        if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select):
            first = node.this.expressions[0] if node.this.expressions else node.this
            return first.alias.lower() or self._implicit_name(first)
        wrappers = (exp.Paren, exp.Cast, exp.Collate, exp.Bracket, exp.Window, exp.Filter)
        return self._implicit_name(node.this) if isinstance(node, wrappers) else ""

    def _starred(self, source: Source, output: Output, merged: dict[str, Sql]) -> Selected:
        def build() -> Sql:
            return merged.get(output.name.lower()) or self.scope.read(source, output)

        return Selected(
            output.name, output.label or output.name, cache(build), False, output.weight
        )

    def _groups(self) -> list[Callable[[list[Sql]], str]]:
        """Each term of the GROUP BY. Its text depends on the selected values."""
        group = self.node.args.get("group")
        if not group:
            return []
        only(group, "expressions")
        if group.args.get("all") is False:
            raise errors.not_allowed("GROUP BY DISTINCT", "List each set once, in GROUPING SETS.")
        terms = [self._grouping(term, is_plain=True) for term in group.expressions]
        self._check_merging(self.scope.groups)
        return terms

    def _grouping(self, node: exp.Expr, *, is_plain: bool) -> Callable[[list[Sql]], str]:
        if not isinstance(node, (*_GROUPINGS, exp.Tuple)):
            key = self._key(node, groups=True)
            self.grouped.add(key.text)
            if is_plain:
                self.scope.groups.append(key)
            else:
                opaque.require_comparable(key)
            return lambda values: _by_position(key, values)
        self.context.require_postgresql(
            f"“{as_written(node)}”", "Join a SELECT for each level with UNION ALL."
        )
        only(node, "expressions")
        word = _GROUPINGS.get(type(node), "")
        self.scope.has_grouping_sets |= bool(word)
        # PostgreSQL does not sort by a column that a scope fixes, although a total makes it null.
        self.context.needs_fence |= bool(word)
        inner = [self._grouping(each, is_plain=is_plain and not word) for each in node.expressions]
        return lambda values: f"{word}({', '.join(term(values) for term in inner)})"

    def _check_merging(self, keys: list[Sql]) -> None:
        """A mask may be among them only where the others tell its rows apart anyway."""
        facts = self.scope.facts
        doubtful = [key for key in keys if not opaque.is_comparable(key.lineage.opaque)]
        for key in doubtful:
            known = facts.decided_by(other.key for other in keys if other not in doubtful)
            if not facts.decides(known, key):
                opaque.require_comparable(key)

    def _note_grouping(self) -> None:
        scope = self.scope
        self.merged_by = None if scope.has_grouping_sets else scope.groups
        # On SQLite a column that is not grouped takes its value from whichever row comes first.
        if not self.context.is_sqlite and LISTS.isdisjoint(scope.aggregates):
            for source in scope.sources:
                source.order_shows = False

    def _distinct(self, values: list[Sql]) -> str:
        distinct = self.node.args.get("distinct")
        if not distinct:
            return ""
        if not (on := distinct.args.get("on")):
            self._check_merging(values)
            self.merged_by = values
            return " DISTINCT"
        self.context.require_postgresql("DISTINCT ON", "Use row_number() OVER (PARTITION BY …).")
        keys = on.expressions if isinstance(on, exp.Tuple) else [on.unnest()]
        self.merged_by = [opaque.require_comparable(self._key(key)) for key in keys]
        return f" DISTINCT ON ({', '.join(_by_position(key, values) for key in self.merged_by)})"

    def _order(self, values: list[Sql]) -> str:
        terms = []
        for node in self.node.args["order"].expressions if self.node.args.get("order") else ():
            key = opaque.require_comparable(self._key(node.this))
            terms.append(sort_key(self.scope, node, key, _by_position(key, values)))
        return ", ".join(map(str, terms))

    def _key(self, node: exp.Expr, *, groups: bool = False) -> Sql:
        """What a term of ORDER BY or GROUP BY means: it may be a position or a result's name."""
        node = node.unnest() if isinstance(node, exp.Paren) else node
        if isinstance(node, exp.Collate) and self.context.is_sqlite:  # it looks through this
            key = opaque.require_value(self._key(node.this, groups=groups))
            return collated(self.context, key, node)
        if isinstance(node, exp.Literal) and node.is_int:
            return self.selected[position(self.compiler, node, len(self.selected))].build()
        if isinstance(node, exp.Column) and not node.table:
            name = self.scope.folded(node.this)
            named = [selected for selected in self.selected if selected.name == name]
            named = [selected for selected in named if selected.is_aliased][:1] or named
            columns = sum(bool(source.find(name)) for source in self.scope.sources)
            if not (groups and columns == 1) and len({s.build().text for s in named}) == 1:
                return named[0].build()
        for selected, item in zip(self.selected, self.node.expressions, strict=False):
            # Compiled twice, a sub-query would get other aliases, and so look like another value.
            if item.unalias() == node and node.find(exp.Query) and not self.node.is_star:
                return selected.build()
        return self.compiler.as_is(node)

    def _dependents(self) -> list[str]:
        """The columns that a grouped primary key decides. PostgreSQL sees no key in a sub-query."""
        scope = self.scope
        grouped = {(group.source, group.output.origin) for group in scope.groups if group.output}
        keys = {(source, origin.column) for source, origin in grouped if origin}
        found = {
            column.text: None
            for column in scope.bare
            if (table := column.source and column.source.table)
            and table.key
            and all((column.source, part) in keys for part in table.key)
        }
        return [] if self.context.is_sqlite else [t for t in found if t not in self.grouped]

    def _outputs(self, values: list[Sql], extras: ExtraColumns) -> list[Output]:
        scope, taken = self.scope, set[str]()
        names = [quote(unique(selected.name, taken)) for selected in self.selected]
        by_key = {value.key: name for value, name in zip(values, names, strict=True)}
        self.context.texts += sum(value.kind in ("text", "json", "array") for value in values)
        is_read_again = scope.parent and not scope.has_grouping_sets
        return [
            Output(
                selected.name,
                name,
                value.type,
                selected.label,
                origin=value.output.origin if value.output else None,
                is_stored=value.is_stored,
                value=value.value,
                opaque=value.lineage.opaque,
                currency=money.currency_of(scope, value, by_key),
                repetition=(
                    repetition_of(scope, value, self.merged_by, extras) if is_read_again else None
                ),
                weight=selected.weight,
                file_column=value.output.file_column if value.output else None,
            )
            for selected, name, value in zip(self.selected, names, values, strict=True)
        ]

    def _uniqueness(
        self, values: list[Sql], outputs: list[Output]
    ) -> Callable[[frozenset[str]], bool]:
        scope, keys = self.scope, {o.sql_name: v.key for o, v in zip(outputs, values, strict=True)}

        @cache
        def is_unique(names: frozenset[str]) -> bool:
            if scope.has_grouping_sets or scope.expands_rows:
                return False
            known = scope.facts.decided_by(keys[name] for name in names)
            if self.merged_by is None:
                return all(source.alias in known for source in scope.sources)
            return all(scope.facts.decides(known, key) for key in self.merged_by)

        return is_unique


def _by_position(key: Sql, values: list[Sql]) -> str:
    for number, value in enumerate(values, 1):
        if value.text == key.text:
            return str(number)
    # Left bare, a number would be taken for a position.
    return f"CAST({key} AS text)" if key.is_constant else key.text
