"""Trying a model out: does it answer, and does it call a tool when asked to?"""

import asyncio
from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Literal

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.messages import AssistantMessage, Message, ToolResult, UserMessage
from copilot.agent.model import Completion, Model, ModelError, ModelRequest, ToolSpec
from copilot.conf import REQUEST_DEADLINE_MS
from copilot.preferences import selection
from copilot.preferences.catalogue import free_pool
from copilot.preferences.effective import Effective
from copilot.preferences.routes import Route, server_endpoint
from copilot.providers.errors import ProviderError
from copilot.providers.plan import Meter
from copilot.providers.retry import Retrying
from copilot.providers.vendors import FREE_ROTATE
from mcp_tools.errors import Refusal
from mcp_tools.runtime import wait_for

_TOOL = ToolSpec(
    "count_orders",
    "Count the orders that have a status.",
    {"type": "object", "properties": {"status": {"type": "string"}}, "required": ["status"]},
)
_QUESTION = UserMessage("How many orders are open? Use the tool.")
_MAX_TOKENS = 2048  # reasoning counts against it


@dataclass(frozen=True)
class Verdict:
    kind: Literal["tools", "text only", "error"]
    detail: str = ""
    report: str = ""  # the provider's own words, for whoever owns the account


def verify(route: Route, meter: Meter) -> Iterator[tuple[str, Verdict]]:
    """A name and a verdict for the route's model, or for each of the free pool's."""
    selection.prepare_route(route)
    endpoint = route.endpoint
    rotates = (endpoint.provider, endpoint.model) == ("openrouter", FREE_ROTATE)
    for name in free_pool() if rotates else [endpoint.model]:
        model = selection.single_attempt(route, replace(endpoint, model=name), meter)
        model = Retrying(model, selection.fitter_for(endpoint), retries=0)
        yield f"{endpoint.provider} {name}", _verdict(model)


def verify_default(preferences: Effective, meter: Meter) -> Iterator[tuple[str, Verdict]]:
    if conf.gateway_mode():
        yield "gateway", _verdict(selection.gateway_plan(preferences).connect(meter))
    else:
        yield from verify(Route(server_endpoint(preferences)), meter)


def _verdict(model: Model) -> Verdict:
    return wait_for(_probe(model, translation.get_language()))


async def _probe(model: Model, language: str | None) -> Verdict:
    """Two requests, because signatures and pairing are checked only when a call is sent back."""
    translation.activate(language or settings.LANGUAGE_CODE)
    try:
        async with asyncio.timeout(REQUEST_DEADLINE_MS.get() / 1000):
            reply = await _ask(model, _QUESTION)
            if not any(call.name == _TOOL.name for call in reply.calls):
                return Verdict("text only")
            results = (ToolResult(call.id, call.name, '{"count": 7}') for call in reply.calls)
            await _ask(model, _QUESTION, reply, *results)
    except TimeoutError:
        return Verdict("error", _("The model took too long to answer."))
    except ProviderError as error:
        status = f" (HTTP {error.status})" if error.status else ""
        return Verdict("error", error.message + status, error.report)
    except (ModelError, Refusal) as error:
        return Verdict("error", error.message)
    return Verdict("tools")


async def _ask(model: Model, *messages: Message) -> AssistantMessage:
    request = ModelRequest("Answer from the tools.", messages, _MAX_TOKENS, (_TOOL,))
    async with aclosing(model.stream(request)) as events:
        replies = [event.message async for event in events if isinstance(event, Completion)]
    return replies[-1]
