"""Numbers as the console shows them."""

from decimal import Decimal
from typing import Any

from django.utils.formats import number_format
from django.utils.translation import gettext as _

from copilot.console.spend import SpendRow
from usage.quotas.wording import money
from usage.reports import Totals


def whole(number: int | Decimal) -> str:
    return number_format(int(number), force_grouping=True)


def compact(number: int | Decimal) -> str:
    for size, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= size:
            rounded = round(Decimal(number) / size, 1)
            return number_format(rounded, 1 if rounded % 1 else 0) + suffix
    return whole(number)


def cost(totals: Totals) -> str:
    if totals.known_cost is None:
        return _("unknown")
    mark = "≥ " if totals.unpriced_calls else "≈ " if totals.estimated_calls else ""
    return mark + money(totals.cost)


def shown(totals: Totals) -> dict[str, Any]:
    return {
        "calls": whole(totals.calls),
        "errors": whole(totals.errors),
        "error_rate": f"{number_format(round(totals.error_percent, 1), 1)}%",
        "prompt": whole(totals.prompt_tokens),
        "completion": whole(totals.completion_tokens),
        "cached": whole(totals.cache_read_tokens),
        "tokens": compact(totals.tokens),
        "cost": cost(totals),
        "latency": f"{number_format(round(totals.mean_latency_ms / 1000, 2), 2)} s",
    }


def rows(lines: list[SpendRow]) -> list[dict[str, Any]]:
    return [{"label": line.label, "percent": line.percent, **shown(line.totals)} for line in lines]
