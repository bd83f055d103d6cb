"""Rewriting the SQL of a version 1 spec, so that it keeps the meanings that release 0.1 gave it.

That release had one meaning for both databases. Each of those is spelt out here in the SQL itself.
"""

import re
from collections import defaultdict
from functools import cache
from itertools import pairwise

from django.apps import apps
from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from mcp_tools.errors import ToolError
from mcp_tools.sql.compiler.formats import as_pattern, sqlite_knows
from mcp_tools.sql.compiler.nodes import is_call_of
from mcp_tools.sql.compiler.series import SERIES
from mcp_tools.sql.parsing import DIALECTS, as_written, misread, parse

_INTEGERS = ("INT", "BIGINT", "SMALLINT", "TINYINT")
_SQLITES_OWN_CASTS = (*_INTEGERS, "FLOAT", "DOUBLE", "TEXT", "VARCHAR", "CHAR")
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between)
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_GIVE_NUMBERS = ("count", "sum", "total", "avg", "length", "round", "abs", "year", "month", "day")
# Functions that give a date if this argument is one.
_KEEP_DATES = dict.fromkeys(
    ["min", "max", "coalesce", "ifnull", "nullif", "greatest", "least", "lag", "lead"], 0
) | {"first_value": 0, "last_value": 0, "date_trunc": -1}
_CLOCK = r"hour|min|sec|:|\."
_SOURCES = ("with_", "from_", "joins")
_MONTHS = re.compile(r"\s*[+-]?\s*\d+\s*(month|quarter|year)s?\s*", re.IGNORECASE)
_MODIFIED = {"date": 0, "datetime": 0, "time": 0, "julianday": 0, "unixepoch": 0, "strftime": 1}


def upgrade_sql(sql: str, vendor: str) -> str:
    """SQL that needs no change, or that could never run, is returned as it is."""
    try:
        old = parse(sql, "sqlite")  # where nulls are the smallest, as they were on both
        new = _Upgrade(vendor).of(old)
        return sql if new == parse(sql, vendor) and not _has_postfix(new) else _written(new, vendor)
    except (ToolError, SqlglotError, RecursionError, KeyError):
        return sql


class _Upgrade:
    def __init__(self, vendor: str) -> None:
        self.vendor, self.dates = vendor, set(_date_columns())

    def of(self, old: exp.Expr) -> exp.Expr:
        tree = old.copy()
        items = [item for select in tree.find_all(exp.Select) for item in select.expressions]
        places = [(item.parent, item.index, as_written(item)) for item in items]
        for operand in misread(tree, self.vendor):
            operand.replace(brackets := exp.Paren())
            brackets.set("this", operand)
        for node in _in_order_of_use(tree):
            change = self._on_sqlite if self.vendor == "sqlite" else self._on_postgresql
            if changed := self._on_both(node) or change(node):
                node.replace(changed)
            if isinstance(node, exp.Alias) and self._is_date(node.this):
                self.dates.add(node.alias.lower())
            if isinstance(node, exp.Select):
                named = zip(_column_list(node), node.expressions, strict=False)
                self.dates |= {name.lower() for name, item in named if self._is_date(item)}
        # A block's map names a column with no alias by the way in which it was written.
        tree.meta["vendor"] = self.vendor
        for select, index, name in places:
            item = select.expressions[index] if select and index is not None else None
            if item and not isinstance(item, exp.Alias) and _label(item, self.vendor) != name:
                item.replace(exp.alias_(item, name, quoted=True))
        return tree

    def _on_both(self, node: exp.Expr) -> exp.Expr | None:
        return exp.ILike(**node.copy().args) if type(node) is exp.Like else None

    def _on_postgresql(self, node: exp.Expr) -> exp.Expr | None:
        if isinstance(node, exp.Cast) and _type_of(node) in _INTEGERS:
            # Casting cut a number's fractions off, and always gave a bigint.
            return _cast(_call("trunc", _cast(node.this, "decimal")), "bigint")
        if isinstance(node, exp.Table) and is_call_of(SERIES, node.this):
            return self._series_of_dates(node)
        is_moved = isinstance(node, exp.Add | exp.Sub) and any(map(_is_days, _sides(node)))
        if (is_moved or is_call_of("date_trunc", node)) and self._is_date(node):
            return _cast(node, "date")
        is_arrow = isinstance(node, exp.JSONExtract | exp.JSONExtractScalar)
        if is_arrow and node.expression.name.startswith("$."):
            return _call("json_extract", node.this, node.expression)
        return None

    def _series_of_dates(self, table: exp.Table) -> exp.Expr | None:
        arguments = table.this.expressions
        if len(arguments) != 3 or not (self._is_date(arguments[0]) and _is_days(arguments[2])):
            return None
        alias = table.args.get("alias") or exp.TableAlias(this=exp.to_identifier(SERIES))
        column = (alias.columns or [alias.this])[0]
        self.dates.add(column.name.lower())
        day = exp.alias_(_cast(exp.column(column), "date"), column)
        days = exp.select(day).from_(exp.Table(this=table.this.copy(), alias=alias.copy()))
        # Only as a lateral one could it go on reading the tables before it.
        if table.this.find(exp.Column) and isinstance(table.parent, exp.Join):
            return exp.Lateral(this=exp.Subquery(this=days), alias=alias.copy())
        return exp.Subquery(this=days, alias=alias.copy())

    def _on_sqlite(self, node: exp.Expr) -> exp.Expr | None:
        if isinstance(node, exp.Cast):
            node.meta["is_postfix"] = _type_of(node) not in _SQLITES_OWN_CASTS
            if not (node.meta["is_postfix"] or node.meta.get("is_standard")):
                node.meta["was_postfix"] = True
        elif isinstance(node, exp.Case) and node.this:
            _meet_as_before(node.this, [branch.this for branch in node.args["ifs"]])
        elif isinstance(node, _COMPARISONS):
            return _compared_as_before(node)
        elif isinstance(node, exp.Literal) and _meets_only_numbers(node):
            places = len(node.name.partition(".")[2])
            number = _cast(node, f"decimal(30, {places})")
            number.meta["is_postfix"] = True
            return number
        elif isinstance(node, exp.Anonymous) and node.name.lower() in _MODIFIED:
            return _with_calendar_months(node)
        return None

    def _is_date(self, node: exp.Expr) -> bool:
        match node:
            case exp.Column():
                return node.name.lower() in self.dates
            case exp.Cast():
                return _type_of(node) == "DATE"
            case exp.Literal():
                return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", node.name))
            case exp.Paren() | exp.Alias() | exp.Subquery() | exp.Window() | exp.Filter():
                return self._is_date(node.this)
            case exp.Select(expressions=[item]):
                return self._is_date(item)
            case exp.Case():
                return self._is_date(node.args["ifs"][0].args["true"])
            case exp.Add() | exp.Sub():
                left, right = _sides(node)
                left, right = (right, left) if _is_days(left) else (left, right)
                return (_is_days(right) or right.is_int) and self._is_date(left)
            case exp.Anonymous(expressions=[_, *_]) if node.name.lower() in _KEEP_DATES:
                return self._is_date(node.expressions[_KEEP_DATES[node.name.lower()]])
            case exp.Anonymous():
                return node.name.lower() in ("date", "make_date", "today", "curdate")
        # The ready-made parameters, such as :today, are dates.
        return isinstance(node, exp.CurrentDate | exp.Placeholder)


def _is_days(step: exp.Expr) -> bool:
    """Whether it is an interval of whole days, weeks, months or years."""
    if not (isinstance(step, exp.Interval) or step.is_string):
        return False
    text = as_written(step).lower()
    return bool(re.search("day|week|mon|quarter|year", text) and not re.search(_CLOCK, text))


def _column_list(select: exp.Select) -> list[str]:
    """The names that `t(a, b)` gives to its columns."""
    holder = select.parent
    while isinstance(holder, exp.SetOperation):
        holder = holder.parent
    return holder.alias_column_names if holder else []


def _meets_only_numbers(literal: exp.Literal) -> bool:
    """Whether it meets only constants, as in 0.1 + 0.2, which was a decimal all the same."""
    parent = literal.parent
    is_worked_on = isinstance(parent, _ARITHMETIC)
    if not (parent and literal.is_number and "." in literal.name):
        return False
    return (is_worked_on or is_call_of("round", parent)) and all(
        isinstance(each, exp.Literal | exp.Cast) for each in parent.iter_expressions()
    )


def _compared_as_before(node: exp.Expr) -> exp.Expr | None:
    """What JSON held counted as text, so '9' was equal to the number 9 in it."""
    sides = sorted(node.iter_expressions(), key=lambda side: isinstance(side, exp.Literal))
    value, *constants = sides
    if not (isinstance(value, exp.JSONExtractScalar) or is_call_of("json_extract", value)):
        _meet_as_before(value, constants)
        return None
    texts = [each.name for each in constants if each.is_string]
    texts = [text for text in texts if _NUMBER.fullmatch(text) or text in ("true", "false")]
    if not (texts and isinstance(node, exp.EQ | exp.NEQ | exp.In)):
        return None
    either = [*constants, *(parse(f"SELECT {text}").expressions[0] for text in texts)]
    test = exp.In(this=value.copy(), expressions=[each.copy() for each in either])
    return exp.Not(this=test) if isinstance(node, exp.NEQ) else test


def _meet_as_before(value: exp.Expr, constants: list[exp.Expr]) -> None:
    """Beside a number, what `strftime` gave counted as one, and so did a constant text."""
    is_digits = is_call_of("strftime", value) or is_call_of("substr", value)
    if is_digits and any(constant.is_number for constant in constants):
        value.replace(_cast(value, "int"))
    elif isinstance(value, _ARITHMETIC) or any(is_call_of(n, value) for n in _GIVE_NUMBERS):
        for constant in constants:
            if constant.is_string and _NUMBER.fullmatch(constant.name):
                constant.replace(exp.Literal.number(constant.name))


def _with_calendar_months(node: exp.Anonymous) -> exp.Expr | None:
    """A month after 31 January was 28 February, and `strftime` knew more formats than SQLite's."""
    name, start = node.name.lower(), _MODIFIED[node.name.lower()]
    layout, given = node.expressions[:start], node.expressions[start:]
    arguments = given[:1]
    for previous, modifier in pairwise(given):
        is_safe = previous.name.lower() in ("start of month", "start of year")
        if modifier.is_string and _MONTHS.fullmatch(modifier.name) and not is_safe:
            months = exp.Interval(this=modifier.copy())
            arguments = [exp.Add(this=_call("datetime", *arguments), expression=months)]
        else:
            arguments.append(modifier)
    if layout and layout[0].is_string and not sqlite_knows(layout[0].name):
        pattern = exp.Literal.string(as_pattern(layout[0].name))
        return _call("to_char", _call("datetime", *arguments), pattern)
    return _call(name, *layout, *arguments) if arguments != given else None


def _in_order_of_use(node: exp.Expr) -> list[exp.Expr]:
    """Each node after its parts, and a query's sources before what it selects from them."""
    parts = sorted(node.iter_expressions(), key=lambda part: part.arg_key not in _SOURCES)
    return [*(each for part in parts for each in _in_order_of_use(part)), node]


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=[argument.copy() for argument in arguments])


def _cast(value: exp.Expr, to: str) -> exp.Expr:
    return exp.Cast(this=value.copy(), to=exp.DataType.build(to))


def _type_of(cast: exp.Cast) -> str:
    return getattr(cast.to.this, "name", "")


def _sides(node: exp.Expr) -> tuple[exp.Expr, exp.Expr]:
    return node.this, node.expression


def _has_postfix(tree: exp.Expr) -> bool:
    """Whether a cast has to change between `CAST` and `::`, which the tree does not show."""
    return any(
        cast.meta.get("was_postfix")
        or (cast.meta.get("is_postfix") and cast.meta.get("is_standard"))
        for cast in tree.find_all(exp.Cast)
    )


def _label(item: exp.Expr, vendor: str) -> str:
    """What a result would call it, once it has been written out and read again."""
    return as_written(parse(f"SELECT {_written(item, vendor)}", vendor).expressions[0])


def _written(tree: exp.Expr, vendor: str) -> str:
    dialect = DIALECTS[vendor]

    class Generator(dialect.generator_class):  # type: ignore[name-defined,misc]
        TRANSFORMS = {
            **dialect.generator_class.TRANSFORMS,
            exp.Select: lambda self, node: self.select_sql(node),
            exp.JSONExtract: lambda self, node: self.binary(node, "->"),
            exp.JSONExtractScalar: lambda self, node: self.binary(node, "->>"),
            exp.Placeholder: lambda self, node: f":{node.name}",
            exp.Cast: lambda self, node: (
                f"({self.sql(node, 'this')})::{self.sql(node, 'to')}"
                if node.meta.get("is_postfix")
                else self.cast_sql(node)
            ),
        }

    options = {"unsupported_level": ErrorLevel.IGNORE, "normalize_functions": False}
    return str(Generator(dialect=dialect(), **options).generate(tree))


@cache
def _date_columns() -> frozenset[str]:
    """The names that only columns of dates have, anywhere on the site."""
    kinds = defaultdict(set)
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            kinds[str(field.column).lower()].add(field.get_internal_type())
    return frozenset(name for name, found in kinds.items() if found == {"DateField"})
