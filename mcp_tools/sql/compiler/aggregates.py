"""Every function over many rows: aggregates and window functions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mcp_tools.sql import conf, errors, types
from mcp_tools.sql.compiler.casts import alike, as_number, as_text, capped, cast
from mcp_tools.sql.compiler.constants import constant
from mcp_tools.sql.compiler.context import Context, Sql
from mcp_tools.sql.types import BOOLEAN, FLOAT, INTEGER, TEXT, Type

MAX_SCALED_PLACES = 6
JOINED_BYTES = "copilot.joined_bytes"  # a variable on PostgreSQL; see `_counted`
_RANKS = {"row_number": INTEGER, "rank": INTEGER, "dense_rank": INTEGER, "ntile": INTEGER}
_RANKS |= {"percent_rank": FLOAT, "cume_dist": FLOAT}
_SPREADS = {name: name for name in ("stddev_samp", "stddev_pop", "var_samp", "var_pop")}
_SPREADS |= {"stddev": "stddev_samp", "variance": "var_samp"}

# The least and the most arguments of each.
ARITY = {
    **dict.fromkeys(_RANKS, (0, 0)),
    **dict.fromkeys(["count", "sum", "total", "avg", "min", "max", "median", "ntile"], (1, 1)),
    **dict.fromkeys(["bool_and", "bool_or", "every", "first_value", "last_value"], (1, 1)),
    **dict.fromkeys(_SPREADS, (1, 1)),
    **dict.fromkeys(["percentile_cont", "percentile_disc", "nth_value"], (2, 2)),
    **dict.fromkeys(["lag", "lead"], (1, 3)),
    **dict.fromkeys(["group_concat", "string_agg"], (1, 2)),
}
JOINS_TEXT = {"group_concat", "string_agg"}
# These raise no error, whatever the rows hold.
HARMLESS = {"count", "min", "max", "row_number", "rank", "dense_rank"}


@dataclass(frozen=True)
class SortKey:
    value: str
    is_descending: bool
    nulls_first: bool
    may_be_null: bool = True

    def __str__(self) -> str:
        # Where it can make no difference, saying it would only keep an index from being used.
        nulls = f" NULLS {'FIRST' if self.nulls_first else 'LAST'}" if self.may_be_null else ""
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
        if name in _RANKS or name == "count":
            return Sql(self._call(name, *self.arguments), _RANKS.get(name, INTEGER))
        value, *rest = self.arguments
        match name:
            case "sum":
                return self._sum(as_number(context, value))
            case "total":
                total = self._sum(as_number(context, value))
                return Sql(f"coalesce({total}, 0)", total.type)
            case "avg":
                return self._average(as_number(context, value))
            case "bool_and" | "every" | "min" if name != "min" or value.kind == "boolean":
                return Sql(self._call(context.pick("min", "bool_and"), value), BOOLEAN)
            case "bool_or" | "max" if name != "max" or value.kind == "boolean":
                return Sql(self._call(context.pick("max", "bool_or"), value), BOOLEAN)
            case "min" | "max" if value.kind == "uuid" and not context.is_sqlite:
                return cast(
                    context, Sql(self._call(name, as_text(context, value)), TEXT), value.type
                )
            case "group_concat" | "string_agg":
                return self._join(as_text(context, value), *rest)
            case "median":
                return self._percentile("percentile_cont", constant(context, 0.5), value)
            case "percentile_cont" | "percentile_disc":
                return self._percentile(name, value, *rest)
            case "lag" | "lead" if len(rest) == 2:
                (value, default), kind = alike(context, [value, rest[1]])
                return Sql(self._call(name, value, rest[0], default), kind)
            case _ if name in _SPREADS:
                function = context.pick("copilot_", "") + _SPREADS[name]
                return Sql(self._call(function, as_number(context, value)), FLOAT)
        return Sql(self._call(name, value, *rest), value.type)

    def _call(self, function: str, *arguments: Sql | str) -> str:
        distinct = "DISTINCT " if self.is_distinct else ""
        return f"{function}({distinct}{', '.join(map(str, arguments))}){self.suffix}"

    def _sum(self, value: Sql) -> Sql:
        kind = Type(value.kind, value.type.places, value.type.is_exact)
        if not self.context.is_sqlite:
            total = self._call("sum", value)
            return Sql(f"CAST({total} AS bigint)" if kind.kind == "integer" else total, kind)
        if kind.kind == "decimal" and kind.is_exact and kind.places <= MAX_SCALED_PLACES:
            # Whole cents add up exactly, even as floats.
            unit = 10**kind.places
            return Sql(f"({self._call('sum', f'round({value} * {unit})')} / {unit}.0)", kind)
        return Sql(self._call("sum", value), kind)

    def _average(self, value: Sql) -> Sql:
        if value.kind == "decimal":
            kind = Type("decimal", value.type.places, is_exact=False)
            if self.context.is_sqlite:
                return Sql(f"(1.0 * {self._sum(value)} / {self._call('count', value)})", kind)
            return Sql(self._call("avg", value), kind)
        return Sql(self._call("avg", value), types.INTERVAL if value.kind == "interval" else FLOAT)

    def _join(self, value: Sql, separator: Sql | None = None) -> Sql:
        separator = as_text(self.context, separator or constant(self.context, ","))
        if not self.context.is_sqlite:
            order = f" ORDER BY {', '.join(map(str, self.order))}" if self.order else ""
            counted = replace(self, condition=self._counted(value, separator))
            call = counted._call("string_agg", value, f"{separator}{order}")
            return Sql(capped(self.context, call), TEXT)
        if not (self.order or self.is_distinct):
            return Sql(self._call("group_concat", value, separator), TEXT)
        # Before 3.44 SQLite sorts no aggregate, and it never takes DISTINCT with a separator.
        keys = [f"{key.value}, {key.is_descending:d}, {key.nulls_first:d}" for key in self.order]
        arguments = ", ".join([value.text, separator.text, f"{self.is_distinct:d}", *keys])
        return Sql(f"copilot_join({arguments}){self.suffix}", TEXT)

    def _counted(self, value: Sql, separator: Sql) -> str:
        """The FILTER, which also fails once the query has joined about a hundred full texts.

        PostgreSQL would build a gigabyte in memory before the result's length could be checked.
        """
        size = f"coalesce(octet_length({value}) + octet_length(concat({separator})), 0)"
        total = f"CAST(CAST(current_setting('{JOINED_BYTES}') AS bigint) + {size} AS text)"
        digits = len(str(conf.MAX_VALUE_BYTES.get() * 10))
        count = capped(self.context, f"set_config('{JOINED_BYTES}', {total}, true)", digits)
        return f"CASE WHEN {self.condition or 'TRUE'} THEN {count} IS NOT NULL END"

    def _percentile(self, name: str, fraction: Sql, value: Sql) -> Sql:
        if not (
            fraction.is_constant and fraction.kind in types.NUMBERS and 0 <= fraction.value <= 1
        ):
            raise errors.invalid(f"{name} takes a constant from 0 to 1.")
        kind = value.type
        if name == "percentile_cont":
            value = as_number(self.context, value)
            kind = FLOAT if kind.kind != "decimal" else Type("decimal", kind.places, is_exact=False)
        if self.context.is_sqlite:
            return Sql(self._call(f"copilot_{name}", value, fraction), kind)
        return Sql(f"{name}({fraction}) WITHIN GROUP (ORDER BY {value}){self.suffix}", kind)
