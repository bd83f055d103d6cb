"""Changing a value's type: by a cast, or to help it where the database could not use it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from sqlglot import exp

from mcp_tools.errors import ToolError
from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler.constants import adapt, check_date, constant
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.files import holds_text, is_from_file, refuse_as_date
from mcp_tools.sql.compiler.values import Sql
from mcp_tools.sql.parsing import as_written
from mcp_tools.sql.types import MOMENTS, NUMBERS, Type, common_type

MAX_LENGTH = 1000  # of char(n), which is padded, and of any other size in brackets
NESTED = ("array", "json", "row", "unknown")  # written as text, these can double in length

# By sqlglot's name for it: PostgreSQL's, and what it holds.
_TYPES = {
    **{name: (name, types.TEXT) for name in ("TEXT", "VARCHAR", "CHAR", "BPCHAR")},
    **{name: (name, types.INTEGER) for name in ("INT", "BIGINT", "SMALLINT")},
    **{name: (name, types.DATETIME) for name in ("TIMESTAMP", "TIMESTAMPTZ")},
    **{name: (name, types.JSON) for name in ("JSON", "JSONB")},
    "FLOAT": ("REAL", types.FLOAT),
    "DOUBLE": ("FLOAT", types.FLOAT),
    "DECIMAL": ("NUMERIC", types.DECIMAL),
    "BOOLEAN": ("BOOLEAN", types.BOOLEAN),
    "DATE": ("DATE", types.DATE),
    "DATETIME": ("TIMESTAMPTZ", types.DATETIME),
    "TIME": ("TIME", types.TIME),
    "INTERVAL": ("INTERVAL", types.DURATION),
    "UUID": ("UUID", types.UUID),
}
_USUAL_NAMES = {kind.kind: name for name, kind in _TYPES.values()}
_USUAL_NAMES |= {"text": "TEXT", "integer": "BIGINT"}
# PostgreSQL's casts on SQLite, by the kind to cast to, or by both kinds.
_ON_SQLITE: dict[str | tuple[str, str], str] = {
    "text": "CAST({} AS text)",
    "integer": "copilot_integer({})",
    "float": "copilot_real({})",
    "decimal": "copilot_real({})",
    "boolean": "({} <> 0)",
    "date": "date({})",
    "datetime": "copilot_datetime({})",
    "time": "time({})",
    "uuid": "lower(replace({}, '-', ''))",
    "json": "json({})",
    "duration": "copilot_interval({})",
    ("boolean", "text"): "CASE {} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END",
    ("text", "boolean"): "(lower({}) IN ('true', 't', 'yes', '1'))",
    ("uuid", "text"): "copilot_uuid({})",
    ("datetime", "text"): "rtrim({})",
}
_AFFINITIES = {"text": "text", "integer": "integer", "float": "real"}
# PostgreSQL reads these as numbers or dates, although they have no digit.
_WORDS = {"inf", "infinity", "nan", "epoch", "now", "today", "tomorrow", "yesterday"}


def written_cast(context: Context, sql: Sql, node: exp.Expr, *, is_standard: bool) -> Sql:
    """`is_standard` tells `CAST(x AS int)`, which SQLite has, from `x::int`, which it has not."""
    name, to, sizes = _named_type(context, node)
    if to.kind in MOMENTS:
        refuse_as_date(sql)
    if context.is_sqlite:
        # SQLite's own CAST would make 0 of a file's “n/a”.
        if is_standard and not is_from_file(sql, "text"):
            return _by_affinity(context, sql, to)
        if to.kind == "decimal" and sizes:
            return Sql(f"copilot_round({cast(context, sql, types.FLOAT)}, {to.places})", to)
        if to.kind == "text" and (sizes or name == "CHAR"):
            return Sql(f"substr({cast(context, sql, to)}, 1, {sizes[0] if sizes else 1})", to)
        return cast(context, sql, to)
    check_date(sql, to)
    is_safe = (sql.kind, to.kind) == ("datetime", "date") or (
        not sizes and sql.kind == "integer" and to.kind in ("decimal", "float")
    )
    is_safe |= to.kind == "text" and sql.kind not in NESTED
    if sql.kind == "boolean" and to.kind in NUMBERS:
        sql = as_number(context, sql)
    if to.kind == "text" and sql.kind in NESTED:
        sql = Sql(capped(context, sql.text), to)
    return Sql(f"CAST({sql} AS {name})", to, is_safe=is_safe)


def _named_type(context: Context, node: exp.Expr) -> tuple[str, Type, list[int]]:
    name = getattr(node.this, "name", "") if type(node) is exp.DataType else ""
    if name == "ARRAY" and node.expressions and not context.is_sqlite:
        element, _kind, sizes = _named_type(context, node.expressions[0])
        if not element.startswith(("CHAR(", "BPCHAR(")):  # each element would be padded
            return f"{element}[]", types.ARRAY, sizes
    if name not in _TYPES or isinstance(node.this, exp.Expr):
        hint = "Cast to text, integer, numeric, real, boolean, date, timestamp or time."
        raise errors.not_allowed(f"The type {as_written(node)}", hint)
    given = [size.name for size in node.expressions]
    if not all(size.isdecimal() and len(size) < 5 and int(size) <= MAX_LENGTH for size in given):
        raise errors.invalid(f"The size of a type is a number up to {MAX_LENGTH}.")
    (name, kind), sizes = _TYPES[name], list(map(int, given))
    if kind.kind == "decimal" and sizes:
        kind = Type("decimal", sizes[1] if len(sizes) > 1 else 0)
    return f"{name}({', '.join(map(str, sizes))})" if sizes else name, kind, sizes


def _by_affinity(context: Context, sql: Sql, to: Type) -> Sql:
    """SQLite's own CAST knows text and numbers. Every other type is a number to it."""
    if affinity := _AFFINITIES.get(to.kind):
        value = as_text(context, sql) if to.kind == "text" else sql
        return Sql(f"CAST({value} AS {affinity})", to, is_safe=True)
    if to.kind in ("decimal", "boolean"):
        kind = sql.type if sql.kind in (*NUMBERS, "boolean") else types.UNKNOWN
        return Sql(f"CAST({sql} AS numeric)", kind, is_safe=True)
    if not (sql.is_parameter or sql.kind == to.kind or sql.kind in MOMENTS):
        hint = f"It would give a number. Write value::{_USUAL_NAMES[to.kind].lower()} instead."
        context.require_postgresql("this CAST", hint)
    return cast(context, sql, to)


def cast(context: Context, sql: Sql, to: Type) -> Sql:
    """Cast a value, with PostgreSQL's meaning."""
    if sql.kind == to.kind:
        return sql
    if to.kind in MOMENTS:
        refuse_as_date(sql)
    if not context.is_sqlite:
        check_date(sql, to)
        return Sql(f"CAST({sql} AS {_USUAL_NAMES[to.kind]})", to)
    sql = adapt(context, sql, to)
    if isinstance(sql.value, datetime) and to.kind == "date":
        return constant(context, sql.value.date())
    if sql.kind == to.kind:
        return sql
    if to.kind == "text" and sql.kind == "decimal" and sql.type.is_exact:
        return Sql(f"copilot_decimal({sql}, {sql.type.places})", to, is_safe=True)
    template = _ON_SQLITE.get((sql.kind, to.kind), _ON_SQLITE[to.kind])
    return Sql(template.format(sql), to, is_safe=to.kind in ("text", *MOMENTS))


def collated(context: Context, sql: Sql, node: exp.Expr) -> Sql:
    if node.expression.name.lower() != context.pick("nocase", "c"):
        raise errors.not_allowed("This COLLATE", "Use lower().")
    collation = context.pick("NOCASE", '"C"')
    return Sql(f"({sql} COLLATE {collation})", types.TEXT, lineage=sql.lineage)


def as_text(context: Context, sql: Sql) -> Sql:
    """Make an operand text. SQLite would take anything, but would show what it has stored."""
    misstored = ("decimal", "uuid", "datetime")
    if sql.kind in misstored if context.is_sqlite else sql.kind not in (*NESTED, "null"):
        return cast(context, sql, types.TEXT)
    return sql


def as_number(context: Context, sql: Sql) -> Sql:
    """Make an operand a number. PostgreSQL would fail on a boolean and on text."""
    if is_from_file(sql, "text"):
        raise holds_text(sql)
    if context.is_sqlite:
        if sql.kind in (*MOMENTS, "time", "uuid"):
            raise errors.invalid(f"A value of type {sql.kind} stands where there must be a number.")
        if sql.kind in ("boolean", "text", "json"):
            is_whole = sql.kind == "boolean" or sql.type.is_whole
            return Sql(sql.text, types.INTEGER if is_whole else types.UNKNOWN)
    elif sql.kind == "boolean" or sql.type == types.DIGITS:
        return Sql(f"CAST({sql} AS integer)", types.INTEGER)
    elif sql.kind == "text" and not sql.is_constant:
        return cast(context, sql, types.DECIMAL)
    return sql


def as_moment(context: Context, sql: Sql) -> Sql:
    """Make an operand a date or a time."""
    if is_from_file(sql, "text"):
        raise holds_text(sql)
    refuse_as_date(sql)
    if sql.is_constant and sql.kind == "text":
        return adapt(context, sql, types.DATE)
    is_unfit = sql.kind not in MOMENTS if context.is_sqlite else sql.kind in ("text", "null")
    return cast(context, sql, types.DATETIME) if is_unfit else sql


def alike(context: Context, values: Sequence[Sql]) -> tuple[list[Sql], Type]:
    """The branches of a CASE or the arguments of COALESCE, and the type of the whole."""
    leading = common_type(v.type for v in values if not isinstance(v.value, str))
    texts = [value for value in values if isinstance(value.value, str)]
    if not context.is_sqlite:
        if leading.kind not in ("null", "unknown") and not any(_is_word(t, leading) for t in texts):
            return list(values), leading
    elif leading.kind in (*MOMENTS, "time", "duration", "uuid", "decimal"):
        with suppress(ToolError):  # as in COALESCE(due_on, 'never'), where the whole is text
            values = [adapt(context, v, leading) if v in texts else v for v in values]
    kinds = {value.kind for value in values}
    if "text" in kinds and not kinds & set(NESTED):
        if context.is_sqlite and kinds & {*NUMBERS, "boolean"}:
            return [_beside_text(context, value) for value in values], types.UNKNOWN
        return [as_text(context, value) for value in values], types.TEXT
    kind = common_type(value.type for value in values)
    if context.is_sqlite and kind.kind == "datetime":
        values = [cast(context, value, kind) for value in values]
    return list(values), kind


def _beside_text(context: Context, value: Sql) -> Sql:
    """In SQLite a number stays a number in a column of texts, and so sorts as one."""
    if value.kind == "decimal":
        return Sql(f"CAST({value} AS real)", types.FLOAT)
    return as_text(context, value)


def mix_safely(context: Context, values: Sequence[Sql]) -> bool:
    """Whether PostgreSQL can give them all one type, whatever they hold.

    Its decimals reach further than its floats, and its dates further than its times.
    """
    kinds = {value.kind for value in values}
    if context.is_sqlite or kinds.isdisjoint({"float", "datetime", *NESTED}):
        return True
    return all(value.is_plain for value in values) and not {"decimal", "float"} <= kinds


def _is_word(text: Sql, to: Type) -> bool:
    """Whether PostgreSQL would surely fail to read a constant as this type."""
    word = text.value.strip(" +-").lower()
    has_digits = any(character.isdigit() for character in word)
    return to.kind in (*NUMBERS, *MOMENTS) and not has_digits and word not in _WORDS


def capped(context: Context, text: str, limit: int | None = None) -> str:
    """Text that fails once it outgrows the limit, which SQLite enforces by itself."""
    if context.is_sqlite:
        return text
    # The function behind varchar(n). Unlike a CAST it raises an error instead of cutting.
    header = 4
    length = f"{limit or context.mark(context.longest_text)} + {header}"
    return f'CAST(pg_catalog."varchar"(CAST({text} AS varchar), {length}, false) AS text)'


def bounded(context: Context, value: Sql) -> Sql:
    """A value of any type that fails once it outgrows the limit."""
    if value.kind == "text" or context.is_sqlite:
        return replace(value, text=capped(context, value.text))
    return Sql(f"CASE WHEN {capped(context, value.text)} IS NOT NULL THEN {value} END", value.type)
