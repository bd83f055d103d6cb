"""Every function over many rows: aggregates and window functions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from mcp_tools import conf
from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler import hints
from mcp_tools.sql.compiler.casts import alike, as_number, as_text, capped, cast
from mcp_tools.sql.compiler.constants import constant
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.values import Sql
from mcp_tools.sql.types import BOOLEAN, FLOAT, INTEGER, TEXT, Type

MAX_SCALED_PLACES = 6
JOINED_BYTES = "copilot.joined_bytes"  # a variable on PostgreSQL; see `collects`
_RANKS = {"row_number": INTEGER, "rank": INTEGER, "dense_rank": INTEGER, "ntile": INTEGER}
_RANKS |= {"percent_rank": FLOAT, "cume_dist": FLOAT}
_SPREADS = {name: name for name in ("stddev_samp", "stddev_pop", "var_samp", "var_pop")}
_SPREADS |= {"stddev": "stddev_samp", "variance": "var_samp"}
_OF_PAIRS = [
    *("corr", "covar_pop", "covar_samp", "regr_slope", "regr_intercept", "regr_r2", "regr_count"),
    *("regr_avgx", "regr_avgy", "regr_sxx", "regr_sxy", "regr_syy"),
]
_COLLECTORS = {"array_agg": types.ARRAY, "json_agg": types.JSON, "jsonb_agg": types.JSON}

# These pick one of their values, or list them all.
PICKS = {"min", "max", "lag", "lead", "first_value", "last_value", "nth_value"}
LISTS = {"group_concat", "string_agg", *_COLLECTORS}
# These come out differently if a row is repeated.
WEIGHS_ROWS = {
    *("count", "sum", "total", "avg", "median", "mode", "percentile_cont", "percentile_disc"),
    *(*_SPREADS, *_OF_PAIRS),
}
# These give no amount of money, even if they are given some.
COUNTS = {"count", "grouping", "corr", "regr_r2", "regr_count", *_RANKS}
# The least and the most arguments of each. Those after WITHIN GROUP count too.
ARITY = {
    **dict.fromkeys([*PICKS, *LISTS, *WEIGHS_ROWS, "bool_and", "bool_or", "every"], (1, 1)),
    **dict.fromkeys(_RANKS, (0, 0)),
    **dict.fromkeys(["percentile_cont", "percentile_disc", "nth_value", *_OF_PAIRS], (2, 2)),
    **dict.fromkeys(["lag", "lead"], (1, 3)),
    **dict.fromkeys(["group_concat", "string_agg"], (1, 2)),
    "ntile": (1, 1),
    "grouping": (1, 31),
}


def collects(context: Context, *values: Sql) -> str:
    """A condition that holds until the query has collected about a hundred full texts, then fails.

    PostgreSQL would build a gigabyte in memory before the result's length could be checked.
    """
    size = f"octet_length(concat({', '.join(map(str, values))})) + 8"
    total = f"CAST(CAST(current_setting('{JOINED_BYTES}') AS bigint) + {size} AS text)"
    digits = len(str(conf.SQL_MAX_VALUE_BYTES.get() * 10))
    counted = capped(context, f"set_config('{JOINED_BYTES}', {total}, true)", digits)
    return f"{counted} IS NOT NULL"


@dataclass(frozen=True)
class SortKey:
    value: str
    is_descending: bool
    nulls_first: bool
    says_nulls: bool  # whether the database would put them elsewhere

    def __str__(self) -> str:
        nulls = f" NULLS {'FIRST' if self.nulls_first else 'LAST'}" if self.says_nulls else ""
        return f"{self.value}{' DESC' if self.is_descending else ''}{nulls}"


@dataclass
class Aggregate:
    context: Context
    name: str
    arguments: list[Sql]
    is_distinct: bool = False
    order: Sequence[SortKey] = ()
    condition: str = ""  # its FILTER
    window: str = ""  # its OVER clause

    @property
    def suffix(self) -> str:
        return (f" FILTER (WHERE {self.condition})" if self.condition else "") + self.window

    def compile(self) -> Sql:
        context, name = self.context, self.name
        if name in (*_OF_PAIRS, *_COLLECTORS, "grouping"):
            context.require_postgresql(name, hints.instead_of(name))
        if name in (*_RANKS, "count", "grouping"):
            text = self._call(name, *self.arguments)
            return Sql(text, _RANKS.get(name, INTEGER), is_safe=name != "ntile")
        value, *rest = self.arguments
        match name:
            case "sum":
                return self._sum(value)
            case "total" if context.is_sqlite and value.kind != "decimal":
                return Sql(self._call(name, as_number(context, value)), FLOAT)
            case "total":
                total = self._sum(value)
                return Sql(f"coalesce({total}, 0)", total.type)
            case "avg":
                return self._average(value)
            case "bool_and" | "every" | "min" if name != "min" or value.kind == "boolean":
                return Sql(self._call(context.pick("min", "bool_and"), value), BOOLEAN)
            case "bool_or" | "max" if name != "max" or value.kind == "boolean":
                return Sql(self._call(context.pick("max", "bool_or"), value), BOOLEAN)
            case "min" | "max" if value.kind == "json":
                raise errors.invalid(f"JSON has no order. Give {name} a value from ->> instead.")
            case "min" | "max" if value.kind == "uuid" and not context.is_sqlite:
                text = self._call(name, as_text(context, value))
                return cast(context, Sql(text, TEXT), value.type)
            case "group_concat" | "string_agg":
                return self._join(as_text(context, value), *rest)
            case "median":
                return self._ranked("percentile_cont", value, constant(context, Decimal("0.5")))
            case "percentile_cont" | "percentile_disc":
                return self._ranked(name, rest[0], value)
            case "mode":
                return self._ranked(name, value)
            case "lag" | "lead" if len(rest) == 2:
                (value, default), kind = alike(context, [value, rest[1]])
                return Sql(self._call(name, value, rest[0], default), kind)
            case _ if name in _COLLECTORS:
                counted = replace(self, condition=self._counted(value))
                return Sql(counted._call(name, value), _COLLECTORS[name])
            case _ if name in (*_SPREADS, *_OF_PAIRS):
                function = context.pick("copilot_", "") + _SPREADS.get(name, name)
                numbers = [as_number(context, each) for each in self.arguments]
                return Sql(self._call(function, *numbers), FLOAT)
        return Sql(self._call(name, value, *rest), value.type, is_safe=name != "nth_value")

    def _call(self, function: str, *arguments: Sql | str) -> str:
        distinct = "DISTINCT " if self.is_distinct else ""
        order = f" ORDER BY {', '.join(map(str, self.order))}" if self.order else ""
        order = self.context.pick("", order)  # see `_join`
        return f"{function}({distinct}{', '.join(map(str, arguments))}{order}){self.suffix}"

    def _sum(self, given: Sql) -> Sql:
        value = as_number(self.context, given)
        kind = value.type
        if not self.context.is_sqlite:
            is_safe = given.kind in ("integer", "decimal", "boolean")
            return Sql(self._call("sum", value), kind, is_safe=is_safe)
        if kind.kind == "decimal" and kind.is_exact and kind.places <= MAX_SCALED_PLACES:
            unit = 10**kind.places  # whole cents add up exactly, even as floats
            text = f"({self._call('sum', f'round({value} * {unit})')} / {unit}.0)"
            return Sql(text, kind, is_safe=True)
        return Sql(self._call("sum", value), kind, is_safe=given.kind == "boolean")

    def _average(self, given: Sql) -> Sql:
        value, is_sqlite = as_number(self.context, given), self.context.is_sqlite
        if value.kind == "decimal" or (value.kind == "integer" and not is_sqlite):
            kind = Type("decimal", value.type.places, is_exact=False)
            scaled = f"(1.0 * {self._sum(value)} / {self._call('count', value)})"
            text = self.context.pick(scaled, self._call("avg", value))
            return Sql(text, kind, is_safe=given.kind != "text")
        kind = types.DURATION if value.kind == "duration" else FLOAT
        return Sql(self._call("avg", value), kind, is_safe=is_sqlite)

    def _join(self, value: Sql, given: Sql | None = None) -> Sql:
        separator = as_text(self.context, given or constant(self.context, ","))
        if not self.context.is_sqlite:
            counted = replace(self, condition=self._counted(value, separator))
            return Sql(capped(self.context, counted._call("string_agg", value, separator)), TEXT)
        if not (self.order or (self.is_distinct and given)):
            return Sql(self._call("group_concat", value, *([separator] if given else [])), TEXT)
        # Before 3.44 SQLite sorts no aggregate, and it never takes DISTINCT with a separator.
        keys = [f"{key.value}, {key.is_descending:d}, {key.nulls_first:d}" for key in self.order]
        arguments = ", ".join([value.text, separator.text, f"{self.is_distinct:d}", *keys])
        return Sql(f"copilot_join({arguments}){self.suffix}", TEXT)

    def _counted(self, *values: Sql) -> str:
        return f"CASE WHEN {self.condition or 'TRUE'} THEN {collects(self.context, *values)} END"

    def _ranked(self, name: str, value: Sql, fraction: Sql | None = None) -> Sql:
        """One that is written with WITHIN GROUP, whose ORDER BY is `self.order`."""
        kind, is_descending = value.type, any(key.is_descending for key in self.order)
        if name == "percentile_cont":
            value = as_number(self.context, value)
            if kind.kind != "duration":
                is_decimal = self.context.is_sqlite and kind.kind == "decimal"
                kind = Type("decimal", kind.places, is_exact=False) if is_decimal else FLOAT
        direct = str(fraction or "")
        if not self.context.is_sqlite:
            order = f"ORDER BY {value}{' DESC' if is_descending else ''}"
            kind = types.ARRAY if fraction and fraction.kind == "array" else kind
            return Sql(f"{name}({direct}) WITHIN GROUP ({order}){self.suffix}", kind)
        if fraction and not (
            isinstance(fraction.value, int | Decimal) and 0 <= fraction.value <= 1
        ):
            raise errors.invalid(f"{name} takes a constant from 0 to 1.")
        arguments = f"{value}, {is_descending:d}, {direct or 0}"
        return Sql(f"copilot_{name}({arguments}){self.suffix}", kind)
