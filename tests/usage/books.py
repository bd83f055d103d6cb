"""Short ways to spend and to ask for a call."""

import uuid
from datetime import timedelta

from django.utils import timezone

from usage.ledger import Bill
from usage.quotas.gate import Claim, Gate, QuotaRefusal
from usage.spender import Spender

HOUSE_MODEL = {"provider": "openai_compatible", "model": "house-model"}


def spender(user, **facts):
    return Spender(user.pk, **{"context": "embed_chat", **facts})


def bill_of(who, turn=""):
    return who if isinstance(who, Bill) else Bill(who, turn or uuid.uuid4().hex)


def begin(who, prompt_estimate=0, turn="", **facts):
    """`who` is a spender, or the bill of a turn that is under way."""
    defaults = {**HOUSE_MODEL, "key_owner": "server", "is_free": False}
    return bill_of(who, turn).open_call(prompt_estimate=prompt_estimate, **defaults | facts)


def end(call, prompt=0, bill=None, **facts):
    defaults = dict.fromkeys(("completion", "cache_read", "cache_write", "reasoning"), 0)
    defaults |= {"outcome": "ok", "latency_ms": 100, "cost": None, "is_estimate": False}
    (bill or Bill(call.spender)).close_call(call, prompt=prompt, **defaults | facts)
    return call


def spend(who, tokens, cost=None, turn="", **facts):
    bill = bill_of(who, turn)
    return end(begin(bill, **facts), tokens, bill, cost=cost)


def claim(**facts):
    defaults = {"max_completion": 1000, "expires_at": timezone.now() + timedelta(minutes=2)}
    return Claim(**HOUSE_MODEL | defaults | facts)


def gate_of(who):
    return Gate(bill_of(who))


def start(who, **facts):
    """A call that has passed the quotas and is still running."""
    return gate_of(who).open_call(claim(**facts))


def refusal(who, **facts):
    """Why a call would be refused now, or None. Leaves nothing in the ledger."""
    try:
        start(who, **facts).delete()
    except QuotaRefusal as refused:
        return refused
    return None
