"""Subscriptions as their users and operators read them."""

from zoneinfo import ZoneInfo

from django.db.models import Count, Max, Q, QuerySet
from django.utils.translation import gettext as _

from copilot.console.selection import ReportScope
from copilot.console.shapes import SubscriptionsSectionJson
from dashboards.models import Recipient, Subscription
from dashboards.shapes import OutcomeJson, SubscriptionJson
from dashboards.subscriptions import audience, queue, reports
from dashboards.subscriptions.delivery import schedule_in_words
from dashboards.subscriptions.schedules import moment_in_words
from mcp_tools import Caller


def visible_to(caller: Caller, **lookups: int) -> list[Subscription]:
    """The caller's own, and those addressed to them that they can open."""
    addressed = audience.addressed_to(caller).values("pk")
    found = Subscription.objects.filter(Q(user=caller.user) | Q(pk__in=addressed), **lookups)
    found = found.filter(tenant=caller.tenant).select_related("dashboard", "widget").order_by("-pk")
    return [each for each in found if each.is_owned_by(caller) or audience.can_open(caller, each)]


def describe(caller: Caller, subscription: Subscription) -> SubscriptionJson:
    is_owner, recipients = subscription.is_owned_by(caller), subscription.recipients.all()
    named = recipients.filter(is_named=True).order_by("pk").values_list("user", flat=True)
    return {
        "id": subscription.pk,
        "title": audience.title_for(caller, subscription),
        "dashboardId": subscription.dashboard_id,
        "widgetId": subscription.widget_id,
        "schedule": subscription.schedule,
        "timeZone": subscription.time_zone,
        "values": subscription.values,
        "condition": subscription.condition,
        "nextAt": subscription.next_at,
        "words": {
            "schedule": schedule_in_words(subscription),
            "next": moment_in_words(subscription.next_at, ZoneInfo(subscription.time_zone)),
            "condition": reports.condition_in_words(caller, subscription),
        },
        "owner": Caller(subscription.user).name,
        "canEdit": is_owner,
        "users": list(named) if is_owner else [],
        "groups": list(subscription.groups.values_list("pk", flat=True)) if is_owner else [],
        "state": _state(caller, subscription),
        "outcomes": _outcomes_for(caller, subscription),
    }


def outcomes(recipients: QuerySet[Recipient]) -> list[OutcomeJson]:
    """How many of them had each outcome the last time."""
    tried = recipients.filter(stopped_at=None).exclude(outcome="").values_list("outcome")
    counted = tried.annotate(count=Count("pk"), at=Max("last_at")).order_by("-count", "outcome")
    return [
        {"outcome": name, "label": str(Recipient.Outcome(name).label), "count": count, "at": at}
        for name, count, at in counted
    ]


def _outcomes_for(caller: Caller, subscription: Subscription) -> list[OutcomeJson]:
    recipients = subscription.recipients.filter(stopped_at=None)
    if not subscription.is_owned_by(caller):
        return outcomes(recipients.filter(user=caller.user))
    if not subscription.condition:
        return outcomes(recipients)
    # Whether an alert was sent to someone else tells of figures that its owner may not see.
    worked = Q(outcome__in=[Recipient.Outcome.SENT, Recipient.Outcome.QUIET]) & ~Q(user=caller.user)
    found = outcomes(recipients.exclude(worked))
    checked = recipients.filter(worked).aggregate(count=Count("pk"), at=Max("last_at"))
    if count := checked["count"]:
        label = _("checked for others")
        found.append({"outcome": "checked", "label": label, "count": count, "at": checked["at"]})
    return found


def console_section(selection: ReportScope) -> SubscriptionsSectionJson:
    count = Subscription.objects.filter(selection.in_tenant).count()
    recipients = Recipient.objects.filter(selection.in_tenant, stopped_at=None)
    return {
        "count": count,
        "senderIsIdle": bool(count and queue.is_sender_idle()),
        "delayed": recipients.filter(outcome=Recipient.Outcome.DELAYED).count(),
    }


def _state(caller: Caller, subscription: Subscription) -> str:
    if not audience.is_addressed(caller, subscription):
        return "others"
    place = subscription.recipients.filter(user=caller.user).first()
    if place and place.stopped_at:
        return "stopped"
    is_accepted = place and place.accepted_at
    return "invited" if audience.needs_acceptance(subscription) and not is_accepted else "receiving"
