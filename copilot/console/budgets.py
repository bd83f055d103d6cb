"""The budgets as they stand today, for the overview."""

from dataclasses import replace

from django.contrib.auth import get_user_model
from django.db.models import Max
from django.utils.translation import gettext as _

from copilot.console import meter, spend
from copilot.console.registry import overview_section
from copilot.console.selection import ReportScope
from copilot.console.shapes import BudgetJson, BudgetsJson, DefaultBudgetsJson
from copilot.preferences.metering import counts_as_staff
from usage import periods
from usage.models import ModelCall, QuotaRule
from usage.quotas import limits
from usage.quotas.sums import standings

HEAVIEST_USERS = 25


@overview_section("budgets")
def budgets(selection: ReportScope) -> BudgetsJson:
    pools = QuotaRule.objects.filter(selection.in_tenant, pooled=True).order_by("pk")
    shared = [
        x for rule in pools.select_related("user", "group") for x in limits.pooled_limits(rule)
    ]
    has_defaults = not QuotaRule.objects.filter(
        scope=QuotaRule.Scope.GLOBAL, context="", tenant__in=["", selection.tenant]
    ).exists()
    if has_defaults and not selection.tenant:  # the ceiling spans tenants
        shared.append(limits.non_staff_ceiling())
    defaults: DefaultBudgetsJson = {
        "staff": limits.STAFF_BUDGET,
        "nonStaff": limits.NON_STAFF_BUDGET,
        "nonStaffTogether": limits.NON_STAFF_CEILING,
    }
    fullest = sorted(standings(shared), key=lambda standing: -standing.percent)
    return {
        "defaults": defaults if has_defaults else None,
        "shared": [{**meter.describe(s), "who": _who(s.limit)} for s in fullest],
        "spentByUsers": _spent_by_users(selection.tenant),
    }


def _who(limit: limits.Limit) -> str:
    if limit.is_default:
        return _("All who are not staff")
    return " · ".join(filter(None, [limit.rule.target, limit.rule.tenant, limit.rule.context]))


def _spent_by_users(tenant: str) -> list[BudgetJson]:
    """The spent ceilings of today's heaviest users, each as they were at their latest call."""
    today = ReportScope(periods.today(), periods.today(), tenant)
    by_user = spend.report(today, "user_id")
    heaviest = sorted(by_user, key=lambda key: -by_user[key].tokens)[:HEAVIEST_USERS]
    users = get_user_model()._default_manager.in_bulk([key[0] for key in heaviest])
    calls = ModelCall.objects.filter(today.in_tenant, user__in=users, day=today.last)
    latest = calls.values("user").annotate(latest=Max("pk")).values("latest")
    owners = {}
    for call in ModelCall.objects.filter(pk__in=latest):
        user = users[call.user_id]
        spender = replace(call.spender, is_staff=counts_as_staff(user, call.context))
        for limit in limits.limits_for(spender):
            if not limit.rule.pooled:
                owners[limit] = user.get_username()
    found = standings(list(owners))
    return [{**meter.describe(s), "who": owners[s.limit]} for s in found if s.is_spent]
