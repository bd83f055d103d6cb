"""Shorthand for tests that write."""

from mcp_tools.testing import call_tool, decide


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
