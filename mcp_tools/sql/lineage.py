"""Which stored column a result's column comes from, where that is certain."""

from dataclasses import dataclass, replace

from sqlglot import exp

from mcp_tools.sql.narrowing import Statement, as_select, sources_of
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table

# Functions that name the period of a date: how many arguments they take, and which is the date.
_PERIODS = {"date": (1, 0), "to_char": (2, 0), "date_trunc": (2, 1), "strftime": (2, 1)}


@dataclass(frozen=True)
class Lineage:
    table: Table
    column: Column
    is_period: bool = False  # the result has the date's day, month or year, and not the date


def lineage_of(statement: Statement, name: str) -> Lineage | None:
    select = as_select(statement.tree)
    found = _outputs(statement, select, name.lower()) if select else []
    return found[0] if len(found) == 1 else None


def may_have_column(statement: Statement, name: str) -> bool:
    select = as_select(statement.tree)
    return select is None or bool(_outputs(statement, select, name.lower()))


def column_names(statement: Statement) -> list[str]:
    select = as_select(statement.tree)
    return [output.output_name for output in select.selects] if select else []


def _outputs(statement: Statement, select: exp.Select, name: str) -> list[Lineage | None]:
    """An item for each output that may have this name. None is one of unknown origin."""
    found: list[Lineage | None] = []
    for output in select.selects:
        if output.is_star:
            found += _inputs(statement, select, output.text("table"), name)
        elif output.output_name.lower() == name:
            found.append(_trace(statement, select, output.unalias()))
    return found


def _inputs(
    statement: Statement, select: exp.Select, alias: str, name: str
) -> list[Lineage | None]:
    found: list[Lineage | None] = []
    for source in sources_of(select):
        if alias and alias.lower() != source.alias_or_name.lower():
            continue
        table, inner = statement.table(source), statement.subquery(source)
        if source.alias_column_names:
            found.append(None)
        elif table:
            columns = table.columns.values()
            found += [Lineage(table, each) for each in columns if each.db_name.lower() == name]
        elif inner and not (inner.parent and inner.parent.alias_column_names):
            found += _outputs(statement, inner, name)
        else:
            found.append(None)
    return found


def _trace(statement: Statement, select: exp.Select, value: exp.Expr) -> Lineage | None:
    value = value.unnest()
    if isinstance(value, exp.Column):
        found = _inputs(statement, select, value.table, value.name.lower())
        return found[0] if len(found) == 1 else None
    date = _date_within(value)
    origin = _trace(statement, select, date) if date else None
    if origin and origin.column.type in ("date", "datetime"):
        return replace(origin, is_period=True)
    return None


def _date_within(value: exp.Expr) -> exp.Expr | None:
    date: exp.Expr | None = None
    if isinstance(value, exp.Cast):
        date = value.this
    elif isinstance(value, exp.Extract):
        date = value.expression
    elif isinstance(value, exp.Anonymous) and value.name.lower() in _PERIODS:
        count, position = _PERIODS[value.name.lower()]
        date = value.expressions[position] if len(value.expressions) == count else None
    return date
