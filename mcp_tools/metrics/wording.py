"""The phrases that headings and a result's `reading` are made of, in the user's language."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any

from django.utils import formats, timezone
from django.utils.text import Truncator, get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

MAX_VALUES_SHOWN = 8
AGGREGATES = {
    "sum": gettext_lazy("sum of %(value)s"),
    "avg": gettext_lazy("average of %(value)s"),
    "min": gettext_lazy("minimum of %(value)s"),
    "max": gettext_lazy("maximum of %(value)s"),
    "median": gettext_lazy("median of %(value)s"),
    "count": gettext_lazy("number of values of %(value)s"),
    "distinct": gettext_lazy("number of different values of %(value)s"),
}
UNITS = {
    "hour": gettext_lazy("hour"),
    "day": gettext_lazy("day"),
    "week": gettext_lazy("week"),
    "month": gettext_lazy("month"),
    "quarter": gettext_lazy("quarter"),
    "year": gettext_lazy("year"),
    "fiscal_quarter": gettext_lazy("fiscal quarter"),
    "fiscal_year": gettext_lazy("fiscal year"),
}
_SIGNS = {"gt": ">", "gte": "≥", "lt": "<", "lte": "≤"}
_LOOKUPS = {
    "exact": gettext_lazy("%(field)s is %(value)s"),
    "ne": gettext_lazy("%(field)s is not %(value)s"),
    "range": gettext_lazy("%(field)s is between %(value)s"),
    "contains": gettext_lazy("%(field)s contains %(value)s"),
    "startswith": gettext_lazy("%(field)s starts with %(value)s"),
    "endswith": gettext_lazy("%(field)s ends with %(value)s"),
}


def of(field: Any, records: Any) -> str:
    return _("%(field)s of %(records)s") % {"field": field, "records": records}


def all_of(phrases: Iterable[Any]) -> str:
    return str(get_text_list([str(phrase) for phrase in phrases], _("and")))


def where(subject: str, conditions: Iterable[str]) -> str:
    text = all_of(filter(None, conditions))
    named = {"subject": subject, "conditions": text}
    return _("%(subject)s where %(conditions)s") % named if text else subject


def logic(conditions: list[str], connector: str, is_negated: bool) -> str:
    text = f" {_('and') if connector == 'AND' else _('or')} ".join(conditions)
    if is_negated:
        return _("not (%(conditions)s)") % {"conditions": text}
    return f"({text})" if connector == "OR" and len(conditions) > 1 else text


def presence(records: str, is_present: bool) -> str:
    message = (
        _("there is a row of %(records)s") if is_present else _("there is no row of %(records)s")
    )
    return message % {"records": records}


def emptiness(field: str, is_null: bool) -> str:
    return (_("%(field)s is empty") if is_null else _("%(field)s is not empty")) % {"field": field}


def comparison(field: str, rest: tuple[str, ...], values: Sequence[Any]) -> str:
    """`rest` is what follows the field in a filter's name, such as `("year", "gte")`."""
    lookup = rest[-1] if rest else "exact"
    lookup = "exact" if lookup == "in" else lookup
    known = {*_SIGNS, *_LOOKUPS}
    lookup = lookup[1:] if lookup[1:] in known and lookup[0] == "i" else lookup
    parts = rest[:-1] if lookup in known else rest
    for part in parts:
        field = field if part == "date" else of(UNITS.get(part, part.replace("_", " ")), field)
    texts = [_value(value) for value in values[:MAX_VALUES_SHOWN]] or [_("none")]
    if len(values) > MAX_VALUES_SHOWN:
        texts.append(_("%(count)d more") % {"count": len(values) - MAX_VALUES_SHOWN})
    text = get_text_list(list(texts), _("and") if lookup == "range" else _("or"))
    if lookup in _SIGNS:
        return f"{field} {_SIGNS[lookup]} {text}"
    return str(_LOOKUPS.get(lookup, _LOOKUPS["exact"]) % {"field": field, "value": text})


def span(start: date | None, end: date | None, until: datetime | None = None) -> str:
    whole = pgettext("date format", "j M Y")
    last = formats.date_format(end, whole) if end else ""
    if until:
        last = _("%(day)s until %(time)s") % {"day": last, "time": formats.time_format(until)}
    if not start:
        return _("until %(end)s") % {"end": last}
    if not end:
        return _("from %(start)s") % {"start": formats.date_format(start, whole)}
    if start == end:
        return last
    first = formats.date_format(
        start, pgettext("date format", "j M") if start.year == end.year else whole
    )
    return _("%(start)s to %(end)s") % {"start": first, "end": last}


def _value(value: Any) -> str:
    if isinstance(value, datetime):
        moment = timezone.localtime(value) if timezone.is_aware(value) else value
        return f"{_value(moment.date())} {formats.time_format(moment)}"
    if isinstance(value, date):
        return span(value, value)
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    return Truncator(str(value)).chars(60) or _("empty")
