"""Every model call is in the ledger: first as an estimate, then as it turned out."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field

from copilot.agent.events import TextDelta, TokensUsed
from copilot.agent.history import size_of
from copilot.agent.model import Completion, Model, ModelEvent, ModelRequest, Usage
from copilot.providers.plan import Billing
from copilot.turns import admission
from mcp_tools import Caller
from mcp_tools.runtime import in_database
from usage.ledger import Bill
from usage.models import ModelCall

CHARS_PER_TOKEN = 4
CHARS_PER_TOOL_SCHEMA = 400  # typical; measuring each would cost more than the estimate is worth


class LedgerMeter:
    """Make it off the event loop, since it asks the host for the caller's unit and groups."""

    def __init__(self, caller: Caller, context: str, turn_id: str = "") -> None:
        self.caller = caller
        self.bill = Bill(admission.spender_for(caller, context), turn_id)
        self.turn_id = turn_id
        self.calls: list[Usage] = []

    def count(self, model: Model, billing: Billing) -> Model:
        return _Metered(self, model, billing)

    def admit_to_free_models(self) -> None:
        admission.admit_to_free_models(self.caller, self.turn_id)

    def total(self) -> TokensUsed:
        prompt = sum(usage.prompt for usage in self.calls)
        completion = sum(usage.completion for usage in self.calls)
        cached = sum(usage.cached for usage in self.calls)
        written = sum(usage.cache_write for usage in self.calls)
        return TokensUsed(prompt, completion, prompt + completion, cached, written)


@dataclass
class _Attempt:
    prompt_estimate: int
    outcome: str = "error"
    reported: Usage | None = None
    chars_written: int = 0
    started_at: float = field(default_factory=time.monotonic)

    @property
    def is_estimate(self) -> bool:
        return self.reported is None or self.outcome != "ok"

    def usage(self) -> Usage:
        usage = self.reported or Usage(prompt=self.prompt_estimate)
        if not self.is_estimate:
            return usage
        # A stream that broke off has written more than its last report says.
        written = -(-self.chars_written // CHARS_PER_TOKEN)
        return Usage(**{**vars(usage), "completion": max(usage.completion, written)})


@dataclass
class _Metered:
    meter: LedgerMeter
    model: Model
    billing: Billing

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        estimate = estimate_prompt(request)
        bill = self.meter.bill
        call = await in_database(bill.open_call, prompt_estimate=estimate, **vars(self.billing))
        attempt = _Attempt(estimate)
        try:
            async with aclosing(self.model.stream(request)) as events:
                async for event in events:
                    if isinstance(event, TextDelta):
                        attempt.chars_written += len(event.text)
                    elif isinstance(event, Usage):
                        attempt.reported = event
                    elif isinstance(event, Completion):
                        attempt.outcome, attempt.chars_written = "ok", size_of(event.message)
                    yield event
        except (asyncio.CancelledError, GeneratorExit):
            attempt.outcome = "ok" if attempt.outcome == "ok" else "stopped"
            raise
        finally:
            self.meter.calls.append(attempt.usage())
            await asyncio.shield(in_database(_close, bill, call, attempt, time.monotonic()))


def _close(bill: Bill, call: ModelCall, attempt: _Attempt, ended_at: float) -> None:
    usage = attempt.usage()
    bill.close_call(
        call,
        outcome=attempt.outcome,
        latency_ms=round((ended_at - attempt.started_at) * 1000),
        prompt=usage.prompt,
        completion=usage.completion,
        cache_read=usage.cached,
        cache_write=usage.cache_write,
        reasoning=usage.reasoning,
        cost=usage.cost,
        is_estimate=attempt.is_estimate,
    )


def estimate_prompt(request: ModelRequest) -> int:
    tools = sum(len(tool.description) + CHARS_PER_TOOL_SCHEMA for tool in request.tools)
    return (len(request.system) + tools + sum(map(size_of, request.messages))) // CHARS_PER_TOKEN
