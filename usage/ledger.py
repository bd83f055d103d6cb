"""Every model call is written down before it is made, and corrected when it ends."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from mcp_tools.internals.statements import insert, update
from usage import rollups
from usage.models import ModelCall, ModelPrice
from usage.models.base import dollars
from usage.prices import Tariff, tariff_for
from usage.spender import Spender

# Far past any real call. A report beyond them, or below zero, would refund a quota or break a sum.
MAX_TOKENS, MAX_COST = 10**10, 10**4


class Bill:
    """One turn's part of the ledger. It reads each model's price once."""

    def __init__(
        self, spender: Spender, turn: str = "", prices: list[ModelPrice] | None = None
    ) -> None:
        """`prices` are all that the operator has set, if they have been read already."""
        self.spender, self.turn, self._prices = spender, turn, prices
        self.calls: list[ModelCall] = []
        self._tariffs: dict[tuple[str, str, bool], Tariff] = {}

    def tariff(self, provider: str, model: str, is_free: bool) -> Tariff:
        key = (provider, model, is_free)
        if key not in self._tariffs:
            self._tariffs[key] = tariff_for(provider, model, is_free=is_free, prices=self._prices)
        return self._tariffs[key]

    def open_call(
        self, *, provider: str, model: str, is_free: bool, prompt_estimate: int, **columns: Any
    ) -> ModelCall:
        """Write a marked estimate, which stands if the process dies."""
        cost, cost_source = self.tariff(provider, model, is_free).cost(prompt_estimate)
        call = ModelCall(
            **self.spender.columns(),
            turn=self.turn,
            provider=provider,
            model=model,
            is_free=is_free,
            prompt_tokens=prompt_estimate,
            cost=cost,
            cost_source=cost_source,
            **columns,
        )
        self.calls.append(insert(call))
        return call

    def withdraw(self, call: ModelCall) -> None:
        """Remove the row of a call that was never made."""
        self.calls.remove(call)
        ModelCall.objects.filter(pk=call.pk, rolled_up=False).delete()

    def close_call(
        self,
        call: ModelCall,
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
        prompt, completion, cache_read, cache_write, reasoning = (
            min(max(count, 0), MAX_TOKENS)
            for count in (prompt, completion, cache_read, cache_write, reasoning)
        )
        cost_source: str = ModelCall.CostSource.PROVIDER
        if cost is None or not (cost.is_finite() and 0 <= cost <= MAX_COST):
            tariff = self.tariff(call.provider, call.model, call.is_free)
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
        for name, value in values.items():
            setattr(call, name, value)
        if not update(ModelCall, values, id=call.pk, rolled_up=False):
            rollups.correct(call.pk, values)  # it was given up for lost, and has ended after all


def extend_holds(bills: list[Bill], until: datetime) -> None:
    """Their open calls are still under way, and go on holding the most that they can spend."""
    keys = [
        call.pk for bill in bills for call in bill.calls[-1:] if call.outcome == call.Outcome.OPEN
    ]
    ModelCall.objects.filter(pk__in=keys, rolled_up=False).update(held_until=until)


def close_abandoned_calls(turn: str) -> None:
    """End the open calls of a turn whose process is gone. Their estimates stand."""
    open_calls = ModelCall.objects.filter(rolled_up=False, outcome=ModelCall.Outcome.OPEN)
    open_calls.filter(turn=turn).update(outcome=ModelCall.Outcome.STOPPED)
