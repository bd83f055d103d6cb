"""Every model call passes the quotas and is in the ledger: as an estimate, then corrected."""

import asyncio
import logging
import random
import threading
import time
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.utils import timezone

from copilot import conf
from copilot.agent.events import Notice, TextDelta, TokensUsed
from copilot.agent.model import Completion, Model, ModelError, ModelEvent, ModelRequest, Usage
from copilot.agent.trimming import size_of
from copilot.preferences.effective import preferences_of
from copilot.preferences.estimates import CHARS_PER_TOKEN, estimate_prompt, max_prompt
from copilot.preferences.failures import record_failure
from copilot.providers.errors import ProviderError
from copilot.providers.plan import Billing
from copilot.providers.telemetry import ModelOperation
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.runtime import in_database
from mcp_tools.versioned import VersionedRows
from usage.ledger import Bill
from usage.models import ModelCall, ModelPrice, QuotaRule
from usage.quotas import wording
from usage.quotas.gate import Claim, Gate, QuotaBusy, QuotaRefusal
from usage.quotas.limits import may_cover
from usage.spender import Spender

logger = logging.getLogger("copilot")


PRICES = VersionedRows(ModelPrice)
QUOTA_RULES = VersionedRows(QuotaRule, lambda user, tenant: may_cover(user))

# How long a call waits for room that other calls hold. A turn under way has more to lose.
FIRST_CALL_WAIT_S = 3
LATER_CALL_WAIT_S = 30
RETRY_PAUSE_S = 0.25


def spender_for(caller: Caller, context: str) -> Spender:
    return Spender(
        user_id=caller.user.pk,
        token=caller.token_id,
        tenant=caller.tenant,
        unit=caller.unit,
        context=context,
        group_ids=tuple(group.pk for group in caller.groups),
        is_staff=counts_as_staff(caller.user, context),
    )


def counts_as_staff(user: Any, context: str) -> bool:
    """For the default budgets. A gateway's project does, since it is a whole site."""
    is_staff = getattr(user, "is_staff", False) or getattr(user, "is_superuser", False)
    return bool(is_staff) or context == "gateway"


class LedgerMeter:
    """Make it off the event loop, since it asks the host for the caller's unit and groups.

    `lease` is for a stored turn. What its calls hold lapses after that long unless its heartbeat
    renews it, and a call's row is corrected by `settle` on the turn's next visit to the database.
    """

    def __init__(
        self, caller: Caller, context: str, turn_id: str = "", *, lease: timedelta | None = None
    ) -> None:
        self.caller = caller
        self.bill = Bill(spender_for(caller, context), turn_id, caller.prefetched.get(PRICES))
        self.gate = Gate(self.bill, caller.prefetched.get(QUOTA_RULES))
        self.turn_id = turn_id
        self.lease = lease
        self.calls: list[Usage] = []
        self._unsettled: deque[tuple[ModelCall, _Attempt, float]] = deque()
        self._settling = threading.Lock()

    def count(self, model: Model, billing: Billing) -> Model:
        return _Metered(self, model, billing)

    def check(self, billing: Billing) -> None:
        self.settle()
        try:
            with self._checking():
                self.gate.check(self._claim(billing))
        except QuotaRefusal as refused:
            raise _as_refusal(refused) from None

    def total(self) -> TokensUsed:
        prompt = sum(usage.prompt for usage in self.calls)
        completion = sum(usage.completion for usage in self.calls)
        cached = sum(usage.cached for usage in self.calls)
        written = sum(usage.cache_write for usage in self.calls)
        return TokensUsed(prompt, completion, prompt + completion, cached, written)

    async def open_call(self, billing: Billing, request: ModelRequest) -> ModelCall:
        """Raises `Refusal`. While it waits for room, it holds no connection."""
        gives_up_at = time.monotonic() + (LATER_CALL_WAIT_S if self.calls else FIRST_CALL_WAIT_S)
        while True:
            opening = asyncio.ensure_future(in_database(self._open_call, billing, request))
            try:
                return await asyncio.shield(opening)
            except asyncio.CancelledError:
                with suppress(QuotaRefusal):  # its thread goes on, and may yet write the row
                    await in_database(self.bill.withdraw, await opening)
                raise
            except QuotaRefusal as refused:
                if not isinstance(refused, QuotaBusy) or time.monotonic() >= gives_up_at:
                    raise _as_refusal(refused) from None
            await asyncio.sleep(RETRY_PAUSE_S * random.uniform(0.2, 1.8))

    async def close_call(self, call: ModelCall, attempt: "_Attempt") -> None:
        self.calls.append(attempt.usage())
        self._unsettled.append((call, attempt, time.monotonic()))
        if self.lease is None:
            await asyncio.shield(in_database(self.settle))

    @property
    def has_unsettled_calls(self) -> bool:
        return bool(self._unsettled)

    def settle(self) -> None:
        """Correct the rows of the calls that have ended."""
        with self._settling:
            while self._unsettled:
                self._correct(*self._unsettled[0])
                self._unsettled.popleft()

    def _correct(self, call: ModelCall, attempt: "_Attempt", ended_at: float) -> None:
        usage = attempt.usage()
        self.bill.close_call(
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
        if attempt.failure:
            record_failure(self.caller, call, attempt.failure)
        try:
            self.gate.after_call(call)
        except Exception:  # the answer is paid for, and the next check does this work again
            logger.exception("The quota's upkeep failed.", extra={"turn_id": self.turn_id})

    def _open_call(self, billing: Billing, request: ModelRequest) -> ModelCall:
        self.settle()
        estimate = estimate_prompt(request)
        # A provider may add to a prompt, which shows in what it has reported before.
        reported = max((usage.prompt for usage in self.calls), default=0)
        deadline = timedelta(milliseconds=conf.REQUEST_DEADLINE_MS.get())
        with self._checking():
            claim = replace(
                self._claim(billing),
                prompt_estimate=estimate,
                max_prompt=max(max_prompt(request), reported),
                max_completion=request.max_tokens,
                expires_at=timezone.now() + (self.lease or deadline),
            )
            return self.gate.open_call(claim)
        # The check has failed, and the operator prefers an answer to a refusal.
        return self.bill.open_call(prompt_estimate=estimate, **vars(billing))

    def _claim(self, billing: Billing) -> Claim:
        # A call outside any turn tests a connection, and is none of the day's free turns.
        is_capped = billing.is_free and self.turn_id
        limit = preferences_of(self.caller).free_daily_limit if is_capped else 0
        return Claim(**vars(billing), free_daily_limit=limit)

    @contextmanager
    def _checking(self) -> Iterator[None]:
        try:
            with timezone.override(self.caller.time_zone):
                yield
        except QuotaRefusal:
            raise
        except Exception:
            logger.exception("The quota check failed.", extra={"turn_id": self.turn_id})
            if not conf.QUOTA_FAIL_OPEN.get():
                raise QuotaRefusal("quota_unavailable", wording.unavailable()) from None


def _as_refusal(refused: QuotaRefusal) -> Refusal:
    details = {"resetAt": refused.reset_at} if refused.code == "quota_exceeded" else {}
    status = 503 if refused.code == "quota_unavailable" else 429
    return Refusal(refused.code, refused.message, status, details)


@dataclass
class _Attempt:
    prompt_estimate: int
    outcome: str = "error"
    reported: Usage | None = None
    chars_written: int = 0
    was_declined: bool = False  # the provider never took the request on
    failure: ProviderError | None = None
    started_at: float = field(default_factory=time.monotonic)

    @property
    def is_unbilled(self) -> bool:
        return self.was_declined and self.reported is None and not self.chars_written

    @property
    def is_estimate(self) -> bool:
        return not self.is_unbilled and (self.reported is None or self.outcome != "ok")

    def usage(self) -> Usage:
        if self.is_unbilled:
            return Usage(cost=Decimal(0))
        usage = self.reported or Usage(prompt=self.prompt_estimate)
        if not self.is_estimate:
            return usage
        # A stream that broke off has written more than its last report says.
        written = -(-self.chars_written // CHARS_PER_TOKEN)
        return replace(usage, completion=max(usage.completion, written))


@dataclass
class _Metered:
    meter: LedgerMeter
    model: Model
    billing: Billing

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        call = await self.meter.open_call(self.billing, request)
        attempt = _Attempt(call.prompt_tokens)
        try:
            for warning in self.meter.gate.new_warnings():
                yield Notice("quota_warning", warning)
            with ModelOperation(self.billing, request) as operation:
                async with aclosing(self.model.stream(request)) as events:
                    async for event in events:
                        operation.observe(event)
                        if isinstance(event, TextDelta):
                            attempt.chars_written += len(event.text)
                        elif isinstance(event, Usage):
                            attempt.reported = event
                        elif isinstance(event, Completion):
                            attempt.outcome, attempt.chars_written = "ok", size_of(event.message)
                        yield event
        except (ModelError, Refusal) as error:
            attempt.was_declined = not (isinstance(error, ModelError) and error.may_be_billed)
            attempt.failure = error if isinstance(error, ProviderError) else None
            raise
        except (asyncio.CancelledError, GeneratorExit):
            attempt.outcome = "ok" if attempt.outcome == "ok" else "stopped"
            raise
        finally:
            await self.meter.close_call(call, attempt)
