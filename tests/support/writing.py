"""Shorthand for tests that write."""

from mcp_tools.approvals.models import Proposal
from mcp_tools.testing import call_tool, decide, undo


def card_for(user, tool, **args):
    outcome = call_tool(user, tool, args)
    assert outcome.card, outcome.result
    return outcome.card


def applied(user, tool, **args):
    decision = decide(user, card_for(user, tool, **args))
    assert decision.status == "applied", decision.message
    return decision.result


def refusal(user, tool, **args):
    outcome = call_tool(user, tool, args)
    assert not outcome.ok, outcome.result
    return outcome.result


def fields_of(card):
    return {field["k"]: field for field in card["fields"]}


def fresh(obj):
    return type(obj).objects.get(pk=obj.pk)


def rows_card(user, sql, model="shop.invoice", action="update"):
    return card_for(user, "write_rows", model=model, action=action, sql=sql)


def rows_refusal(user, sql, model="shop.invoice", action="update"):
    return refusal(user, "write_rows", model=model, action=action, sql=sql)


def items_of(card):
    return Proposal.objects.get(pk=card["id"]).items


def undo_card(user, card):
    outcome = undo(user, card)
    assert outcome.card, outcome.result
    return outcome.card
