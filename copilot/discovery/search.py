"""Finding tools by words, and the index that tells the model which words to try."""

import math
import re

from mcp_tools import Caller
from mcp_tools.tools.base import ModelTool, Tool

MAX_INDEX_BYTES = 2200
TITLE_WEIGHT = 4  # of a word in a tool's name or label, against one in its description

_WORD = re.compile(r"[^\W_]+")
_PLURAL = re.compile(r"(ies|es|s|e|y)$")


class Catalogue:
    """One caller's tools, by the words in their names, labels and descriptions."""

    def __init__(self, caller: Caller) -> None:
        self.tools = caller.access.tools
        self.weights: dict[str, dict[Tool, int]] = {}
        for tool in self.tools:
            title = dict.fromkeys(_stems(f"{tool.name} {tool.label}"), TITLE_WEIGHT)
            for stem, weight in (dict.fromkeys(_stems(tool.describe(caller)), 1) | title).items():
                self.weights.setdefault(stem, {})[tool] = weight

    def search(self, query: str) -> list[Tool]:
        """The tools that match, best first. With no words, all of them."""
        wanted, name = _stems(query), query.strip()
        if not wanted:
            return self.tools
        scores = {tool: math.inf for tool in self.tools if name in (tool.name, tool.wire_name)}
        for stem in sorted(wanted):
            # A model's name is written as one word, so a part of it counts too.
            weights = {tool: 1 for tool in self.tools if stem in tool.name}
            weights |= self.weights.get(stem, {})
            rarity = math.log(1 + len(self.tools) / max(len(weights), 1))
            for tool, weight in weights.items():
                scores[tool] = scores.get(tool, 0) + weight * rarity
        return sorted(scores, key=lambda tool: (-scores[tool], len(_subject(tool))))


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


def _stems(text: str) -> set[str]:
    return {_PLURAL.sub("", word) or word for word in _WORD.findall(text.casefold())}
