"""Every function that a query may call on single values. There are no others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler import dates, formats
from mcp_tools.sql.compiler.casts import (
    alike,
    as_moment,
    as_number,
    as_text,
    bounded,
    capped,
    cast,
    mix_safely,
)
from mcp_tools.sql.compiler.constants import adapt, constant
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.operators import arithmetic, concatenate
from mcp_tools.sql.compiler.values import ANYTHING, Lineage, Sql
from mcp_tools.sql.types import ARRAY, BOOLEAN, DATE, FLOAT, INTEGER, JSON, TEXT, Type

MAX_SHORT_CHARS = 100
MAX_PLACES = 30
MANY = 100


@dataclass(frozen=True)
class Function:
    least: int  # arguments
    most: int
    build: Callable[..., Sql]  # from the context and the arguments
    only_on: str = ""  # a vendor
    shows: bool = False  # it hands its arguments on to be shown, so they may be masks


def _native(
    names: str,
    signature: str,
    returns: Type,
    *,
    sqlite: str = "{name}({all})",
    postgresql: str = "{name}({all})",
    is_safe: bool = False,
    grows: bool = False,
) -> dict[str, Function]:
    """The databases' own functions. An empty template means that one has none.

    The signature has a letter for each argument, which is a capital if it is required. See
    `_argument` for the letters. What `grows` may give much more than it is given. One that
    `is_safe` is so on PostgreSQL only if its positions are constants above zero.
    """

    def build(name: str, context: Context, *arguments: Sql) -> Sql:
        texts = list(map(partial(_argument, context), signature.lower(), arguments))
        text = context.pick(sqlite, postgresql).format(*texts, name=name, all=", ".join(texts))
        positions = [a.value for a, c in zip(arguments, signature, strict=False) if c in "Ii"]
        are_valid = context.is_sqlite or all(isinstance(n, int) and n > 0 for n in positions)
        result = Sql(text, returns, is_safe=is_safe and are_valid)
        context.texts += len(arguments) if grows else 0
        return bounded(context, result) if grows else result

    least = sum(map(str.isupper, signature))
    only_on = "postgresql" if not sqlite else "" if postgresql else "sqlite"
    return {
        name: Function(least, len(signature), partial(build, name), only_on)
        for name in names.split()
    }


def _argument(context: Context, letter: str, value: Sql) -> str:
    match letter:
        case "t":  # text
            value = as_text(context, value)
        case "s":  # short text, since PostgreSQL builds a result before its length can be checked
            return capped(context, as_text(context, value).text, MAX_SHORT_CHARS)
        case "n":  # a number
            value = as_number(context, value)
        case "i" if value.kind in types.NUMBERS and not (context.is_sqlite or value.is_constant):
            return f"CAST({value} AS integer)"  # PostgreSQL would not take a bigint
        case "l":  # a length
            value = adapt(context, value, INTEGER)
            if not (isinstance(value.value, int) and value.value <= MAX_SHORT_CHARS):
                raise errors.invalid(f"The length must be a constant up to {MAX_SHORT_CHARS}.")
    return value.text


def _choice(name: str, context: Context, *arguments: Sql) -> Sql:
    values, kind = alike(context, arguments)
    if len(values) == 1:
        return values[0]
    is_safe = mix_safely(context, values)
    name = f"copilot_{name}" if context.is_sqlite and name in ("greatest", "least") else name
    return Sql(f"{name}({', '.join(map(str, values))})", kind, is_safe=is_safe)


def _round(context: Context, given: Sql, places: Sql | None = None) -> Sql:
    value, digits = as_number(context, given), places or constant(context, 0)
    is_known = isinstance(digits.value, int) and digits.value <= MAX_PLACES
    kind = Type("decimal", max(digits.value, 0) if is_known else 0, is_known)
    if context.is_sqlite:
        if value.kind == "decimal":  # halves go away from zero, which as floats they may not
            return Sql(f"copilot_round({value}, {digits})", kind, is_safe=True)
        return Sql(f"round({value}, {digits})", FLOAT, is_safe=True)
    is_safe = is_known and _is_stored_decimal(given)
    if places is None:
        return Sql(f"round({value})", kind if value.kind == "decimal" else FLOAT, is_safe=is_safe)
    # PostgreSQL has no way to round a float to places.
    text = f"round(CAST({value} AS numeric), {_argument(context, 'i', places)})"
    return Sql(text, kind, is_safe=is_safe)


def _is_stored_decimal(value: Sql) -> bool:
    return value.is_stored and value.kind == "decimal"


def _of_number(name: str, context: Context, *arguments: Sql) -> Sql:
    """A function whose type follows that of its arguments."""
    values = [as_number(context, argument) for argument in arguments]
    kind = types.common_type(value.type for value in values)
    if name in ("floor", "ceil", "ceiling", "trunc", "sign") and len(values) == 1:
        is_kept = kind.kind == "decimal" or (context.is_sqlite and kind.kind != "float")
        kind = Type(kind.kind if is_kept else "float", 0, is_kept, is_whole=True)
    elif name != "abs":
        kind = types.DECIMAL if kind.kind == "decimal" and not context.is_sqlite else FLOAT
    # On SQLite a whole decimal is an integer, and the least of those has no absolute value.
    never_fail = ("floor", "ceil", "ceiling", *(() if context.is_sqlite else ("abs",)))
    is_safe = name in never_fail and _is_stored_decimal(arguments[0])
    return Sql(f"{name}({', '.join(map(str, values))})", kind, is_safe=is_safe)


def _mod(context: Context, left: Sql, right: Sql) -> Sql:
    if context.is_sqlite and "decimal" not in (left.kind, right.kind):
        return _of_number("mod", context, left, right)
    return arithmetic(context, "%", left, right)


def _concat(context: Context, *parts: Sql) -> Sql:
    if context.is_sqlite:
        texts = [Sql(f"coalesce({as_text(context, part)}, '')", TEXT) for part in parts]
        return concatenate(context, [constant(context, ""), *texts])
    context.texts += len(parts)
    return bounded(context, Sql(f"concat({', '.join(map(str, parts))})", TEXT))


def _concat_ws(context: Context, *parts: Sql) -> Sql:
    context.texts += len(parts)
    texts = [cast(context, part, TEXT) if context.is_sqlite else part for part in parts]
    name = context.pick("copilot_concat_ws", "concat_ws")
    return bounded(context, Sql(f"{name}({', '.join(map(str, texts))})", TEXT))


def _json_extract(context: Context, document: Sql, path: Sql) -> Sql:
    if context.is_sqlite:
        return Sql(f"json_extract({document}, {path})", types.UNKNOWN)
    if not isinstance(path.value, str):
        raise errors.invalid("The path must be constant text, such as '$.size'.")
    steps = path.value.removeprefix("$").replace("[", ".").replace("]", "").split(".")
    keys = ", ".join(context.mark(step.strip('"')) for step in steps if step)
    return Sql(f"({cast(context, document, JSON)} #>> CAST(ARRAY[{keys}] AS text[]))", TEXT)


def _date_part(context: Context, part: Sql, value: Sql) -> Sql:
    if not isinstance(part.value, str):
        raise errors.invalid("The unit must be constant text, such as 'month'.")
    return dates.extract(context, part.value, value, as_float=True)


def _part(part: str, context: Context, moment: Sql) -> Sql:
    value = dates.extract(context, part, moment)
    return Sql(f"CAST({value} AS integer)", INTEGER, is_safe=value.is_safe)


def _days_between(context: Context, *moments: Sql) -> Sql:
    later, earlier = (cast(context, as_moment(context, moment), DATE) for moment in moments)
    return replace(dates.difference(context, later, earlier), is_safe=False)


def _random(context: Context) -> Sql:
    kind = INTEGER if context.is_sqlite else FLOAT
    return Sql("random()", kind, is_safe=True, lineage=Lineage(frozenset([ANYTHING])))


def _each(names: str, least: int, most: int, build: Callable[..., Sql]) -> dict[str, Function]:
    return {name: Function(least, most, partial(build, name)) for name in names.split()}


_OURS = "copilot_{name}({all})"
_postgresql = partial(_native, sqlite="")

FUNCTIONS = {
    # Choosing
    "coalesce": Function(1, MANY, partial(_choice, "coalesce"), shows=True),
    "ifnull": Function(2, 2, partial(_choice, "coalesce"), shows=True),
    "nullif": Function(2, 2, partial(_choice, "nullif")),
    **_each("greatest least", 1, MANY, _choice),
    **{name: Function(2, MANY, partial(_choice, name), "sqlite") for name in ("min", "max")},
    **_postgresql("num_nulls num_nonnulls", "X" + "x" * MANY, INTEGER),
    # Numbers
    "round": Function(1, 2, _round),
    "mod": Function(2, 2, _mod),
    "random": Function(0, 0, _random),
    **_each("abs floor ceil ceiling sign sqrt exp ln log10", 1, 1, _of_number),
    **_each("log trunc", 1, 2, _of_number),
    **_each("power pow", 2, 2, _of_number),
    **_native("sin cos tan asin acos atan radians degrees", "N", FLOAT),
    **_native("atan2", "NN", FLOAT),
    **_native("pi", "", FLOAT),
    **_native("log2", "N", FLOAT, postgresql=""),
    **_postgresql("cbrt", "N", FLOAT),
    **_postgresql("div to_number", "XX", types.DECIMAL),
    **_postgresql("width_bucket", "NXxi", INTEGER),
    **_postgresql("gcd lcm", "XX", types.UNKNOWN),
    # Text
    **_native("lower upper", "T", TEXT, is_safe=True),
    **_native("ltrim rtrim", "Tt", TEXT, is_safe=True),
    **_native(
        "trim btrim", "Tt", TEXT, sqlite="trim({all})", postgresql="btrim({all})", is_safe=True
    ),
    **_native(
        "length char_length character_length", "T", INTEGER, sqlite="length({0})", is_safe=True
    ),
    **_native(
        "instr strpos",
        "TT",
        INTEGER,
        sqlite="instr({all})",
        postgresql="strpos({all})",
        is_safe=True,
    ),
    **_native("starts_with", "TT", BOOLEAN, sqlite="(instr({all}) = 1)", is_safe=True),
    **_native("substr", "TIi", TEXT, is_safe=True),
    **_native("substring", "TIi", TEXT, sqlite="substr({all})", is_safe=True),
    **_native("reverse md5", "T", TEXT),
    **_native("initcap", "T", TEXT, sqlite=_OURS),
    **_native("left right", "TI", TEXT, sqlite=_OURS, is_safe=True),
    **_native("split_part", "TTI", TEXT, sqlite=_OURS, is_safe=True),
    **_native("lpad rpad", "TLt", TEXT, sqlite=_OURS),
    **_native("replace", "TTS", TEXT, grows=True),
    **_native("printf format", "X" + "x" * MANY, TEXT, postgresql=""),
    **_native("typeof hex", "X", TEXT, postgresql=""),
    "concat": Function(1, MANY, _concat, shows=True),
    "concat_ws": Function(2, MANY, _concat_ws, shows=True),
    **_postgresql("translate", "TTT", TEXT),
    **_postgresql("chr", "I", TEXT),
    **_postgresql("ascii octet_length", "T", INTEGER),
    # Regular expressions. On SQLite they would run in Python, where no time limit can stop them.
    **_postgresql("regexp_like", "TTx", BOOLEAN),
    **_postgresql("regexp_count regexp_instr", "TTiiixi", INTEGER),
    **_postgresql("regexp_substr", "TTiixi", TEXT),
    **_postgresql("regexp_replace", "TTSiix", TEXT, grows=True),
    **_postgresql("regexp_match regexp_split_to_array", "TSx", ARRAY),
    # Dates
    "now": Function(0, 0, lambda c: constant(c, c.now)),
    **dict.fromkeys(["today", "curdate"], Function(0, 0, lambda c: constant(c, c.now.date()))),
    **_each("date time datetime julianday", 0, 9, dates.sqlite_function),
    "unixepoch": Function(0, 9, formats.unixepoch),
    "strftime": Function(1, 9, formats.strftime),
    "to_char": Function(2, 2, formats.to_char),
    "date_trunc": Function(2, 3, dates.truncate),
    "date_part": Function(2, 2, _date_part),
    "datediff": Function(2, 2, _days_between),
    **_each("year quarter month day hour minute", 1, 1, _part),
    **_native("make_date", "III", DATE, sqlite="date(printf('%04d-%02d-%02d', {all}))"),
    **_postgresql("to_date", "TT", DATE),
    **_postgresql("to_timestamp timezone date_bin", "Xxx", types.DATETIME),
    **_postgresql("make_timestamp make_timestamptz", "IIIIIXx", types.DATETIME),
    **_postgresql("make_time", "IIX", types.TIME),
    **_postgresql("make_interval", "xxxxxxx", types.DURATION),
    **_postgresql("age justify_days justify_hours justify_interval", "Xx", types.DURATION),
    # Arrays
    **_postgresql(
        "cardinality array_length array_lower array_upper array_position", "Xxx", INTEGER
    ),
    **_postgresql("string_to_array array_remove array_positions", "XXx", ARRAY),
    **_postgresql("array_append array_prepend array_cat", "XX", ARRAY, grows=True),
    **_postgresql("array_to_string", "XSs", TEXT, grows=True),
    # JSON
    "json_extract": Function(2, 2, _json_extract),
    **_native(
        "json_array_length jsonb_array_length",
        "Xx",
        INTEGER,
        sqlite="json_array_length({all})",
        postgresql="jsonb_array_length(CAST({0} AS jsonb))",
    ),
    **_native("json_type", "Xx", TEXT, postgresql=""),
    **_postgresql("jsonb_typeof json_typeof jsonb_extract_path_text", "X" + "x" * MANY, TEXT),
    **_postgresql("jsonb_extract_path", "X" + "x" * MANY, JSON),
    **_postgresql("to_json to_jsonb", "X", JSON, grows=True),
    **_postgresql("json_build_object jsonb_build_object", "x" * MANY, JSON, grows=True),
    **_postgresql("json_build_array jsonb_build_array", "x" * MANY, JSON, grows=True),
}
