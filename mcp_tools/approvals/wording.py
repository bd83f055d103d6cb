"""A card's values and summary as text in the active language, for where there is no JavaScript."""

from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from django.utils import formats, timezone
from django.utils.dateparse import parse_date, parse_datetime
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from mcp_tools import locales
from mcp_tools.approvals.summary import Item, currencies_of, sides_of
from mcp_tools.encoding import dumps

Shown = dict[str, Any]  # a card's field, as JSON


class FieldSummary(NamedTuple):
    heading: str
    warning: str
    totals: list[str]
    largest: list[str]


def in_words(shown: Shown, value: Any, currency: Any = None) -> str:
    labels = {str(choice["value"]): choice["label"] for choice in shown.get("choices", ())}
    match value:
        case None | "" | []:
            return _("(empty)")
        case bool():
            return _("Yes") if value else _("No")
        case list() if labels:
            return ", ".join(labels.get(str(item), str(item)) for item in value)
        case list() | dict():
            return dumps(value)
    text = labels.get(str(value)) or _formatted(shown["type"], value)
    return f"{text} {currency}" if currency else text


def sides_in_words(item: Item, shown: Shown) -> dict[str, str]:
    currencies = currencies_of(item, shown)
    return {
        side: in_words(shown, value, currencies.get(side))
        for side, value in sides_of(item, shown).items()
    }


def count_lines(card: dict[str, Any], summary: dict[str, Any]) -> list[str]:
    """How many rows are to be written, and what else that touches."""
    total, named = summary["total"], {name: _number(summary[name]) for name in ("count", "total")}
    if summary["count"] == total:
        lines = [ngettext("%(total)s row", "%(total)s rows", total) % named]
    else:
        lines = [
            ngettext("%(count)s of %(total)s row", "%(count)s of %(total)s rows", total) % named
        ]
    if count := card.get("unchanged"):
        message = ngettext(
            "%(count)s more row would not change, and is left out.",
            "%(count)s more rows would not change, and are left out.",
            count,
        )
        lines.append(message % {"count": _number(count)})
    for each in summary["alsoDeletes"]:
        records = f"{each['label']} ({_number(each['count'])})"
        lines.append(_("Also deletes %(records)s.") % {"records": records})
    if count := summary["withEffects"]:
        message = ngettext(
            "%(count)s row affects other records, as the table shows.",
            "%(count)s rows affect other records, as the table shows.",
            count,
        )
        lines.append(message % {"count": _number(count)})
    return lines


def field_summaries(summary: dict[str, Any]) -> list[FieldSummary]:
    return list(map(_field_summary, summary["fields"]))


def undo_terms(card: dict[str, Any]) -> str:
    """What a waiting card says about undoing it, if anything."""
    if (hours := card.get("undoHours")) is None:
        return ""
    if not hours:
        return _("This cannot be undone.")
    message = ngettext(
        "You can undo this for %(hours)s hour.",
        "You can undo this for %(hours)s hours.",
        1 if hours == 1 else 2,
    )
    return message % {"hours": _number(f"{hours:g}")}


def _field_summary(field: dict[str, Any]) -> FieldSummary:
    def change(sides: dict[str, Any]) -> str:
        kind = {"type": "decimal"}  # so that whole amounts are grouped too
        present = (sides[side] for side in ("before", "after") if side in sides)
        return " → ".join(in_words(kind, value, sides["currency"]) for value in present)

    rows = ngettext("%(total)s row", "%(total)s rows", field["changed"])
    emptied = ngettext("Emptied in %(count)s row", "Emptied in %(count)s rows", field["emptied"])
    return FieldSummary(
        f"{field['label']}: {rows % {'total': _number(field['changed'])}}",
        emptied % {"count": _number(field["emptied"])} if field["emptied"] else "",
        [_("Total: %(amount)s") % {"amount": change(each)} for each in field["totals"]],
        [f"{each['name']}: {change(each)}" for each in field["largest"]],
    )


def _number(value: Any) -> str:
    return str(formats.number_format(Decimal(str(value)), force_grouping=True))


def _formatted(kind: str, value: Any) -> str:
    try:
        if kind in ("decimal", "float"):
            return _number(value)
        if kind == "date" and (day := parse_date(str(value))):
            return str(formats.date_format(day))
        if kind == "datetime" and (moment := parse_datetime(str(value))):
            moment = timezone.localtime(moment) if moment.tzinfo else moment
            return f"{formats.date_format(moment, 'DATETIME_FORMAT')} {moment:%Z}".strip()
    except (InvalidOperation, ValueError):
        pass  # an invalid row shows what was meant for it
    return locales.write(kind, value)
