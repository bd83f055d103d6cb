"""Changing a value's type, by CAST or because it meets a value of another type."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from sqlglot import exp

from mcp_tools.errors import ToolError
from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler.constants import adapt, constant
from mcp_tools.sql.compiler.context import Context, Sql
from mcp_tools.sql.compiler.nodes import as_written
from mcp_tools.sql.types import MOMENTS, NUMBERS, Type, common_type

MAX_PLACES = 30

_NAMED = {
    name: kind
    for kind, names in {
        types.TEXT: "TEXT VARCHAR CHAR NVARCHAR NCHAR BPCHAR",
        types.INTEGER: "INT BIGINT SMALLINT TINYINT",
        types.FLOAT: "FLOAT DOUBLE",
        Type("decimal", is_exact=False): "DECIMAL",
        types.BOOLEAN: "BOOLEAN",
        types.DATE: "DATE",
        types.DATETIME: "DATETIME TIMESTAMP TIMESTAMPTZ TIMESTAMPNTZ",
        types.TIME: "TIME",
        types.INTERVAL: "INTERVAL",
        types.UUID: "UUID",
        types.JSON: "JSON JSONB",
    }.items()
    for name in names.split()
}
# By the kind to cast to, or by both kinds: the SQL for SQLite and for PostgreSQL.
_CASTS: dict[str | tuple[str, str], tuple[str, str]] = {
    "text": ("CAST({} AS text)", "CAST({} AS text)"),
    "integer": ("CAST({} AS integer)", "CAST({} AS bigint)"),
    "float": ("CAST({} AS real)", "CAST({} AS double precision)"),
    "decimal": ("CAST({} AS real)", "CAST({} AS numeric)"),
    "boolean": ("({} <> 0)", "CAST({} AS boolean)"),
    "date": ("date({})", "CAST({} AS date)"),
    "datetime": ("copilot_datetime({})", "CAST({} AS timestamptz)"),
    "time": ("time({})", "CAST({} AS time)"),
    "uuid": ("lower(replace({}, '-', ''))", "CAST({} AS uuid)"),
    "json": ("json({})", "CAST({} AS jsonb)"),
    "interval": ("copilot_interval({})", "CAST({} AS interval)"),
    ("boolean", "integer"): ("{}", "CAST({} AS integer)"),
    ("boolean", "text"): ("CASE {} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END", "CAST({} AS text)"),
    ("text", "boolean"): ("(lower({}) IN ('true', 't', 'yes', '1'))", "CAST({} AS boolean)"),
    ("integer", "boolean"): ("({} <> 0)", "({} <> 0)"),
    ("decimal", "integer"): ("CAST({} AS integer)", "CAST(trunc({}) AS bigint)"),
    ("float", "integer"): ("CAST({} AS integer)", "CAST(trunc({}) AS bigint)"),
    ("uuid", "text"): ("copilot_uuid({})", "CAST({} AS text)"),
    ("datetime", "text"): ("datetime({})", "to_char({}, 'YYYY-MM-DD HH24:MI:SS')"),
}


def named_type(node: exp.Expr) -> Type:
    name = getattr(node.this, "name", "") if type(node) is exp.DataType else ""
    if name not in _NAMED:
        hint = "Cast to text, integer, numeric, real, boolean, date, timestamp or time."
        raise errors.not_allowed(f"The type {as_written(node)}", hint)
    if name == "DECIMAL" and node.expressions:
        places = node.expressions[1].name if len(node.expressions) > 1 else "0"
        if not (places.isdecimal() and len(places) < 3 and int(places) <= MAX_PLACES):
            raise errors.invalid(f"A decimal has from 0 to {MAX_PLACES} places.")
        return Type("decimal", int(places))
    return _NAMED[name]


def cast(context: Context, sql: Sql, to: Type) -> Sql:
    if to.kind == "decimal" and to.is_exact:
        return rounded(context, sql, constant(context, to.places), to)
    sql = adapt(context, sql, to)
    if isinstance(sql.value, datetime) and to.kind == "date":
        return constant(context, sql.value.date())
    if sql.kind == to.kind:
        return sql
    if sql.kind == "boolean" and to.kind in ("decimal", "float"):
        sql = cast(context, sql, types.INTEGER)
    if context.is_sqlite and to.kind == "text" and sql.kind == "decimal" and sql.type.is_exact:
        return Sql(f"copilot_decimal({sql}, {sql.type.places})", to)
    if sql.kind == "integer" and to.kind == "decimal":
        to = Type("decimal")
    template = context.pick(*_CASTS.get((sql.kind, to.kind), _CASTS[to.kind]))
    return Sql(template.format(sql), to)


def rounded(context: Context, sql: Sql, places: Sql, to: Type) -> Sql:
    """Halves go away from zero, as in accounts, also where the value is held as a float."""
    template = context.pick(
        "copilot_round({}, {})", "round(CAST({} AS numeric), CAST({} AS integer))"
    )
    return Sql(template.format(sql, places), to)


def as_text(context: Context, sql: Sql) -> Sql:
    return cast(context, sql, types.TEXT)


def as_number(context: Context, sql: Sql) -> Sql:
    if sql.kind == "boolean":
        return cast(context, sql, types.INTEGER)
    if sql.kind == "text":
        if sql.is_constant:
            return adapt(context, sql, types.INTEGER)
        return cast(context, sql, types.INTEGER if sql.type.is_digits else types.FLOAT)
    if sql.kind not in (*NUMBERS, "interval", "unknown"):
        raise errors.invalid(f"A value of type {sql.kind} stands where there must be a number.")
    return sql


def as_moment(context: Context, sql: Sql) -> Sql:
    if sql.is_constant:
        sql = adapt(context, sql, types.DATE)
    return sql if sql.kind in MOMENTS else cast(context, sql, types.DATETIME)


def alike(context: Context, values: Sequence[Sql]) -> tuple[list[Sql], Type]:
    """The branches of a CASE or the arguments of COALESCE, brought to one type."""
    leading = common_type(v.type for v in values if not (v.is_constant and v.kind == "text"))
    with suppress(ToolError):  # as in COALESCE(due_on, 'never'), where the whole is text
        values = [adapt(context, v, leading) if v.kind == "text" else v for v in values]
    kind = common_type(value.type for value in values)
    if kind.kind == "unknown" and any(value.kind == "text" for value in values):
        kind = types.TEXT
    if kind.kind in ("text", "datetime"):
        values = [v if v.value is None else cast(context, v, kind) for v in values]
    return list(values), kind


def widened(context: Context, sql: Sql) -> Sql:
    """As the widest type of its kind. PostgreSQL holds a recursive query to its first row's."""
    if context.is_sqlite or sql.kind not in ("text", *NUMBERS):
        return sql
    return Sql(_CASTS[sql.kind][1].format(sql), sql.type)


def capped(context: Context, text: str, limit: int | None = None) -> str:
    """Text that fails once it outgrows the limit, which SQLite enforces by itself."""
    if context.is_sqlite:
        return text
    # The function behind varchar(n). Unlike a CAST it raises an error instead of cutting.
    header = 4
    length = f"{limit or context.mark(context.longest_text)} + {header}"
    return f'CAST(pg_catalog."varchar"(CAST({text} AS varchar), {length}, false) AS text)'
