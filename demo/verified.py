"""Model-written questions that the manager has verified. No evaluation set is made from them."""

from typing import Any

from django.contrib.auth.models import User

from copilot.blocks.spec import Spec
from copilot.verified.models import VerifiedQuestion
from copilot.verified.verifying import store
from mcp_tools import Caller

INVOICES, DEALS = {"model": "demo.invoice"}, {"model": "demo.deal"}
YEAR = {"period": "last_12_months"}

# A wording, whether it is a starter, and its spec.
QUESTIONS: list[tuple[str, bool, dict[str, Any]]] = [
    (
        "How has revenue moved over the last 12 months?",
        True,
        {
            "type": "line",
            "title": "Revenue by month",
            "query": {**INVOICES, **YEAR, "measures": ["revenue"], "by": ["issue_date:month"]},
        },
    ),
    (
        "Who should I chase for overdue payments?",
        True,
        {
            "type": "bar",
            "title": "The ten largest overdue balances",
            "style": {"horizontal": True},
            "query": {
                **INVOICES,
                "measures": ["overdue"],
                "by": ["customer"],
                "having": {"overdue__gt": 0},
                "order_by": ["-overdue"],
                "limit": 10,
            },
        },
    ),
    (
        "How does this quarter compare with a year ago?",
        False,
        {
            "type": "kpis",
            "title": "This quarter",
            "query": {
                **INVOICES,
                "measures": ["revenue", "average_invoice"],
                "period": "this_quarter",
                "compare": "previous_year",
            },
        },
    ),
    (
        "Give me a health check of the deals",
        False,
        {
            "type": "kpis",
            "title": "Deals",
            "query": {**DEALS, "measures": ["pipeline", "win_rate"]},
        },
    ),
]


def create_verified_questions() -> None:
    """Unless the site has some."""
    if not VerifiedQuestion.objects.exists():
        manager = Caller(User.objects.get(username="manager"))
        for question, is_starter, spec in QUESTIONS:
            store(manager, question, Spec.model_validate(spec), starter=is_starter)
