"""Finding tools by words, and the index that tells the model which words to try."""

from copilot.agent.model import ToolSpec
from mcp_tools import Caller
from mcp_tools.tools.base import ModelTool, Tool
from mcp_tools.words import WordIndex, stems_of

MAX_INDEX_BYTES = 2200


class Catalogue:
    """One caller's tools, by the words in their names, labels and descriptions."""

    def __init__(self, caller: Caller) -> None:
        self.tools = caller.access.tools
        self._index = WordIndex[Tool]()
        for tool in self.tools:
            self._index.add(tool, tool.wire_name, str(tool.label), tool.describe(caller))

    def search(self, query: str) -> list[Tool]:
        """The tools that match, best first. With no words, all of them."""
        spelt = next((tool.wire_name for tool in self.tools if tool.name == query.strip()), query)
        return self._index.search(spelt) if stems_of(query) else self.tools


def spec_of(tool: Tool, caller: Caller) -> ToolSpec:
    return ToolSpec(tool.wire_name, tool.describe(caller), tool.input_schema(caller))


def index_for(caller: Caller) -> str:
    """What the caller's tools are about, by namespace: as many names as there is room for."""
    subjects: dict[str, dict[str, None]] = {}
    for tool in caller.access.known.values():
        namespace, subject = tool.namespace or "general", _subject(tool)
        # One permitted tool is enough to name a model, and the others are not asked about.
        if subject not in subjects.get(namespace, ()) and caller.access.permits(tool):
            subjects.setdefault(namespace, {})[subject] = None
    shown = max(map(len, subjects.values()), default=0)
    while True:
        index = "\n".join(_line(name, list(names), shown) for name, names in subjects.items())
        if len(index.encode()) <= MAX_INDEX_BYTES or not shown:
            return index.encode()[:MAX_INDEX_BYTES].decode(errors="ignore")
        shown = shown * 9 // 10


def _line(namespace: str, names: list[str], shown: int) -> str:
    more = [f"{len(names) - shown} more"] if len(names) > shown else []
    return f"{namespace}: {', '.join([*names[:shown], *more])}"


def _subject(tool: Tool) -> str:
    if isinstance(tool, ModelTool):
        return str(tool.manifest.model._meta.model_name)
    return getattr(tool, "subject", "") or tool.name.rpartition(".")[2]
