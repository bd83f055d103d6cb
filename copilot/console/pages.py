"""The console's tabs on spend, providers and faults."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from copilot.console import budgets, charts, figures, operations, spend
from copilot.console.registry import overview_sections, page
from copilot.console.selection import ReportScope
from copilot.console.spreadsheet import usage_csv
from copilot.preferences.effective import preferences_for
from copilot.preferences.selection import is_configured
from usage.quotas.wording import money
from usage.reports import Report, Totals, regroup
from usage.spender import OWN_KEY

TOP = 6


@page("overview", _("Overview"), position=10)
def overview(request: HttpRequest, selection: ReportScope) -> dict[str, Any]:
    fine = spend.report(selection, "day", "provider", "model", "key_owner")
    on_own_keys = regroup(fine, 3).get((OWN_KEY,))
    by_user = spend.report(selection, "user_id")
    totals = Totals.of(by_user.values())
    subscriptions = overview_sections.get("subscriptions")
    standing = budgets.budgets(selection)
    limits = [*standing["shared"], *standing["spentByUsers"]]
    spent = [limit for limit in limits if limit["percent"] >= 100]
    return {
        "default_budgets": standing["defaults"],
        "limits": spent + [limit for limit in limits if limit["percent"] < 100][:TOP],
        "spent": spent,
        "totals": totals,
        "shown": figures.shown(totals),
        "cost_on_own_keys": on_own_keys and figures.cost(on_own_keys),
        "users": figures.whole(spend.count_users(by_user)),
        "charts": _spend_charts(regroup(fine, 0), selection),
        "top_users": _top(by_user, "user"),
        "top_models": _top(regroup(fine, 1, 2), "model"),
        "rotation": operations.rotation(selection),
        "free_daily_limit": preferences_for(selection.tenant).free_daily_limit,
        "in_maintenance": preferences_for(selection.tenant).maintenance_mode,
        "expiring_tokens": operations.expiring_tokens(selection),
        "is_configured": is_configured(selection.tenant),
        "learning": overview_sections["learning"](selection),
        "subscriptions": subscriptions(selection) if subscriptions else None,
    }


@page("usage", _("Usage"), position=20, filters=("dates", "search"))
def usage(request: HttpRequest, selection: ReportScope) -> dict[str, Any] | HttpResponse:
    by = selection.by
    heading, columns = spend.GROUPINGS[by]
    found = spend.report(selection, *columns)
    lines = spend.ranked(found, by)
    if request.GET.get("format") == "csv":
        return usage_csv(spend.labelled(lines, by), selection)
    listing = selection.paginate(lines)
    return {
        "by": by,
        "heading": heading,
        "groupings": {name: title for name, (title, _columns) in spend.GROUPINGS.items()},
        "charts": _spend_charts(
            found if by == "day" else spend.report(selection, "day"), selection
        ),
        "listing": listing,
        "rows": figures.rows(spend.labelled(listing["rows"], by)),
        "shown": figures.shown(Totals.of(found.values())),
    }


@page("providers", _("Providers"), position=30, filters=("search",))
def providers(request: HttpRequest, selection: ReportScope) -> dict[str, Any]:
    return {"listing": operations.provider_configs(selection)}


@page("observability", _("Observability"), position=60)
def observability(request: HttpRequest, selection: ReportScope) -> dict[str, Any]:
    fine = spend.report(selection, "day", "provider", "model")
    by_day = regroup(fine, 0)
    models = spend.labelled(spend.ranked(regroup(fine, 1, 2), "model"), "model")
    slowest = max((line.totals.mean_latency_ms for line in models), default=0) or 1
    by_latency = [replace(m, percent=100 * m.totals.mean_latency_ms / slowest) for m in models]
    return {
        "charts": [
            _chart(_("Model calls"), by_day, selection, "calls", figures.compact),
            _chart(_("Failed calls"), by_day, selection, "errors", figures.compact),
        ],
        "models": figures.rows(by_latency),
        "rotation": operations.rotation(selection),
        "tools": operations.tool_failures(selection),
    }


def _top(found: Report, by: str) -> list[dict[str, Any]]:
    return figures.rows(spend.labelled(spend.ranked(found, by)[:TOP], by))


def _spend_charts(by_day: Report, selection: ReportScope) -> list[charts.ColumnChart]:
    return [
        _chart(_("Cost"), by_day, selection, "cost", money),
        _chart(_("Tokens"), by_day, selection, "tokens", figures.compact),
    ]


def _chart(
    title: Any, by_day: Report, selection: ReportScope, figure: str, show: Callable[[Decimal], str]
) -> charts.ColumnChart:
    values = {day: getattr(totals, figure) for (day,), totals in by_day.items()}
    return charts.by_day(str(title), values, selection.first, selection.last, show)
