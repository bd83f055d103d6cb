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
from mcp_tools.sql.parsing import DIALECTS, as_written, misread, parse

_INTEGERS = ("INT", "BIGINT", "SMALLINT", "TINYINT")
_SQLITES_OWN_CASTS = (*_INTEGERS, "FLOAT", "DOUBLE", "TEXT", "VARCHAR", "CHAR")
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between)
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
        if isinstance(node, exp.Cast) and node.to.this.name in _INTEGERS:
            # Casting cut a number's fractions off, and always gave a bigint.
            number = exp.Cast(this=node.this.copy(), to=exp.DataType.build("decimal"))
            return exp.Cast(this=_call("trunc", number), to=exp.DataType.build("bigint"))
        is_moved = isinstance(node, exp.Add | exp.Sub) and node.find(exp.Interval)
        if (is_moved or is_call_of("date_trunc", node)) and self._is_date(node):
            return exp.Cast(this=node.copy(), to=exp.DataType.build("date"))
        if isinstance(node, exp.JSONExtractScalar) and node.expression.name.startswith("$."):
            return _call("json_extract", node.this, node.expression)
        return None

    def _on_sqlite(self, node: exp.Expr) -> exp.Expr | None:
        if isinstance(node, exp.Cast):
            node.meta["is_postfix"] = node.to.this.name not in _SQLITES_OWN_CASTS
            if not (node.meta["is_postfix"] or node.meta.get("is_standard")):
                node.meta["was_postfix"] = True
        elif isinstance(node, _COMPARISONS):
            _compare_as_before(node)
        elif isinstance(node, exp.Literal) and _meets_only_numbers(node):
            places = len(node.name.partition(".")[2])
            number = exp.Cast(this=node.copy(), to=exp.DataType.build(f"decimal(30, {places})"))
            number.meta["is_postfix"] = True
            return number
        elif isinstance(node, exp.Anonymous) and node.name.lower() in _MODIFIED:
            return _with_calendar_months(node)
        return None

    def _is_date(self, node: exp.Expr) -> bool:
        node = node.unnest() if isinstance(node, exp.Paren) else node
        if isinstance(node, exp.Column):
            return node.name.lower() in self.dates
        if isinstance(node, exp.Cast):
            return bool(node.to.this.name == "DATE")
        if isinstance(node, exp.Add | exp.Sub):
            step = node.expression
            is_days = isinstance(step, exp.Interval) and not re.search(
                "hour|min|sec|:", as_written(step), re.IGNORECASE
            )
            return (is_days or step.is_int) and self._is_date(node.this)
        if isinstance(node, exp.Anonymous) and node.expressions:
            name = node.name.lower()
            follows = {"date_trunc": -1, "min": 0, "max": 0, "coalesce": 0}
            if name in follows:
                return self._is_date(node.expressions[follows[name]])
            return name in ("date", "make_date")
        # The ready-made parameters, such as :today, are dates.
        return isinstance(node, exp.CurrentDate | exp.Placeholder)


def _meets_only_numbers(literal: exp.Literal) -> bool:
    """As in 0.1 + 0.2, which was a decimal although no decimal column made it one."""
    parent = literal.parent
    is_worked_on = isinstance(parent, exp.Add | exp.Sub | exp.Mul | exp.Div)
    if not (parent and literal.is_number and "." in literal.name):
        return False
    return (is_worked_on or is_call_of("round", parent)) and all(
        isinstance(each, exp.Literal | exp.Cast) for each in parent.iter_expressions()
    )


def _compare_as_before(node: exp.Expr) -> None:
    """What `strftime` gave counted as a number, and what JSON held as text, beside a constant."""
    constants = [each for each in node.iter_expressions() if isinstance(each, exp.Literal)]
    value = node.this
    if not constants or isinstance(value, exp.Column):
        return
    is_json = isinstance(value, exp.JSONExtractScalar) or is_call_of("json_extract", value)
    if constants[0].is_number and (is_call_of("strftime", value) or is_call_of("substr", value)):
        value.replace(exp.Cast(this=value.copy(), to=exp.DataType.build("int")))
    elif constants[0].is_string and is_json:
        for constant in constants:
            if re.fullmatch(r"true|false|-?\d+(\.\d+)?", constant.name):
                either = parse(f"SELECT {constant.name}").expressions[0].copy()
                if isinstance(node, exp.EQ | exp.NEQ):
                    test = exp.In(this=value.copy(), expressions=[constant.copy(), either])
                    node.replace(test if isinstance(node, exp.EQ) else exp.Not(this=test))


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
    parts = sorted(node.iter_expressions(), key=lambda p: p.arg_key not in ("with_", "from_"))
    return [*(each for part in parts for each in _in_order_of_use(part)), node]


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=[argument.copy() for argument in arguments])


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
