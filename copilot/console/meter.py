"""How much of their quotas a user has spent, for their own meter and for operators."""

from django.db.models import Q
from django.utils.translation import gettext as _
from rest_framework.request import Request

from copilot.console.shapes import (
    AllowanceJson,
    LimitJson,
    OwnUsageJson,
    SpentJson,
)
from copilot.preferences.effective import preferences_for
from copilot.preferences.metering import spender_for
from mcp_tools.api import BearerView, JsonAnswer, json_response, operation
from usage import periods, reports
from usage.quotas import wording
from usage.quotas.limits import limits_for
from usage.quotas.sums import Standing, free_turns_today, standings
from usage.reports import Totals
from usage.spender import NON_STAFF, Spender

CHAT_CONTEXT = "embed_chat"


class OwnUsageView(BearerView):
    tag = "Account"

    @operation("getOwnUsage")
    def get(self, request: Request) -> JsonAnswer[OwnUsageJson]:
        """The user's usage and limits."""
        spender = spender_for(self.caller, CHAT_CONTEXT)
        today = periods.today()
        own = Q(user=spender.user_id, tenant=spender.tenant)
        month = reports.report(today.replace(day=1), today, ["day"], own)
        found = sorted(standings(limits_for(spender)), key=lambda standing: -standing.percent)
        return json_response(
            {
                "today": _spent(month.get((today,), Totals())),
                "month": _spent(Totals.of(month.values())),
                "limits": [describe(s) for s in found if may_be_shown(s)],
                "free": free_allowance(spender),
            }
        )


def may_be_shown(standing: Standing) -> bool:
    """The ceiling tells how busy the whole site is, so outsiders see it only when it stops them."""
    return standing.is_spent or standing.limit.account != NON_STAFF


def _spent(totals: Totals) -> SpentJson:
    return {"calls": totals.calls, "tokens": totals.tokens, "cost": totals.known_cost}


def describe(standing: Standing) -> LimitJson:
    limit, rule = standing.limit, standing.limit.rule
    own, shared = {
        "day": (_("Daily limit"), _("Shared daily budget")),
        "month": (_("Monthly limit"), _("Shared monthly budget")),
        "total": (_("Total limit"), _("Shared total budget")),
    }[rule.period]
    return {
        "period": rule.period,
        "metric": limit.metric,
        "action": rule.action,
        "pooled": rule.pooled,
        "isDefault": limit.is_default,
        "used": standing.used,
        "limit": limit.amount,
        "percent": standing.percent,
        "resetAt": standing.reset_at,
        "label": shared if rule.pooled else own,
        "text": wording.used_of(standing),
    }


def free_allowance(spender: Spender) -> AllowanceJson | None:
    if not (limit := preferences_for(spender.tenant).free_daily_limit):
        return None
    reset_at = periods.reset_at("day", periods.today())
    return {"used": free_turns_today(spender.user_id), "limit": limit, "resetAt": reset_at}
