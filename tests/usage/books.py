"""Short ways to spend and to ask for a turn."""

import uuid
from datetime import timedelta

from django.utils import timezone

from usage import ledger
from usage.ledger import Spender
from usage.quotas import gate


def spender(user, **facts):
    return Spender(user.pk, **{"context": "embed_chat", **facts})


def begin(who, prompt_estimate=0, **facts):
    defaults = {"provider": "openai_compatible", "model": "house-model", "key_owner": "server"}
    defaults |= {"turn": uuid.uuid4().hex, "is_free": False}
    return ledger.open_call(who, prompt_estimate=prompt_estimate, **defaults | facts)


def end(call_id, prompt=0, **facts):
    defaults = dict.fromkeys(("completion", "cache_read", "cache_write", "reasoning"), 0)
    defaults |= {"outcome": "ok", "latency_ms": 100, "cost": None, "is_estimate": False}
    ledger.close_call(call_id, prompt=prompt, **defaults | facts)
    return call_id


def spend(who, tokens, cost=None, **facts):
    return end(begin(who, **facts), tokens, cost=cost)


def claim(who, **facts):
    defaults = {"turn": uuid.uuid4().hex, "provider": "openai_compatible", "model": "house-model"}
    defaults |= {"max_tokens": 1000, "expires_at": timezone.now() + timedelta(minutes=2)}
    return gate.Claim(who, **defaults | facts)


def refusal(who, **facts):
    """Why a turn would be refused now, or None. Leaves nothing reserved."""
    asked = claim(who, **facts)
    try:
        gate.reserve(asked)
    except gate.QuotaRefusal as refused:
        return refused
    gate.release(asked.turn)
    return None
