"""The offer depends on the caller's rights alone, so it is the same from turn to turn."""

from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from copilot.agent.model import ToolSpec
from copilot.discovery import conf
from mcp_tools import Caller
from mcp_tools.encoding import dumps
from mcp_tools.tools.base import ModelTool, Tool

ENVELOPE_BYTES = 40  # what a provider's format puts around each tool


@dataclass(frozen=True)
class Offer:
    specs: list[ToolSpec]
    left_out: list[Tool]


_offers: WeakKeyDictionary[Caller, Offer] = WeakKeyDictionary()


def offered_tools(caller: Caller) -> list[ToolSpec]:
    """A permitted tool can be called by name, whether it is among these or not."""
    return offer_for(caller).specs


def offer_for(caller: Caller) -> Offer:
    if caller not in _offers:
        specs = _choose(caller)
        offered = {spec.name for spec in specs}
        left_out = [tool for tool in caller.access.tools if tool.wire_name not in offered]
        _offers[caller] = Offer(specs, left_out)
    return _offers[caller]


def spec_of(tool: Tool, caller: Caller) -> ToolSpec:
    return ToolSpec(tool.wire_name, tool.describe(caller), tool.input_schema(caller))


def _choose(caller: Caller) -> list[ToolSpec]:
    tools = caller.access.tools
    if len(caller.access.known) <= conf.SMALL_SITE_TOOLS.get():
        return [spec_of(tool, caller) for tool in tools]
    # SQL serves every table, and a host's own functions are what a model would not guess at.
    general = [tool for tool in tools if not tool.namespace]
    own = [tool for tool in tools if tool.namespace and not isinstance(tool, ModelTool)]
    by_model = [tool for tool in tools if isinstance(tool, ModelTool)]
    fitting = _while_they_fit(spec_of(tool, caller) for tool in (*general, *own, *by_model))
    # Some models' tools without the others' would draw the model to the wrong ones.
    return fitting if len(fitting) == len(tools) else fitting[: len(general) + len(own)]


def _while_they_fit(specs: Iterable[ToolSpec]) -> list[ToolSpec]:
    room, fitting = conf.OFFERED_TOOL_BYTES.get(), []
    for spec in specs:
        room -= len(dumps(spec).encode()) + ENVELOPE_BYTES
        if room < 0:
            break
        fitting.append(spec)
    return fitting
