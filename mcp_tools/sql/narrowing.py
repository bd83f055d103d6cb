"""Which of a query's tables can lose rows with the same effect as a WHERE.

Narrowing any other table would change what the query means: under NOT EXISTS, fewer invoices
give more customers.

A table can be narrowed if it occurs once, no outer join can leave it empty, and it is in the
query's FROM. It may also be in a sub-query or CTE there that is read once, and is joined by a
condition to stored tables alone.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

from sqlglot import exp

from mcp_tools.sql.compiler.sources import DEFAULT_SCHEMAS
from mcp_tools.sql.parsing import parse
from mcp_tools.tables.table import Table


class ParsedQuery:
    """A parsed query, and what the names in its FROM clauses stand for."""

    def __init__(self, sql: str, tables: Mapping[str, Table]) -> None:
        self.tree = parse(sql)
        self._tables = {name.lower(): table for name, table in tables.items()}
        self._ctes: dict[str, list[exp.CTE]] = {}
        for cte in self.tree.find_all(exp.CTE):
            self._ctes.setdefault(cte.alias.lower(), []).append(cte)
        self._uses = Counter(map(_name_of, self.tree.find_all(exp.Table)))

    def table(self, source: exp.Expr) -> Table | None:
        """The stored table that a source reads, unless a CTE anywhere has the same name."""
        name = _name_of(source)
        return None if name in self._ctes else self._tables.get(name)

    def subquery(self, source: exp.Expr) -> exp.Select | None:
        """The SELECT that a source stands for, if it stands for it nowhere else."""
        name = _name_of(source)
        if name not in self._ctes:
            return as_select(source)
        [cte, *namesakes] = self._ctes[name]
        is_certain = not namesakes and self._uses[name] == 1 and name not in self._tables
        return as_select(cte.this) if is_certain else None

    def tables(self) -> list[Table]:
        """Every stored table that it reads."""
        return list(dict.fromkeys(filter(None, map(self.table, self.tree.find_all(exp.Table)))))

    def narrowable(self) -> list[Table]:
        """The tables that occur once, inner-joined, and outside any condition or set operation."""
        return list(self._narrowable(as_select(self.tree)))

    def _narrowable(self, select: exp.Select | None) -> Iterator[Table]:
        if select is None:
            return
        for source in _required_sources(select):
            if table := self.table(source):
                if self._uses[_name_of(source)] == 1:
                    yield table
            elif self._carries_the_rows(source, select):
                yield from self._narrowable(self.subquery(source))

    def _carries_the_rows(self, source: exp.Expr, select: exp.Select) -> bool:
        """Beside another sub-query, or cross-joined, it gives only some of a row's figures."""
        others = [other for other in sources_of(select) if other is not source]
        joins = select.args.get("joins") or ()
        is_tied = all(join.args.get("on") or join.args.get("using") for join in joins)
        return is_tied and all(map(self.table, others))


def as_select(node: exp.Expr) -> exp.Select | None:
    while isinstance(node, exp.Subquery):
        node = node.this
    return node if isinstance(node, exp.Select) else None


def sources_of(select: exp.Select) -> list[exp.Expr]:
    clauses = [select.args.get("from_"), *(select.args.get("joins") or ())]
    return [clause.this for clause in clauses if clause]


def _required_sources(select: exp.Select) -> list[exp.Expr]:
    """Those that no outer join fills with nulls."""
    required = sources_of(select)[:1]
    for join in select.args.get("joins") or ():
        if join.side in ("RIGHT", "FULL"):
            required = []
        if join.side in ("", "RIGHT") and join.kind in ("", "INNER", "OUTER", "CROSS"):
            required.append(join.this)
    return required


def _name_of(source: exp.Expr) -> str:
    if not (isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier)):
        return ""
    parts = [part.name.lower() for part in source.parts]
    return ".".join(parts[1:] if parts[1:] and parts[0] in DEFAULT_SCHEMAS else parts)
