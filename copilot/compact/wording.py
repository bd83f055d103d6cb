"""How a result is shown and told. The server words it, since a small model misquotes figures."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

from django.utils.formats import number_format
from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from copilot.compact import cues
from copilot.compact.queries import Query
from copilot.compact.reading import Reading
from copilot.compact.steps import StepResult, ToolRequest

MAX_BARS = 20
MAX_VALUES_TOLD = 4
MAX_TOPICS = 8


def is_empty(outcome: StepResult) -> bool:
    return outcome.row_count == 0 or (
        outcome.row_count == 1 and all(cell is None for cell in outcome.rows[0])
    )


def block_for(
    query: Query, outcome: StepResult, reading: Reading, offered: Collection[str]
) -> ToolRequest | None:
    count = outcome.row_count or 0
    fitting = ["show_table"]
    if count == 1 and all(query.figures):
        fitting.insert(0, "show_kpis")
    elif count > 1 and query.figures == [False, True]:
        if query.is_over_time:
            fitting.insert(0, "show_line_chart")
        elif count <= MAX_BARS and (query.is_grouped or query.is_ranked):
            fitting.insert(0, "show_bar_chart")
        fitting[:0] = [tool for tool, cue in cues.CHARTS.items() if reading.says(cue)]
    tool = next((tool for tool in fitting if tool in offered), None)
    title = Truncator(capfirst(" ".join(reading.question.split()))).chars(100)
    # Shown from its SQL alone, "this month" is still this month in a block that is saved.
    source = {"sql": query.sql} if query.params else {}
    return ToolRequest(tool, {"title": title, **source}) if tool else None


def answer_text(query: Query, outcome: StepResult) -> str:
    count = outcome.row_count
    if is_empty(outcome):
        text = _("I found nothing that matches.")
    elif count is None:
        text = _("Here is what I found.")
    elif outcome.result.get("truncated"):
        text = _("There are more than %(count)s results, and these are the first.")
        text %= {"count": _number(count)}
    elif count == 1 and len(query.figures) <= MAX_VALUES_TOLD:
        cells = zip(outcome.result["columns"], outcome.rows[0], query.figures, strict=True)
        text = " ".join(
            f"{escape_markdown(n)}: **{_cell(cell, figure)}**." for n, cell, figure in cells
        )
    elif query.is_ranked:
        text = ngettext("Here is the first result.", "Here are the first %(count)s.", count)
        text %= {"count": _number(count)}
    else:
        text = ngettext("I found %(count)s result.", "I found %(count)s results.", count)
        text %= {"count": _number(count)}
    return " ".join(filter(None, [text, filters_of(query)]))


def filters_of(query: Query) -> str:
    filters = escape_markdown("; ".join(query.filters))
    return _("Filtered by: %(filters)s.") % {"filters": filters} if filters else ""


def not_found(reading: Reading, subject: str = "") -> str:
    """It says what there is, since the user may only have another word for it."""
    text = _("I can't find that in the data that you have permission to see.")
    if subject:
        text = _("I can't find “%(subject)s” in the data that you have permission to see.")
        text %= {"subject": escape_markdown(subject)}
    entity = next(iter(reading.entities), None)
    if entity is None:
        return f"{text} {topics(reading)}"
    labels = ", ".join(a.label for a in entity.attributes.values() if a is not entity.key)
    known = _("Of %(things)s, I know: %(columns)s.")
    values = {"things": escape_markdown(entity.label), "columns": escape_markdown(labels)}
    return f"{text} {known % values}"


def unused_words_note(unused: Sequence[str]) -> str:
    if not unused:
        return ""
    words = ", ".join(f"“{escape_markdown(word)}”" for word in unused[:MAX_VALUES_TOLD])
    text = _("I can't find %(words)s in your data, so this may not answer your question.")
    return text % {"words": words}


def topics(reading: Reading) -> str:
    entities = [e for e in reading.catalog.entities.values() if e.table.manifest]
    entities.sort(key=lambda entity: -len(reading.catalog.neighbours(entity)))
    labels = ", ".join(entity.label for entity in entities[:MAX_TOPICS])
    return _("You can ask me about: %(topics)s.") % {"topics": escape_markdown(labels)}


def escape_markdown(text: str) -> str:
    """Escape a record's text, so that it is not read as Markdown."""
    return re.sub(r"[\\`*_\[\]~|]|<(?=\S)", r"\\\g<0>", " ".join(text.split()))


def _cell(value: Any, is_figure: bool) -> str:
    if value is None or value == "":
        return _("none")
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    return _number(value) if is_figure else escape_markdown(Truncator(str(value)).chars(200))


def _number(value: Any) -> str:
    try:
        number = Decimal(str(value))
        if abs(number) >= 1 and -int(number.as_tuple().exponent) > 2:
            number = round(number, 2)
    except (ArithmeticError, ValueError):  # SQLite lets a number's column hold text
        return escape_markdown(str(value))
    return number_format(number, force_grouping=True)
