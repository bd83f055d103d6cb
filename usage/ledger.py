"""Every model call is written down before it is made, and corrected when it ends."""

from decimal import Decimal

from usage import rollups
from usage.models import ModelCall
from usage.models.base import dollars
from usage.prices import Tariff, tariff_for
from usage.spender import Spender

__all__ = ["Spender", "close_abandoned_calls", "close_call", "open_call"]

# Far past any real call. A report beyond them, or below zero, would refund a quota or break a sum.
MAX_TOKENS, MAX_COST = 10**10, 10**4

# The tariffs of this process's open calls, so that closing one is a single query.
_tariffs: dict[int, Tariff] = {}


def open_call(
    spender: Spender,
    *,
    turn: str,
    provider: str,
    model: str,
    key_owner: str,
    is_free: bool,
    prompt_estimate: int,
) -> int:
    """Write a marked estimate, which stands if the process dies, and return its id."""
    tariff = tariff_for(provider, model, is_free=is_free)
    cost, cost_source = tariff.cost(prompt_estimate)
    call = ModelCall.objects.create(
        **spender.columns(),
        turn=turn,
        provider=provider,
        model=model,
        key_owner=key_owner,
        is_free=is_free,
        prompt_tokens=prompt_estimate,
        cost=cost,
        cost_source=cost_source,
    )
    _tariffs[call.pk] = tariff
    return call.pk


def close_call(
    call_id: int,
    *,
    outcome: str,
    latency_ms: int,
    prompt: int,
    completion: int,
    cache_read: int,
    cache_write: int,
    reasoning: int,
    cost: Decimal | None,
    is_estimate: bool,
) -> None:
    """Correct a call's row. `cost` is the provider's own figure, if it gave one."""
    tariff = _tariffs.pop(call_id, None)
    prompt, completion, cache_read, cache_write, reasoning = (
        min(max(count, 0), MAX_TOKENS)
        for count in (prompt, completion, cache_read, cache_write, reasoning)
    )
    cost_source: str = ModelCall.CostSource.PROVIDER
    if cost is None or not (cost.is_finite() and 0 <= cost <= MAX_COST):
        if tariff is None:
            call = ModelCall.objects.get(pk=call_id)
            tariff = tariff_for(call.provider, call.model, is_free=call.is_free)
        cost, cost_source = tariff.cost(prompt, completion, cache_read, cache_write)
    values = {
        "outcome": outcome,
        "latency_ms": latency_ms,
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "cache_read_tokens": cache_read,
        "cache_write_tokens": cache_write,
        "reasoning_tokens": reasoning,
        "cost": None if cost is None else dollars(cost),
        "cost_source": cost_source,
        "is_estimate": is_estimate,
    }
    if not ModelCall.objects.filter(pk=call_id, rolled_up=False).update(**values):
        rollups.correct(call_id, values)  # it was given up for lost, and has ended after all


def close_abandoned_calls(turn: str) -> None:
    """End the open calls of a turn whose process is gone. Their estimates stand."""
    open_calls = ModelCall.objects.filter(rolled_up=False, outcome=ModelCall.Outcome.OPEN)
    open_calls.filter(turn=turn).update(outcome=ModelCall.Outcome.STOPPED)
