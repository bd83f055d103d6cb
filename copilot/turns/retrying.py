"""Asking again must not make a change again."""

from itertools import takewhile

from django.db import router
from django.db.models import Q
from django.utils.translation import gettext as _

from copilot.agent.events import Notice
from copilot.conversations.models import Turn
from copilot.turns.history import MAX_TURNS
from copilot.turns.question import Question
from mcp_tools import Caller
from mcp_tools.audit.models import AuditEntry

# An outside service may have made its change although its answer never came.
_UNCERTAIN = ["outcome_unknown", "stopped", "timeout"]


def earlier_writes(caller: Caller, turn: Turn, question: Question) -> list[str]:
    """The tools that wrote without a card in the earlier attempts at this question.

    The audit log knows, since it commits with the write, and a turn may die before it is stored.
    """
    attempts = _attempts(turn, question)
    if not attempts:
        return []
    calls = AuditEntry.objects.using(router.db_for_write(AuditEntry)).filter(
        Q(outcome=AuditEntry.Outcome.OK) | Q(error__in=_UNCERTAIN),
        user=caller.user,
        created_at__gte=attempts[-1].created_at,
        origin__in=[f"turn:{attempt.id}" for attempt in attempts],
    )
    tools = filter(None, map(caller.access.named, set(calls.values_list("tool", flat=True))))
    return sorted({tool.name for tool in tools if tool.risk == "low"})


def reminder(tools: list[str]) -> str:
    return (
        f"The user is asking again. An earlier attempt already called: {', '.join(tools)}. "
        "Do not make those changes again: say what was done, and finish what is left."
    )


def notice() -> Notice:
    message = _("An earlier attempt already made a change, so any further one needs your approval.")
    return Notice("already_changed", message)


def _attempts(turn: Turn, question: Question) -> list[Turn]:
    """The latest first: the turns that it replaces, and those before that asked the same."""
    if not (question.is_retry or question.replaces_from):
        return []
    before = turn.conversation.turns.filter(first_seq__lt=turn.first_seq).order_by("-first_seq")
    latest = before.defer("events", "messages", "answer")[:MAX_TURNS]
    return list(takewhile(lambda t: t.is_replaced or t.message in (question.text, ""), latest))
