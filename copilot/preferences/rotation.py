"""OpenRouter's free pool: as the model `free-rotate`, and as a paid model's last resort."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.events import Notice, TextDelta
from copilot.agent.model import Model, ModelEvent, ModelRequest
from copilot.preferences.catalogue import free_pool
from copilot.preferences.models import Cooldown, Failover
from copilot.providers.endpoint import Endpoint, Patience
from copilot.providers.errors import ProviderError
from copilot.providers.plan import Billing, Meter
from mcp_tools import Caller
from mcp_tools.runtime import in_database

# Others are the request's or the key's fault: with them one user could cool the whole pool.
_THE_MODELS_FAULT = {
    "provider_empty",
    "provider_garbled",
    "provider_interrupted",
    "provider_not_found",
    "provider_rate_limit",
    "provider_timeout",
    "provider_unavailable",
    "provider_unreachable",
}
_LONGEST_COOLDOWN_S = 3600


class FreeRotation:
    """Tries one free model after another, until one starts to answer.

    With `paid`, that model goes first, and the pool is used only once its credit is spent.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        connect: Callable[[Endpoint], Model],
        caller: Caller,
        meter: Meter,
        paid: Model | None = None,
    ) -> None:
        patience = Patience(conf.FREE_FIRST_TOKEN_MS.get() / 1000, conf.FREE_STALL_MS.get() / 1000)
        self._endpoint = replace(endpoint, patience=patience)
        self._connect = connect
        self._owner = {"user": caller.user, "tenant": caller.tenant, "turn_id": meter.turn_id}
        self._meter = meter
        self._paid = paid
        self._pool: list[str] = []  # read when first needed; whichever answered last is first

    async def stream(self, request: ModelRequest) -> AsyncGenerator[ModelEvent, None]:
        failures = 0
        while True:
            if not self._paid:
                self._pool = self._pool or await in_database(self._read_pool)
            model = self._paid or self._connect(replace(self._endpoint, model=self._pool[0]))
            has_spoken = False
            try:
                async with aclosing(model.stream(request)) as events:
                    async for event in events:
                        has_spoken = has_spoken or isinstance(event, TextDelta)
                        yield event
                return
            except ProviderError as error:
                if self._paid:
                    if has_spoken or not _is_out_of_credit(error):
                        raise
                    yield await self._leave_paid(error)
                    continue
                failures += 1
                # The daily cap is the account's, so the next model would only hit it too.
                must_stop = has_spoken or error.code == "provider_daily_limit"
                is_last = must_stop or failures == len(self._pool)
                failed, self._pool = self._pool[0], [*self._pool[1:], self._pool[0]]
                await in_database(self._record, failed, "" if is_last else self._pool[0], error)
                if is_last and (must_stop or error.code not in _THE_MODELS_FAULT):
                    raise
                if is_last:
                    raise ProviderError("free_models_busy") from None
            if failures == 1:
                message = _("The free model %(model)s did not answer, so another is being tried.")
                yield Notice("model_failover", message % {"model": failed})

    async def _leave_paid(self, error: ProviderError) -> Notice:
        self._pool = await in_database(self._read_pool)
        await in_database(self._meter.check, Billing("openrouter", self._pool[0], is_free=True))
        self._paid = None
        await in_database(self._record, self._endpoint.model, self._pool[0], error)
        message = _("The credit for %(model)s is spent, so a free model is answering instead.")
        return Notice("free_fallback", message % {"model": self._endpoint.model})

    def _read_pool(self) -> list[str]:
        live = Cooldown.objects.filter(
            account=self._endpoint.account_mark, until__gt=timezone.now()
        )
        cooling = {row.model: row.until.timestamp() for row in live}
        return sorted(free_pool(), key=lambda model: cooling.get(model, 0))

    def _record(self, failed: str, following: str, error: ProviderError) -> None:
        Failover.objects.create(
            from_model=failed,
            to_model=following,
            reason=error.code,
            status=error.status,
            **self._owner,
        )
        if error.code in _THE_MODELS_FAULT:
            asked = min(error.retry_after, _LONGEST_COOLDOWN_S)
            seconds = max(conf.FREE_COOLDOWN_MS.get() / 1000, asked)
            state = {"reason": error.code, "until": timezone.now() + timedelta(seconds=seconds)}
            which = {"model": failed, "account": self._endpoint.account_mark}
            Cooldown.objects.filter(until__lt=timezone.now()).delete()
            if not Cooldown.objects.filter(**which).update(**state):
                Cooldown.objects.bulk_create([Cooldown(**which, **state)], ignore_conflicts=True)


def _is_out_of_credit(error: ProviderError) -> bool:
    return error.code == "provider_credit" and error.status in (402, 403, None)
