"""Checking that each figure in an answer's prose comes from somewhere."""

import json
import re
from bisect import bisect_left, insort
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from typing import Any

from django.utils import dates, timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from copilot.agent.events import BlockShown, Notice, TextDelta, ToolFinished
from copilot.agent.messages import Message, ToolResult, UserMessage
from copilot.conversations.frames import Frame
from copilot.turns.figure_sources import Sources
from copilot.turns.prompt import introduction
from mcp_tools import Caller
from mcp_tools.policy.footprints import SCHEMA_TOOLS

MAX_NAMED = 5
MAX_WORKED = 4  # Pairs of more figures would explain too many others.
RECENT_RESULTS = 3
RECENT_YEARS = 10

# Words around a figure, in English, Portuguese, Spanish, French and German.
_LANGUAGES = ("en", "pt", "es", "fr", "de")
_SCALES = {
    r"k|thousand|mil|mille|tsd|tausend": 1e3,
    r"m|mm|mn|mi|mio|millions?|millionen|milh(?:ão|ões)|mill(?:ón|ones)": 1e6,
    r"b|bn|bi|mrd|md|billions?|bilh(?:ão|ões)|milliard(?:s|en?)?|mil millones": 1e9,
}
_ANY_SCALE = (1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e12)  # with those of India and East Asia
_PERCENT = r"%|(?:per ?cent(?:age)?|por ci?ento|pour cent|prozent\w*|p\.?p|pontos percentuais)\b"
_POINTS = r"p(?:oi|o|u)nt[os]*\b"
_ABOUT = r"about|around|roughly|approximately|cerca de|aproximadamente|unos|environ|etwa|rund"
_ABOUT += r"|close to|near|circa|perto de|em torno de|alrededor de|autour de|ungefähr|ca\."
_OVER = r"over|above|more than|at least|mais de|acima de|más de|plus de|über|mehr als"
_UNDER = r"under|below|less than|nearly|almost|menos de|quase|casi|moins de|près de|fast|knapp"

_GAP = r"[ \xa0\u202f]"
_SCALE = "|".join(_SCALES)
_DIGITS = r"\d{1,3}(?:[ \xa0\u202f'\u2019]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*"
_UNIT = rf"{_GAP}?(?:(?P<scale>{_SCALE})\b(?! millones)|(?P<percent>{_PERCENT}))"
_FIGURE = re.compile(rf"(?<![\w.,])(?>(?P<digits>{_DIGITS}))(?:{_UNIT})?(?!\w)", re.I)
# In "from 12 to 15%" the first figure has the unit of the second.
_RANGE_END = re.compile(rf"(?: ?[-\u2013] ?| \w{{1,3}} )(?:{_DIGITS}){_UNIT}", re.I)
_QUALIFIER = re.compile(
    rf"(?:\b(?:(?P<over>{_OVER})|(?P<under>{_UNDER})|{_ABOUT}) |[~≈] ?)\**(?:\w{{0,3}}[$€£] ?)?\Z",
    re.I,
)
_ISO_DATE = r"\d{4}-\d\d[-\d:.+TZ ]*"
_MONTH = r"(?:jan|fe[bv]|mar|a[pb]r|ma[yi]|ju[nl]|aug|ago|se[pt]|oct|out|nov|de[cz])"
_MONTH += r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember|eiro|ereiro|ço|o|ho|sto|embro|ubro)?"


def check_figures(
    caller: Caller, frames: Sequence[Frame], messages: Sequence[Message]
) -> Notice | None:
    """`frames` are what the turn has shown, and `messages` what its model was given before."""
    answer = "".join(frame.data["text"] for frame in frames if frame.type == TextDelta.type)
    steps = [frame.data for frame in frames if frame.type == ToolFinished.type]
    results = [step["result"] for step in steps]
    results += [frame.data for frame in frames if frame.type == BlockShown.type]
    questions = [message for message in messages if isinstance(message, UserMessage)]
    # A query's constants are the question's numbers, also those that it gave in words.
    constants = [step["params"] for step in steps if step["ok"]]
    told = [introduction(caller), *(question.preamble for question in questions)]
    figures = unsupported_figures(
        answer,
        results,
        [question.text for question in questions],
        earlier=list(_earlier_results(messages)),
        context=[*told, *map(_without_prose, constants)],
    )
    if not figures:
        return None
    message = _("Check these figures, which are in none of this answer's results: %(figures)s")
    return Notice("unsupported_figure", message % {"figures": "; ".join(figures[:MAX_NAMED])})


def unsupported_figures(
    answer: str,
    results: Sequence[Any],
    questions: Sequence[str],
    *,
    earlier: Sequence[Any] = (),
    context: Sequence[Any] = (),
) -> list[str]:
    """Those that are in no result, question or context, and follow from none by arithmetic."""
    figures = list(_FIGURE.finditer(_no_figures().sub(" ¦ ", answer)))
    if not figures:
        return []
    stated = sorted(value for figure in figures for value, _step in _readings(figure))

    def is_cited(cell: float | str) -> bool:
        if isinstance(cell, str):
            return len(cell) > 2 and cell in answer
        return _has_between(stated, abs(cell) * 0.999, abs(cell) * 1.001)

    sources = Sources(is_cited, timezone.localdate())
    # A follow-up may work on the last results without running them again.
    for result in (*results, *earlier[-RECENT_RESULTS:]):
        sources.add(result)
    for node in (*earlier[:-RECENT_RESULTS], *context, *questions):
        sources.add(node, derives=False)
    sources.asked.update(_numbers_in(questions[-1:]))
    amounts = sorted(map(abs, {*_quoted_in(sources.texts), *sources.amounts()}))
    # The months of a result would otherwise explain every percentage up to 12.
    undated = [text for text in sources.texts if not re.fullmatch(_ISO_DATE, text)]
    percentages = sorted(map(abs, {*_quoted_in(undated), *sources.percentages()}))
    # The difference of two percentages that the answer states is in points.
    rates = [value for f in figures if _unit(f)["percent"] for value, _step in _readings(f)]
    points = sorted(abs(a - b) for a in rates[:50] for b in rates[:50] if a != b)

    def is_supported(figure: re.Match[str]) -> bool:
        rest = figure.string[figure.end("digits") :].lstrip()
        known = [percentages if _unit(figure)["percent"] else amounts]
        if re.match(rf"(?:percentage )?{_POINTS}|p\.?p\b|prozentp", rest, re.I):
            known += [points, percentages]
        spans = list(_spans(figure))
        if _may_have_another_unit(figure):
            known.append(percentages)
            spans += [(low * size, high * size) for low, high in spans for size in _ANY_SCALE]
        if any(_has_between(each, *span) for each in known for span in spans):
            return True
        # A space may also stand between two figures, as in "the top 3 500 accounts".
        pieces = figure["digits"].split(" ")
        return _is_recent_year(figure[0]) or (
            len(pieces) == 2 and all(p.isdigit() and int(p) in amounts for p in pieces)
        )

    doubted = [figure for figure in figures if not is_supported(figure)]
    # An answer that shows its working may go one step further from the figures that it states.
    shown = [f for f in figures if f not in doubted and not f["percent"]][:MAX_WORKED]
    for one, other in permutations({value for f in shown for value, _step in _readings(f)}, 2):
        if one and other:
            insort(amounts, one / other)
            insort(amounts, abs(one - other))
            insort(amounts, one + other)
            insort(percentages, 100 * one / other)
            insort(percentages, abs(100 * one / other - 100))
    return list(dict.fromkeys(figure[0] for figure in doubted if not is_supported(figure)))


def _earlier_results(messages: Sequence[Message]) -> Iterator[Any]:
    for message in messages:
        if isinstance(message, ToolResult) and message.name not in SCHEMA_TOOLS:
            result = message.content
            with suppress(ValueError):  # a long one was cut short, and is read as text
                result = json.loads(result)
            if not message.is_error:
                yield result


def _without_prose(arguments: Any) -> Any:
    if not isinstance(arguments, dict):
        return None
    prose = ("title", "text", "question", "options")
    return {name: value for name, value in arguments.items() if name not in prose}


def _no_figures() -> re.Pattern[str]:
    """Code, a link's address, a list's numbering, a date, a time and a code such as INV-1001."""
    in_own_language = map(str, (*dates.MONTHS.values(), *dates.MONTHS_ALT.values()))
    month = rf"(?:{'|'.join([_MONTH, *map(re.escape, in_own_language)])})\b"
    return re.compile(
        r"```.*?```|`[^`\n]*`|\]\([^)\s]*\)|^[ \t|#>*]*\d{1,3}[.)|] "
        r"|\b\d{4}-\d\d(?:-\d\d)?\b|\b\d\d?[/.]\d\d?[/.]\d{2,4}\b|\b\d\d?:\d\d(?::\d\d)?"
        rf"|\b{month}\.?,? (?:de |of )?(?:\d\d?|(?:19|20)\d\d)\b(?![.,]\d|{_GAP}?%)(?:, \d{{4}}\b)?"
        rf"|(?<![.,])\b\d\d?\.? (?:de |of )?{month}(?! of\b)(?:,? (?:de )?\d{{4}}\b)?"
        r"|\b(?:in|em|since|desde|during|q[1-4]) (?:19|20)\d\d\b(?![.,]\d)|\b[^\W\d]+-\d+",
        re.I | re.M | re.S,
    )


def _is_recent_year(text: str) -> bool:
    return text.isdigit() and -1 <= timezone.localdate().year - int(text[:9]) <= RECENT_YEARS


def _numbers_in(texts: Iterable[str]) -> Iterator[float]:
    for figure in (figure for text in texts for figure in _FIGURE.finditer(text)):
        yield from (value for value, _step in _readings(figure))


def _quoted_in(texts: Collection[str]) -> Iterator[float]:
    yield from _numbers_in(texts)
    yield from (float(run) for text in texts for run in re.findall(r"\d{1,30}", text))


def _unit(figure: re.Match[str]) -> re.Match[str]:
    """The match that holds its scale or percent sign."""
    if figure["scale"] or figure["percent"]:
        return figure
    return _RANGE_END.match(figure.string, figure.end()) or figure


def _reads_the_language() -> bool:
    return (get_language() or "en").startswith(_LANGUAGES)


def _may_have_another_unit(figure: re.Match[str]) -> bool:
    """Whether the word after it may be a scale or "percent" that no list here has."""
    unit, rest = _unit(figure), figure.string[figure.end() :]
    if unit["scale"] or unit["percent"] or not re.match(rf"{_GAP}[^\W\d]", rest):
        return False
    # A user may write in another language than the site's, and "1,2 milioni" is no count.
    return not _reads_the_language() or bool(re.fullmatch(r"\d{1,3}[.,]\d\d?", figure["digits"]))


def _readings(figure: re.Match[str]) -> Iterator[tuple[float, float]]:
    """Its value with a decimal point and with a decimal comma, and the last place that it shows."""
    digits = re.sub(r"[\s'\u2019]", "", figure["digits"])[:60]
    word = _unit(figure)["scale"] or ""
    scales = [size for words, size in _SCALES.items() if re.fullmatch(words, word, re.I)]
    for scale in scales if figure["scale"] else [1, *scales]:
        for point, comma in (".,", ",."):
            whole, _point, fraction = digits.partition(point)
            # In India the groups before the last have two digits.
            grouped = rf"\d+|\d{{1,3}}(\{comma}\d{{2,3}})*\{comma}\d{{3}}"
            if re.fullmatch(grouped, whole) and (fraction.isdigit() or not fraction):
                whole = whole.replace(comma, "")
                zeros = len(whole) - len(whole.rstrip("0")) if int(whole) else 0
                step = 10.0 ** (-len(fraction) if fraction else zeros)
                yield float(f"{whole}.{fraction}") * scale, step * scale


def _spans(figure: re.Match[str]) -> Iterator[tuple[float, float]]:
    """The values that it can fairly stand for."""
    qualifier = _QUALIFIER.search(figure.string, max(figure.start() - 30, 0), figure.start())
    for value, step in _readings(figure):
        below = min(step, value / 4)
        if qualifier and qualifier["over"]:
            yield value, value + step
        elif qualifier and qualifier["under"]:
            yield value - below, value
        elif qualifier:
            margin = min(step / 2, value / 4)
            yield value - margin, value + margin
        elif (step >= 100 or not _reads_the_language()) and value:
            # There are more ways to say "just shy of 20,000" or "12,000+" than a list can hold.
            yield value - below, value + below
        else:
            # "120" may be 123 rounded, but "80%" is no fair rounding of 76%.
            is_one_digit = value < 10 * step and figure["digits"].endswith("0") and value >= 10
            margin = step / (20 if is_one_digit else 2)
            yield value - margin, value + margin


def _has_between(known: list[float], low: float, high: float) -> bool:
    slack = (high - low) * 1e-6
    index = bisect_left(known, low - slack)
    return index < len(known) and known[index] <= high + slack
