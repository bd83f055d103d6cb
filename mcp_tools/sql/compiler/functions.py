"""Every function that a query may call on single values. There are no others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from mcp_tools.sql import errors, hints, types
from mcp_tools.sql.compiler import dates, formats
from mcp_tools.sql.compiler.casts import (
    MAX_PLACES,
    alike,
    as_moment,
    as_number,
    as_text,
    capped,
    cast,
    rounded,
)
from mcp_tools.sql.compiler.constants import adapt, constant
from mcp_tools.sql.compiler.context import Context, Sql
from mcp_tools.sql.compiler.operators import arithmetic, concatenate
from mcp_tools.sql.types import DATE, FLOAT, INTEGER, TEXT, Type

MAX_REPLACEMENT_CHARS = 100
MANY = 100
_OF_ONE_FLOAT = "sqrt exp ln sin cos tan asin acos atan radians degrees"


@dataclass(frozen=True)
class Function:
    least: int  # arguments
    most: int
    build: Callable[..., Sql]  # from the context and the arguments


def _plain(signature: str, returns: Type, sqlite: str, postgresql: str = "") -> Function:
    """A call of the database's own function.

    The signature has a letter for each argument, which is a capital if it is required: `t` for
    text, `i` for an integer, `f` for a float. In the SQL, `{all}` stands for all arguments.
    """

    def build(context: Context, *arguments: Sql) -> Sql:
        texts = []
        for letter, argument in zip(signature.lower(), arguments, strict=False):
            text = cast(context, argument, {"t": TEXT, "i": INTEGER, "f": FLOAT}[letter]).text
            texts.append(context.pick(text, f"CAST({text} AS integer)") if letter == "i" else text)
        template = context.pick(sqlite, postgresql or sqlite)
        return Sql(template.format(*texts, all=", ".join(texts)), returns)

    return Function(sum(map(str.isupper, signature)), len(signature), build)


def _word(sql: Sql) -> str:
    if not isinstance(sql.value, str):
        raise errors.invalid("A unit, a format or a path must be constant text, such as 'month'.")
    return sql.value


def _choice(sqlite: str, postgresql: str, context: Context, *arguments: Sql) -> Sql:
    values, kind = alike(context, arguments)
    if len(values) == 1:
        return values[0]
    return Sql(f"{context.pick(sqlite, postgresql)}({', '.join(map(str, values))})", kind)


def _coalesce(context: Context, *arguments: Sql) -> Sql:
    return _choice("coalesce", "coalesce", context, *arguments)


def _if(context: Context, condition: Sql, *branches: Sql) -> Sql:
    (then, otherwise), kind = alike(context, branches)
    return Sql(f"CASE WHEN {condition} THEN {then} ELSE {otherwise} END", kind)


def _round(context: Context, value: Sql, places: Sql | None = None) -> Sql:
    value, places = as_number(context, value), as_number(context, places or constant(context, 0))
    kind = value.type
    if kind.kind == "decimal":
        is_known = isinstance(places.value, int) and places.value <= MAX_PLACES
        kind = Type("decimal", max(places.value, 0) if is_known else 0, is_known)
    result = rounded(context, value, places, kind)
    if kind.kind == "integer":
        return Sql(f"CAST({result} AS bigint)", INTEGER)
    return result


def _whole(name: str, context: Context, value: Sql) -> Sql:
    return Sql(f"CAST({name}({as_number(context, value)}) AS bigint)", INTEGER)


def _abs(context: Context, value: Sql) -> Sql:
    value = as_number(context, value)
    return Sql(f"abs({value})", value.type)


def _replace(context: Context, *arguments: Sql) -> Sql:
    text, old, new = (as_text(context, argument) for argument in arguments)
    # PostgreSQL builds the whole result before its length can be checked.
    short = capped(context, new.text, MAX_REPLACEMENT_CHARS)
    return Sql(capped(context, f"replace({text}, {old}, {short})"), TEXT)


def _pad(name: str, context: Context, text: Sql, length: Sql, fill: Sql | None = None) -> Sql:
    length = adapt(context, length, INTEGER)
    if not (isinstance(length.value, int) and 0 <= length.value <= MAX_REPLACEMENT_CHARS):
        raise errors.invalid(f"{name} takes a constant length up to {MAX_REPLACEMENT_CHARS}.")
    arguments = (
        f"{as_text(context, text)}, {length}, {as_text(context, fill or constant(context, ' '))}"
    )
    return Sql(f"{context.pick('copilot_', '')}{name}({arguments})", TEXT)


def _concat(context: Context, *parts: Sql) -> Sql:
    texts = [Sql(f"coalesce({as_text(context, part)}, '')", TEXT) for part in parts]
    return concatenate(context, texts)


def _concat_ws(context: Context, *parts: Sql) -> Sql:
    texts = ", ".join(as_text(context, part).text for part in parts)
    return Sql(capped(context, f"{context.pick('copilot_', '')}concat_ws({texts})"), TEXT)


def _printf(context: Context, *arguments: Sql) -> Sql:
    if not context.is_sqlite:
        raise errors.not_allowed("printf", "Use round, lpad or ||.")
    return Sql(f"printf({', '.join(map(str, arguments))})", TEXT)


def _log(context: Context, *arguments: Sql) -> Sql:
    *base, value = (cast(context, argument, FLOAT) for argument in arguments)
    if base:
        return Sql(f"(ln({value}) / ln({base[0]}))", FLOAT)
    return Sql(context.pick(f"copilot_log10({value})", f"log({value})"), FLOAT)


def json_path(context: Context, document: Sql, keys: list[str | int], *, unquoted: bool) -> Sql:
    document = cast(context, document, types.JSON)
    if context.is_sqlite:
        path = "".join(f"[{key}]" if isinstance(key, int) else f'."{key}"' for key in keys)
        text = f"({document} -> {context.mark('$' + path)})"
        text = f"copilot_unquote({text})" if unquoted else text
    else:
        steps = ", ".join(context.mark(str(key)) for key in keys)
        text = (
            f"(to_jsonb({document}) {'#>>' if unquoted else '#>'} CAST(ARRAY[{steps}] AS text[]))"
        )
    return Sql(text, TEXT if unquoted else types.JSON)


def _json_extract(context: Context, document: Sql, path: Sql) -> Sql:
    steps = _word(path).removeprefix("$").replace("[", ".[").split(".")
    keys = [
        int(step[1:-1]) if step[0] == "[" and step[1:-1].isdecimal() else step.strip('"')
        for step in steps
        if step
    ]
    return json_path(context, document, keys, unquoted=True)


def _to_char(context: Context, moment: Sql, layout: Sql) -> Sql:
    if moment.kind in types.NUMBERS:
        raise errors.not_allowed("to_char of a number", hints.instead_of("format"))
    return formats.to_char(context, _word(layout), as_moment(context, moment))


def _part(part: str) -> Function:
    return Function(1, 1, lambda c, moment: dates.extract(c, part, moment))


def _days_between(context: Context, *moments: Sql) -> Sql:
    later, earlier = (cast(context, moment, DATE) for moment in moments)
    return dates.difference(context, later, earlier)


_BY_NAMES = {
    # Choosing
    "coalesce ifnull": Function(1, MANY, _coalesce),
    "nullif": Function(2, 2, partial(_choice, "nullif", "nullif")),
    "greatest": Function(1, MANY, partial(_choice, "copilot_greatest", "greatest")),
    "least": Function(1, MANY, partial(_choice, "copilot_least", "least")),
    "iif if": Function(3, 3, _if),
    # Numbers
    "round": Function(1, 2, _round),
    "abs": Function(1, 1, _abs),
    "floor": Function(1, 1, partial(_whole, "floor")),
    "ceil ceiling": Function(1, 1, partial(_whole, "ceiling")),
    "sign": Function(1, 1, partial(_whole, "sign")),
    "trunc": Function(1, 1, lambda c, value: cast(c, as_number(c, value), INTEGER)),
    "mod": Function(2, 2, lambda c, left, right: arithmetic(c, "%", left, right)),
    "power pow": _plain("FF", FLOAT, "power({all})"),
    "log": Function(1, 2, _log),
    "log10": Function(1, 1, _log),
    "pi": _plain("", FLOAT, "pi()"),
    "atan2": _plain("FF", FLOAT, "atan2({all})"),
    **{name: _plain("F", FLOAT, name + "({0})") for name in _OF_ONE_FLOAT.split()},
    "random": _plain("", FLOAT, "rand()", "random()"),
    # Text
    "lower": _plain("T", TEXT, "copilot_lower({0})", "lower({0})"),
    "upper": _plain("T", TEXT, "copilot_upper({0})", "upper({0})"),
    "initcap": _plain("T", TEXT, "copilot_initcap({0})", "initcap({0})"),
    "length char_length character_length": _plain("T", INTEGER, "length({0})"),
    "substr substring": _plain("TIi", TEXT, "substr({all})"),
    "left": _plain("TI", TEXT, "copilot_left({all})", "left({all})"),
    "right": _plain("TI", TEXT, "copilot_right({all})", "right({all})"),
    "trim btrim": _plain("Tt", TEXT, "trim({all})", "btrim({all})"),
    "ltrim": _plain("Tt", TEXT, "ltrim({all})"),
    "rtrim": _plain("Tt", TEXT, "rtrim({all})"),
    "instr strpos": _plain("TT", INTEGER, "instr({all})", "strpos({all})"),
    "starts_with": _plain("TT", types.BOOLEAN, "(instr({all}) = 1)", "starts_with({all})"),
    "split_part": _plain("TTI", TEXT, "copilot_split_part({all})", "split_part({all})"),
    "reverse": _plain("T", TEXT, "reverse({0})"),
    "replace": Function(3, 3, _replace),
    "lpad": Function(2, 3, partial(_pad, "lpad")),
    "rpad": Function(2, 3, partial(_pad, "rpad")),
    "concat": Function(1, MANY, _concat),
    "concat_ws": Function(2, MANY, _concat_ws),
    "printf": Function(1, MANY, _printf),
    # Dates
    "now": Function(0, 0, lambda c: constant(c, c.now)),
    "today curdate": Function(0, 0, lambda c: constant(c, c.now.date())),
    "date": Function(0, 9, lambda c, *a: cast(c, dates.modified(c, a), DATE)),
    "datetime": Function(0, 9, lambda c, *a: dates.to_second(c, dates.modified(c, a))),
    "time": Function(
        0, 9, lambda c, *a: cast(c, dates.to_second(c, dates.modified(c, a)), types.TIME)
    ),
    "julianday": Function(0, 9, lambda c, *a: dates.julian_day(c, dates.modified(c, a))),
    "unixepoch": Function(0, 9, lambda c, *a: formats.strftime(c, "%s", dates.modified(c, a))),
    "strftime": Function(
        1, 9, lambda c, f, *a: formats.strftime(c, _word(f), dates.modified(c, a))
    ),
    "to_char": Function(2, 2, _to_char),
    "date_trunc": Function(2, 2, lambda c, unit, m: dates.truncate(c, _word(unit), m)),
    "date_part": Function(2, 2, lambda c, part, m: dates.extract(c, _word(part), m)),
    "datediff": Function(2, 2, _days_between),
    "make_date": _plain("III", DATE, "date(printf('%04d-%02d-%02d', {all}))", "make_date({all})"),
    **{part: _part(part) for part in ("year", "quarter", "month", "day", "hour", "minute")},
    # JSON
    "json_extract": Function(2, 2, _json_extract),
    "json_array_length jsonb_array_length": _plain(
        "T", INTEGER, "json_array_length({0})", "jsonb_array_length(CAST({0} AS jsonb))"
    ),
}
FUNCTIONS = {name: function for names, function in _BY_NAMES.items() for name in names.split()}

# Those that take any date, by their number of arguments. A modifier could make a date overflow.
_FOR_ANY_DATE = {
    1: ("date", "year", "quarter", "month", "day", "hour", "minute"),
    2: ("date_part", "date_trunc", "strftime", "to_char"),
}


def cannot_fail(name: str, arguments: list[Sql]) -> bool:
    """Whether this call raises no error on any row, so that it needs no fence."""
    varying = {argument.kind for argument in arguments if not argument.is_constant}
    return name in _FOR_ANY_DATE.get(len(arguments), ()) and varying <= set(types.MOMENTS)
