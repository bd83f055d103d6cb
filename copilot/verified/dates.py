"""A fixed date under a wording such as "last month" would be wrong a month later."""

import re
from collections.abc import Iterator
from typing import Any

from django.db import connection
from sqlglot import exp

from copilot.blocks.spec import Source
from mcp_tools.sql.parsing import parse

_DATE = re.compile(r"(\d{4})[-/](?:0?[1-9]|1[0-2])(?:[-/]\d\d?(?:[T ][\d:.+Z-]+)?)?[-%]*")
_YEAR = re.compile(r"(19|20)\d\d[-%]*")
# A year is written in full, or short as in 31/12/26 and FY26.
_NAMED_YEAR = re.compile(r"(?<!\d)\d\d(\d\d)(?!\d)|(?<=[^\s\d])(\d\d)(?!\d)")


def unnamed_date(question: str, source: Source) -> str | None:
    """The first fixed date in the query whose year the wording does not have."""
    named = {int(full or short) for full, short in _NAMED_YEAR.findall(question)}
    constants = list(_constants(source.args))
    if source.sql:
        dialect = "sqlite" if connection.vendor == "sqlite" else "postgresql"
        constants += _constants_in_sql(parse(source.sql, dialect))
    for text, is_year in constants:
        if not (_DATE.fullmatch(text) or (is_year and _YEAR.fullmatch(text))):
            continue
        year = int(text[:4])
        # The range of a year may end before the first day of the next.
        years = {year, year - 1} if text[4:10] == "-01-01" else {year}
        if named.isdisjoint(each % 100 for each in years):
            return text
    return None


def _constants(value: Any, key: str = "") -> Iterator[tuple[str, bool]]:
    """Each constant, and whether it is compared with a year."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _constants(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _constants(item, key)
    else:
        yield str(value), not {"year", "iso_year"}.isdisjoint(key.split("__"))


def _constants_in_sql(tree: exp.Expr) -> Iterator[tuple[str, bool]]:
    """Four digits in quotes are a year too, as in `substr(due, 1, 4) = '2026'`."""
    for literal in tree.find_all(exp.Literal):
        around = literal.find_ancestor(exp.Predicate)
        is_about_year = around and re.search(r"(?i)\byear\b|%Y|YYYY", around.sql())
        yield literal.name, bool(literal.is_string or is_about_year)
