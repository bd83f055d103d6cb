"""The offer depends on the caller's rights alone, so it is the same from turn to turn.

It asks about no more tools than it has room for, so that a large site's turn costs little more.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from copilot import conf
from copilot.agent.model import ToolSpec
from copilot.blocks.schemas import GUIDE
from copilot.discovery.search import index_for, spec_of
from copilot.discovery.site_map import SiteMap
from copilot.discovery.tools import FindTools, UseTool
from copilot.toolbox import ChatTool, chat_tools_for
from copilot.turns.prompt import RULES
from mcp_tools import Caller
from mcp_tools.encoding import dumps
from mcp_tools.features import Feature
from mcp_tools.site_map.tools import FindModels
from mcp_tools.tools.base import Tool

ENVELOPE_BYTES = 32  # what a provider's format puts around each tool
RESERVED_BYTES = 700  # who the user is, a question, and the request's own options
MAX_TOOLS = 80  # with the chat's own, this stays under the 128 that providers accept

READS, WRITES = ("list", "get"), ("update", "create", "delete")
# On a large site these are named without their schemas, which makes room for the map.
SELDOM_USED = (
    *("show_area_chart", "show_funnel", "show_gauge", "show_heatmap"),
    *("show_progress", "show_scatter", "show_timeline"),
)
MORE_TOOLS = (
    "The user has more tools than you were given, to read and maybe change what is listed below. "
    "Search with find_tools before you say that something cannot be done, and call what you find "
    "with use_tool."
)
NO_SQL = "This user may not use SQL. Answer with query_metrics and the other tools."
MORE_BLOCKS = "use_tool also calls these, which take what the other show_ tools take:"


@dataclass(frozen=True)
class Offer:
    """What the model is told that it can use. Any permitted tool can be called by its name."""

    specs: list[ToolSpec]
    chat_tools: dict[str, ChatTool]
    site_map: SiteMap
    index: str = ""  # of the tools that are left out

    @property
    def text(self) -> str:
        """For the system prompt."""
        return "\n\n".join(filter(None, [self.site_map.text, self.index]))


def offer_for(caller: Caller, has_map: bool = True) -> Offer:
    """Call it inside `caller.activated()`."""
    own, site_map = chat_tools_for(caller), SiteMap(caller, is_wanted=has_map)
    index, named = f"{MORE_TOOLS}\n{index_for(caller)}", []
    if site_map.is_of_large_site and UseTool.name in own:
        named = [own[name] for name in SELDOM_USED if name in own]
    if named:
        index = "\n".join([index, MORE_BLOCKS, *(f"{t.name}: {t.description}" for t in named)])
    described = [tool for tool in own.values() if tool not in named]
    taken = _fixed_bytes(*described) + site_map.size + len(dumps(index).encode())
    room = conf.first_request_bytes(site_map.is_of_large_site) - taken
    specs, has_all = _data_tools(caller, room, site_map)
    if has_all and not named:
        own = {name: t for name, t in own.items() if not isinstance(t, FindTools | UseTool)}
        described, index = list(own.values()), ""
    own_specs = list(map(_spec_of_own, described))
    if not caller.can(Feature.WRITE_SQL):
        own_specs, index = list(map(_without_sql, own_specs)), f"{index}\n\n{NO_SQL}".strip()
    return Offer([*specs, *own_specs], own, site_map, index)


@cache
def _spec_of_own(tool: ChatTool) -> ToolSpec:
    return tool.spec()


def _without_sql(spec: ToolSpec) -> ToolSpec:
    properties = spec.input_schema.get("properties", {})
    kept = {name: schema for name, schema in properties.items() if name != "sql"}
    return replace(spec, input_schema=spec.input_schema | {"properties": kept})


def _data_tools(caller: Caller, room: int, site_map: SiteMap) -> tuple[list[ToolSpec], bool]:
    """Those that fit, and whether they are all."""
    specs: list[ToolSpec] = []
    for group in _groups(caller, site_map):
        before = len(specs)
        for tool in filter(caller.access.permits, group):
            specs.append(spec_of(tool, caller))
            room -= _size(specs[-1])
            # The prompt names the tools that serve every model, so those are always given.
            if tool.namespace and (room < 0 or len(specs) > MAX_TOOLS):
                return specs[:before], False
    return specs, True


def _groups(caller: Caller, site_map: SiteMap) -> Iterator[list[Tool]]:
    """Most useful first. A verb comes for all models or none, or it would favour some."""
    by_verb: dict[str, list[Tool]] = {}
    for tool in caller.access.known.values():
        if not (tool.name == FindModels.name and site_map.is_whole):
            by_verb.setdefault(getattr(tool, "verb", ""), []).append(tool)
    functions = sorted(by_verb.pop("", []), key=lambda tool: bool(tool.namespace))
    # A host's own functions are what a model would not guess at.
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
    return spec.size + ENVELOPE_BYTES
