"""Reading the texts that a question may mention, from the caller's own rows."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from threading import Timer

from django.db import DatabaseError

from copilot.compact.catalog import Attribute, Entity
from copilot.compact.words import COMMON, split, stem
from mcp_tools.errors import ToolError
from mcp_tools.internals.queries import any_of
from mcp_tools.runtime.time_limit import TimeLimit

logger = logging.getLogger("copilot")

# A table's first rows are compared loosely. Beyond them, only what the database can search for.
ROWS_READ = 2000
ROWS_SEARCHED = 200
WORDS_SEARCHED = 8
MAX_VALUE_CHARS = 80
TIME_LIMIT_MS = 3000

Stored = dict[Attribute, set[str]]


def stored_values(entities: Iterable[Entity], question: str) -> Stored:
    """The short texts of these tables, as far as time allows. Masked columns are not read."""
    words = [word for word in split(question) if len(word) > 2 and stem(word) not in COMMON]
    stored: Stored = defaultdict(set)
    limit = TimeLimit(TIME_LIMIT_MS)
    timer = Timer(limit.remaining, limit.expire)
    timer.start()
    try:
        with limit.enforced():
            for entity in entities:
                for attribute, value in _read(entity, words[:WORDS_SEARCHED]):
                    if isinstance(value, str) and 0 < len(value) <= MAX_VALUE_CHARS:
                        stored[attribute].add(value)
    except (DatabaseError, ToolError):
        logger.warning("Looking up a question's values was cut short.", exc_info=not limit.is_over)
    finally:
        timer.cancel()
    return stored


def _read(entity: Entity, words: list[str]) -> Iterator[tuple[Attribute, object]]:
    attributes = [a for a in entity.attributes.values() if _is_free_text(a)]
    if not attributes:
        return
    columns = [attribute.column for attribute in attributes]
    table = entity.table.rows(columns).order_by().values_list(*(c.expression for c in columns))
    rows = list(table[:ROWS_READ])
    if len(rows) == ROWS_READ:
        for word in words:
            matches = any_of((f"{c.alias}__icontains", word) for c in columns)
            rows += table.filter(matches)[:ROWS_SEARCHED]
    for row in rows:
        yield from zip(attributes, row, strict=True)


def _is_free_text(attribute: Attribute) -> bool:
    column = attribute.column
    return attribute.is_text and not (
        column.is_masked or column.choices or column.field.is_relation
    )
