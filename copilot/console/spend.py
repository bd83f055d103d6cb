"""Spend across users, shaped for the console's tables, its CSV and its routes."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from copilot.console.selection import ReportScope
from copilot.console.shapes import (
    TotalsJson,
)
from usage import reports
from usage.models import ModelCall
from usage.reports import Report, Totals

GROUPINGS = {
    "user": (gettext_lazy("User"), ("user_id",)),
    "model": (gettext_lazy("Model"), ("provider", "model")),
    "context": (gettext_lazy("Context"), ("context",)),
    "key": (gettext_lazy("Whose key"), ("key_owner",)),
    "day": (gettext_lazy("Day"), ("day",)),
}


@dataclass
class SpendRow:
    key: tuple[Any, ...]
    totals: Totals
    percent: float  # of the largest line's tokens
    label: str = ""


def report(selection: ReportScope, *by: str, where: Q | None = None) -> Report:
    wanted = selection.in_tenant & selection.matching("model", "provider", "context")
    if selection.free:
        wanted &= Q(is_free=True)
    return reports.report(selection.first, selection.last, by, wanted & (where or Q()))


def ranked(found: Report, by: str) -> list[SpendRow]:
    """The latest day first, or else the largest spender."""
    most = max((totals.tokens for totals in found.values()), default=0) or 1
    lines = [SpendRow(key, totals, 100 * totals.tokens / most) for key, totals in found.items()]
    lines.sort(key=lambda line: str(line.key), reverse=by == "day")
    if by != "day":
        lines.sort(key=lambda line: (line.totals.cost, line.totals.tokens), reverse=True)
    return lines


def labelled(lines: list[SpendRow], by: str) -> list[SpendRow]:
    names = {}
    if by == "user":
        users = get_user_model()._base_manager.in_bulk([line.key[0] for line in lines])
        names = {pk: str(user.get_username()) for pk, user in users.items()}
    for line in lines:
        if by == "user":
            line.label = names.get(line.key[0], _("(anonymous)"))
        elif by == "key":
            line.label = str(ModelCall.KeyOwner(line.key[0]).label)
        else:
            line.label = " · ".join(map(str, line.key))
    return lines


def as_json(totals: Totals) -> TotalsJson:
    return {
        "calls": totals.calls,
        "errors": totals.errors,
        "promptTokens": totals.prompt_tokens,
        "completionTokens": totals.completion_tokens,
        "cacheReadTokens": totals.cache_read_tokens,
        "cacheWriteTokens": totals.cache_write_tokens,
        "totalTokens": totals.tokens,
        "cost": totals.known_cost,
        "estimatedCalls": totals.estimated_calls,
        "unpricedCalls": totals.unpriced_calls,
        "meanLatencyMs": totals.mean_latency_ms,
    }


def count_users(by_user: Report) -> int:
    return sum(user_id is not None for (user_id,) in by_user)
