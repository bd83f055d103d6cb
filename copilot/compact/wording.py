"""How a result is shown and told. The server words it, since a small model misquotes figures."""

import re
from decimal import Decimal
from typing import Any

from django.utils.formats import number_format
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from copilot.compact.catalog import Catalog
from copilot.compact.queries import Query
from copilot.compact.steps import StepResult
from mcp_tools.tables.overview import by_relevance

MAX_BARS = 20
MAX_VALUES_TOLD = 4
MAX_TOPICS = 8


def block_for(query: Query, outcome: StepResult) -> str:
    count = outcome.row_count or 0
    if count == 1 and all(query.figures):
        return "show_kpis"
    if count > 1 and query.figures == [False, True]:
        if query.is_over_time:
            return "show_line_chart"
        if count <= MAX_BARS and query.is_summary:
            return "show_bar_chart"
    return "show_table"


def answer_text(query: Query, outcome: StepResult) -> str:
    count, formats = outcome.row_count, outcome.result.get("formats", {})
    if outcome.is_empty:
        text = _("I found nothing that matches.")
    elif count is None:
        text = _("Here is what I found.")
    elif outcome.result.get("truncated"):
        text = _("There are more than %(count)s results, and these are the first.")
        text %= {"count": _number(count)}
    elif count == 1 and len(query.figures) <= MAX_VALUES_TOLD:
        cells = zip(outcome.result["columns"], outcome.rows[0], query.figures, strict=False)
        text = " ".join(_told(formats.get(n, {"label": n}), *cell) for n, *cell in cells)
    else:
        text = ngettext("I found %(count)s result.", "I found %(count)s results.", count)
        text %= {"count": _number(count)}
    reading = _("I read your question as: %(reading)s.")
    return f"{text} {reading % {'reading': escape_markdown(query.reading)}}"


def topics(catalog: Catalog) -> str:
    labels = {e.table: e.label for e in catalog.entities.values() if e.table.manifest}
    named = ", ".join(labels[table] for table in by_relevance(labels)[:MAX_TOPICS])
    return _("You can ask me about: %(topics)s.") % {"topics": escape_markdown(named)}


def escape_markdown(text: str) -> str:
    """Escape a record's text, so that it is not read as Markdown."""
    return re.sub(r"[\\`*_\[\]~|]|<(?=\S)", r"\\\g<0>", " ".join(text.split()))


def _told(format: dict[str, Any], value: Any, is_figure: bool) -> str:
    if value is None or value == "":
        text = _("none")
    elif isinstance(value, bool):
        text = _("yes") if value else _("no")
    elif format.get("kind") == "percent":
        text = f"{_number(round(Decimal(str(value)) * 100, 1))}%"
    elif is_figure:
        text = f"{_number(value)} {escape_markdown(format.get('currency', ''))}".strip()
    else:
        text = escape_markdown(Truncator(format.get("choices", {}).get(value, value)).chars(200))
    return f"{escape_markdown(format['label'])}: **{text}**."


def _number(value: Any) -> str:
    try:
        number = Decimal(str(value))
        if abs(number) >= 1 and -int(number.as_tuple().exponent) > 2:
            number = round(number, 2)
    except (ArithmeticError, ValueError):  # SQLite lets a number's column hold text
        return escape_markdown(str(value))
    return number_format(number, force_grouping=True)
