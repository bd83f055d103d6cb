"""The texts that a column holds, so that a model need not guess at their spelling.

They come from the caller's own rows, in an order that owes nothing to any other row.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from difflib import get_close_matches
from threading import Timer
from typing import Any, NamedTuple

from django.db import connections, models, transaction
from django.db.models import Case, Q, QuerySet, When
from django.db.models.functions import Left, Length
from django.utils.translation import gettext as _

from mcp_tools.encoding import dumps, is_storable
from mcp_tools.runtime.time_limit import TimeLimit
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table
from mcp_tools.words import words_of

logger = logging.getLogger("mcp_tools")

FEW = 20
MAX_VALUE_CHARS = 80
SAMPLE_ROWS = 1000  # from each end of a table
SAMPLE_MS = 1000
MAX_CONSTANTS = 20
MAX_CANDIDATES = 1000
MAX_SUGGESTED = 3
# By whether a LIKE pattern is open at its start and at its end.
_LOOKUPS = {
    (False, False): "exact",
    (False, True): "startswith",
    (True, False): "endswith",
    (True, True): "contains",
}


class Compared(NamedTuple):
    """A query's comparison of a column with a constant."""

    table: Table
    column: Column
    text: str
    is_pattern: bool = False  # of LIKE


class Sample(NamedTuple):
    values: dict[Column, list[str]]  # of each column that has few
    is_whole: bool  # whether every row was read


def few_values(table: Table) -> Sample:
    """Reads only the oldest and the newest rows, so that a table's size does not matter."""
    columns = [
        column
        for column in table.columns.values()
        # An address is never a category, and need not go to a provider unasked.
        if _holds_text(column) and not isinstance(column.field, models.EmailField | models.URLField)
    ]
    rows: list[tuple[Any, ...]] = []
    if columns:
        with _optional(table), _briefly():
            cells = [Left(column.expression, MAX_VALUE_CHARS + 1) for column in columns]
            ordered = table.rows().order_by(*table.neutral_order).values_list(*cells)
            rows += ordered[:SAMPLE_ROWS]
            if len(rows) == SAMPLE_ROWS:
                rows += ordered.reverse()[:SAMPLE_ROWS]
    found = {
        column: sorted(set(cells) - {None})
        for column, cells in zip(columns, zip(*rows, strict=True), strict=False)
    }
    few = {
        column: values
        for column, values in found.items()
        if any(values) and len(values) <= FEW and max(map(len, values)) <= MAX_VALUE_CHARS
    }
    return Sample(few, is_whole=len(rows) < SAMPLE_ROWS)


def near_miss_notes(compared: Iterable[tuple[Any, ...]]) -> list[str]:
    """A sentence for each constant that matches no value of its column, but nearly matches one.

    A constant that matches costs one query, which stops at the first row that it finds.
    """
    checked = [each for each in (Compared(*each) for each in compared) if _can_check(each)]
    notes = []
    for each in list(dict.fromkeys(checked))[:MAX_CONSTANTS]:
        with _optional(each.table):
            if near := _near_values(each):
                message = _(
                    "%(constant)s matches no value of %(column)s, so the result may not be what "
                    "was meant. The stored values include %(values)s."
                )
                column = f"{each.table.model._meta.model_name}.{each.column.name}"
                values = ", ".join(map(dumps, near[:MAX_SUGGESTED]))
                notes.append(
                    message % {"constant": dumps(each.text), "column": column, "values": values}
                )
    return notes


def _holds_text(column: Column) -> bool:
    is_text = isinstance(column.field, models.CharField | models.TextField)
    return is_text and column.is_plain and not column.is_converted


def _can_check(compared: Compared) -> bool:
    text = compared.text
    if not (_holds_text(compared.column) and isinstance(text, str) and is_storable(text)):
        return False
    has_inner_wildcard = compared.is_pattern and bool(set(text.strip("%")) & set("%_\\"))
    return bool(_folded(text)) and len(text) <= MAX_VALUE_CHARS and not has_inner_wildcard


def _near_values(compared: Compared) -> list[str]:
    table, column, text, is_pattern = compared
    lookup = "exact"
    if is_pattern:
        lookup, text = _LOOKUPS[text.startswith("%"), text.endswith("%")], text.strip("%")
    rows = table.rows([column])
    if is_pattern and lookup == "exact" and connections[rows.db].vendor == "sqlite":
        lookup = "iexact"  # as SQLite's LIKE is
    if rows.filter(**{f"{column.alias}__{lookup}": text}).exists():
        return []
    is_partial, wanted = not lookup.endswith("exact"), _folded(text)
    candidates = _candidates(rows, column, text, is_partial)
    if is_partial:
        test = getattr(str, "__contains__" if lookup == "contains" else lookup)
        return [value for value in candidates if test(_folded(value), wanted)]
    labels = {stored: _folded(str(label)) for stored, label in column.choices}
    same = [value for value in candidates if wanted in (_folded(value), labels.get(value))]
    # A choice that no row has is no misspelling of another.
    return same if same or text in labels else _misspelt(wanted, candidates)


def _candidates(rows: QuerySet[Any], column: Column, text: str, is_partial: bool) -> list[str]:
    """All of the column's short values if they are not many, or else those most like the text."""
    name = column.alias
    rows = rows.alias(mcp_length=Length(name)).filter(mcp_length__lte=MAX_VALUE_CHARS)
    values = list(rows.values_list(column.expression).distinct()[: MAX_CANDIDATES + 1])
    if len(values) > MAX_CANDIDATES:
        # One wrong letter leaves one half of the text as it is.
        text, contains = text.strip(), f"{name}__icontains"
        half = len(text) // 2
        alike = rows.filter(Q((contains, text[:half])) | Q((contains, text[half:])))
        if not is_partial:
            alike = alike.filter(mcp_length__range=(len(text) - 3, len(text) + 3))
        whole_first = Case(When(Q((contains, text)), then=0), default=1)
        values = list(
            alike.order_by(whole_first, name).values_list(column.expression)[:MAX_CANDIDATES]
        )
    return sorted({value for (value,) in values})


def _misspelt(wanted: str, values: list[str]) -> list[str]:
    """Another number is another thing, and another beginning is often the opposite: "unpaid"."""

    def outline(folded: str) -> list[str]:
        return [folded[:1], *filter(str.isdigit, folded)]

    spellings = {_folded(v): v for v in values if outline(_folded(v)) == outline(wanted)}
    return [spellings[each] for each in get_close_matches(wanted, spellings, cutoff=0.8)]


def _folded(text: str) -> str:
    return "".join(words_of(text))


@contextmanager
def _optional(table: Table) -> Iterator[None]:
    """The values are only an aid, so a table that cannot be read does not fail the call."""
    # Outside a transaction `atomic` is not needed, and on SQLite it could take the write lock.
    is_in_transaction = connections[table.database].in_atomic_block
    try:
        with transaction.atomic(table.database) if is_in_transaction else nullcontext():
            yield
    except Exception:  # The scope is the host's code.
        logger.warning("The values of %s could not be read.", table.db_name, exc_info=True)


@contextmanager
def _briefly() -> Iterator[None]:
    """Even the first rows of a view can take long, and must not use up the whole call's time."""
    limit = TimeLimit(SAMPLE_MS)
    timer = Timer(limit.remaining, limit.expire)
    timer.start()
    try:
        with limit.enforced():
            yield
    finally:
        timer.cancel()
