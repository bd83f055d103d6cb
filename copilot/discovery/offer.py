"""The offer depends on the caller's rights alone, so it is the same from turn to turn.

It asks about no more tools than it has room for, so that a large site's turn costs little more.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from weakref import WeakKeyDictionary

from copilot.agent.model import ToolSpec
from copilot.blocks.schemas import GUIDE
from copilot.discovery import conf
from copilot.discovery.search import index_for
from copilot.prompt import RULES
from copilot.toolbox import ChatTool, chat_tools
from mcp_tools import Caller
from mcp_tools.encoding import dumps
from mcp_tools.tools.base import Tool

ENVELOPE_BYTES = 32  # what a provider's format puts around each tool
RESERVED_BYTES = 1000  # who the user is, a question, and the request's own options
MAX_TOOLS = 80  # with the chat's own, this stays under the 128 that providers accept

READS, WRITES = ("list", "get"), ("update", "create", "delete")


@dataclass(frozen=True)
class Offer:
    specs: list[ToolSpec]
    index: str = ""  # of what the caller's tools are about, if some are left out


_offers: WeakKeyDictionary[Caller, Offer] = WeakKeyDictionary()


def offered_tools(caller: Caller) -> list[ToolSpec]:
    """A permitted tool can be called by name, whether it is among these or not."""
    return offer_for(caller).specs


def offer_for(caller: Caller) -> Offer:
    if caller not in _offers:
        _offers[caller] = _choose(caller)
    return _offers[caller]


def spec_of(tool: Tool, caller: Caller) -> ToolSpec:
    return ToolSpec(tool.wire_name, tool.describe(caller), tool.input_schema(caller))


def _choose(caller: Caller) -> Offer:
    index = index_for(caller)
    taken = _fixed_bytes(*chat_tools.values()) + len(dumps(index).encode())
    room = conf.FIRST_REQUEST_BYTES.get() - taken
    specs: list[ToolSpec] = []
    for group in _groups(caller):
        before = len(specs)
        for tool in filter(caller.access.permits, group):
            specs.append(spec_of(tool, caller))
            room -= _size(specs[-1])
            if room < 0 or len(specs) > MAX_TOOLS:
                return Offer(specs[:before], index)
    return Offer(specs)


def _groups(caller: Caller) -> Iterator[list[Tool]]:
    """Most useful first. A verb comes for all models or none, or it would favour some."""
    by_verb: dict[str, list[Tool]] = {}
    for tool in caller.access.known.values():
        by_verb.setdefault(getattr(tool, "verb", ""), []).append(tool)
    functions = sorted(by_verb.pop("", []), key=lambda tool: bool(tool.namespace))
    # SQL serves every table, and a host's own functions are what a model would not guess at.
    yield from ([tool] for tool in functions if tool.lane == Tool.lane)
    sql = caller.access.named("query_db")
    for verb in (*WRITES, *READS) if sql and caller.access.permits(sql) else (*READS, *WRITES):
        yield by_verb.pop(verb, [])
    yield from by_verb.values()  # the actions of admins and viewsets
    yield from ([tool] for tool in functions if tool.lane != Tool.lane)  # of outside servers


@cache
def _fixed_bytes(*own: ChatTool) -> int:
    return RESERVED_BYTES + len(dumps(RULES + GUIDE).encode()) + sum(_size(t.spec()) for t in own)


def _size(spec: ToolSpec) -> int:
    return len(dumps(vars(spec)).encode()) + ENVELOPE_BYTES
