"""A fixed date under a wording such as "last month" would be wrong a month later."""

import re
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils import dates, translation
from sqlglot import exp

from copilot.blocks.spec import Source
from mcp_tools.sql.parsing import parse
from mcp_tools.words import words_of

_DATE = re.compile(r"(\d{4})[-/](?:0?[1-9]|1[0-2])(?:[-/]\d\d?(?:[T ][\d:.+Z-]+)?)?[-%]*")
_YEAR = re.compile(r"(19|20)\d\d[-%]*")
# A year is written in full, or short as in 31/12/26 and FY26.
_NAMED_YEAR = re.compile(r"(?<!\d)\d\d(\d\d)(?!\d)|(?<=[^\s\d])(\d\d)(?!\d)")
# How SQL takes a part out of a date.
_PARTS = {
    "year": r"(?i:\byear\b|YYYY)|%Y",
    "month": r"(?i:\bmonth\b|'MM')|'%m'",
    "quarter": r"(?i:\bquarter\b)",
}


def unnamed_date(question: str, source: Source) -> str | None:
    """The first fixed date in the query whose year, or bare month or quarter, the wording lacks."""
    named = {int(full or short) for full, short in _NAMED_YEAR.findall(question)}
    constants = list(_constants(source.args))
    if source.sql:
        dialect = "sqlite" if connection.vendor == "sqlite" else "postgresql"
        constants += _constants_in_sql(parse(source.sql, dialect))
    for text, part in constants:
        is_bare = part in ("month", "quarter") and re.fullmatch(r"0?[1-9]|1[0-2]", text)
        if is_bare and not _names(question, part, int(text)):
            return str(dates.MONTHS[int(text)]) if part == "month" else f"Q{int(text)}"
        if not (_DATE.fullmatch(text) or (part == "year" and _YEAR.fullmatch(text))):
            continue
        year = int(text[:4])
        # The range of a year may end before the first day of the next.
        years = {year, year - 1} if text[4:10] == "-01-01" else {year}
        if named.isdisjoint(each % 100 for each in years):
            return text
    return None


def _names(question: str, part: str, number: int) -> bool:
    """By its number, or a month by its name in the user's language, the site's or English."""
    if number in map(int, re.findall(r"(?<!\d)\d\d?(?!\d)", question)):
        return True
    names: set[str] = set()
    for language in (translation.get_language(), settings.LANGUAGE_CODE, None):
        with translation.override(language):
            names.update(words_of(f"{dates.MONTHS[number]} {dates.MONTHS_3[number]}"))
    return part == "month" and not names.isdisjoint(words_of(question))


def _constants(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each constant, and the part of a date that it is compared with, if any."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _constants(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _constants(item, key)
    else:
        lookups = key.replace("iso_year", "year").split("__")
        # Without a field before it, `month` is a field's own name.
        parts = (part for part in _PARTS if part in lookups[part != "year" :])
        yield str(value), next(parts, "")


def _constants_in_sql(tree: exp.Expr) -> Iterator[tuple[str, str]]:
    """Four digits in quotes are a year too, as in `substr(due, 1, 4) = '2026'`."""
    for literal in tree.find_all(exp.Literal):
        around = literal.find_ancestor(exp.Predicate)
        parts = [part for part, sign in _PARTS.items() if around and re.search(sign, around.sql())]
        if literal.is_string or "year" in parts:
            yield literal.name, "year"
        if around and literal.parent is around and around.find(exp.Func):
            yield from ((literal.name, part) for part in parts if part != "year")
