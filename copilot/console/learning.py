"""What operators see of learning: counts, and never a memory's text."""

from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from copilot.console.registry import overview_section, page
from copilot.console.selection import ReportScope
from copilot.console.shapes import (
    LearningJson,
    SignalsJson,
)
from copilot.learning.models import CardResponse, Memory, Rating, Signal

TOP_ACTIONS = 50


@overview_section("learning")
def counts(selection: ReportScope) -> LearningJson:
    signals = Signal.objects.filter(selection.in_tenant, selection.during())
    by_outcome = {
        outcome: Count("pk", filter=Q(outcome=outcome)) for outcome in CardResponse.values
    }
    by_action = signals.values("action").annotate(**by_outcome, total=Count("pk"))
    memories = Memory.objects.filter(selection.in_tenant)
    active = memories.active().aggregate(
        **{source: Count("pk", filter=Q(source=source)) for source in Memory.Source.values},
        users=Count("user", distinct=True),
    )
    ratings = Rating.objects.filter(selection.during())
    if selection.tenant:
        ratings = ratings.filter(turn__conversation__tenant=selection.tenant)
    rated = ratings.aggregate(**{v: Count("pk", filter=Q(value=v)) for v in ("up", "down")})
    return {
        "signals": _signals(signals.aggregate(**by_outcome, total=Count("pk"))),
        "actions": [
            {"action": row["action"], **_signals(row)}
            for row in by_action.order_by("-total", "action")[:TOP_ACTIONS]
        ],
        "memories": {
            "learned": active["learned"],
            "saved": active["saved"],
            "users": active["users"],
            "archived": memories.count() - active["learned"] - active["saved"],
        },
        "ratings": {"up": rated["up"], "down": rated["down"]},
    }


def _signals(row: Any) -> SignalsJson:
    return {"approved": row["approved"], "cancelled": row["cancelled"], "total": row["total"]}


@page("learning", _("Learning"), position=40)
def learning(request: HttpRequest, selection: ReportScope) -> dict[str, Any]:
    return dict(counts(selection))
