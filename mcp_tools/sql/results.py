"""Fetched rows as a result: within the limits, and with a type for each column."""

import json
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from decimal import ROUND_HALF_UP, Decimal
from decimal import Context as Precision
from typing import Any

from django.db.models import Value

from mcp_tools.sql import errors
from mcp_tools.sql.compiler.values import Output, Relation
from mcp_tools.tools.base import Call
from mcp_tools.tools.sizes import ResultSize
from mcp_tools.tools.spool import shaped

Typed = tuple[str, list[Any]]  # a column's type and its values
MAX_JSON_DEPTH = 100
_WIDE = Precision(prec=200_000, rounding=ROUND_HALF_UP)


def result_of(
    call: Call,
    relation: Relation,
    fetched: Generator[Sequence[Any]],
    typed: Callable[[int, Sequence[Any]], Typed],
) -> dict[str, Any]:
    """`typed` gets the number of a column and its values."""
    names = [output.label for output in relation.outputs]
    size, truncated = ResultSize(call), False

    def within_limits() -> Iterator[Sequence[Any]]:
        nonlocal truncated
        for count, row in enumerate(fetched):
            if truncated := count == call.max_rows:
                fetched.close()
                return
            size.add_row(zip(names, row, strict=True))
            yield row

    def table(rows: list[Sequence[Any]]) -> dict[str, Any]:
        columns = [typed(index, [row[index] for row in rows]) for index in range(len(names))]
        return {
            "columns": names,
            "types": [kind for kind, _values in columns],
            "rows": list(map(list, zip(*(values for _kind, values in columns), strict=True))),
        }

    with closing(fetched):
        return shaped(call.spool, within_limits(), table) | {"truncated": truncated}


def lenient(convert: Callable[[Any], Any], values: Sequence[Any]) -> list[Any]:
    """A value that is not of its column's type stays as it is. SQLite lets a column hold any."""

    def attempt(value: Any) -> Any:
        try:
            return None if value is None else convert(value)
        except (ArithmeticError, AttributeError, TypeError, ValueError):
            return value

    return list(map(attempt, values))


def from_json(text: str, fraction: Callable[[str], Any] = float) -> Any:
    """The databases hold some JSON that Python can neither read nor write again."""
    try:
        value = json.loads(text, parse_float=fraction)
        if "\\ud" in text.lower():
            json.dumps(value, ensure_ascii=False, default=str).encode()
        if _is_shallow(value):
            return value
    except json.JSONDecodeError:
        raise
    except (RecursionError, ValueError):
        pass
    raise errors.failed("a value has too many digits or levels, or is not valid Unicode.")


def _is_shallow(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        nested = [each for each in level if isinstance(each, list | dict)]
        level = [part for n in nested for part in (n.values() if isinstance(n, dict) else n)]
        if not level:
            return True
    return False


def as_converted(output: Output, values: Sequence[Any], connection: Any) -> Typed | None:
    """What the ORM makes of these stored values, if their field has a converter of its own."""
    if not (output.opaque and output.opaque.column.is_converted):
        return None
    column, converted = output.opaque.column, list(values)
    field = Value(None, column.value_field)
    for convert in connection.ops.get_db_converters(field) + field.get_db_converters(connection):
        converted = [convert(value, field, connection) for value in converted]
    return column.type, converted


def with_places(number: Decimal, least: int, most: int | None = None) -> Decimal:
    """Rounded to the most places, and with no zeros at its end beyond the least."""
    number = (number if most is None else _quantized(number, most)).normalize(_WIDE)
    number = _quantized(number, max(-int(number.as_tuple().exponent), least))
    return number or abs(number)  # no -0.00


def _quantized(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal((0, (1,), -places)), context=_WIDE)
