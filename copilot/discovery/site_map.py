"""The map of the site that the model gets before its first step, within a fixed budget.

The part in the system prompt depends on the caller's rights alone, so that providers can cache it.
On a large site each question also gets the models that it names. Those lines are made anew at
every turn and never stored: they come out the same while the rights do, and change with them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from django.utils.functional import cached_property

from copilot.agent.messages import Message, UserMessage
from copilot.discovery.memo import memo_for
from mcp_tools import Caller
from mcp_tools.encoding import dumps_plain
from mcp_tools.metrics.catalog import name_of
from mcp_tools.site_map.entries import LEGEND, entry, heading, meanings
from mcp_tools.site_map.index import ModelIndex
from mcp_tools.site_map.tools import may_ask_metrics
from mcp_tools.tables.table import Table

MAP_BYTES = 4000  # about 1,000 tokens
QUESTION_BYTES = 1800  # of these, on a site whose models do not all fit
MANY_MODELS = 25
MAX_SUBJECTS = 4
MAX_PATHS = 6

WHOLE = f"The models for query_metrics. {LEGEND}"
PART = f"The main models for query_metrics; find_models gives the others. {LEGEND}"
FOR_A_QUESTION = "[From the site's map, for the question below]"


class SiteMap:
    """Use it inside `caller.activated()`."""

    def __init__(self, caller: Caller, is_wanted: bool = True) -> None:
        self.text, self.is_whole = "", True
        self._described: frozenset[str] = frozenset()
        self._model_count = 0
        self._access = caller.access
        if is_wanted and may_ask_metrics(caller):
            self._memo = memo_for(caller)
            if "map" not in self._memo:
                self._memo["map"] = (*self._draw(), len(self._index.models))
            self.text, self.is_whole, self._described, self._model_count = self._memo["map"]

    @cached_property
    def _index(self) -> ModelIndex:
        return ModelIndex(self._access, self._memo.setdefault("metrics", {}))

    @property
    def is_of_large_site(self) -> bool:
        return bool(self.text) and (not self.is_whole or self._model_count > MANY_MODELS)

    @property
    def size(self) -> int:
        """The most bytes that it adds to a first request."""
        return _size(self.text) + (0 if self.is_whole else QUESTION_BYTES)

    def beside(self, messages: Sequence[Message]) -> list[Message]:
        """The messages, each question with what it needs and no earlier part of them has."""
        if self.is_whole:
            return list(messages)
        described, told = {self._index.models[name] for name in self._described}, []
        for message in messages:
            if isinstance(message, UserMessage) and (lines := self._for(message.text, described)):
                preamble = "\n".join([FOR_A_QUESTION, *lines, "", message.preamble]).strip()
                message = replace(message, preamble=preamble)
            told.append(message)
        return told

    def _draw(self) -> tuple[str, bool, frozenset[str]]:
        """The text, whether it is the whole map, and the models that it describes in full."""
        access, ranked = self._index.access, self._index.ranked
        entries, room = {}, MAP_BYTES - _size(WHOLE)
        for table in ranked:
            entries[table] = entry(access, table)
            if (room := room - _size(entries[table])) < 0:
                break
        else:
            return "\n".join([WHOLE, *entries.values()]), True, frozenset()
        # What the site's words mean comes before any model's fields, since it cannot be guessed.
        described, room = set(), MAP_BYTES - QUESTION_BYTES - _size(PART)
        briefs = {t: "\n ".join([heading(t), *meanings(access, t)]) for t in ranked}
        chosen = _within(room, ((table, text) for table, text in briefs.items() if "\n" in text))
        room -= sum(map(_size, chosen.values()))
        for table, text in entries.items():
            if (more := _size(text) - _size(chosen.get(table, ""))) <= room:
                chosen[table], room = text, room - more
                described.add(name_of(table))
        lines = [PART, *(chosen[table] for table in ranked if table in chosen)]
        return "\n".join(lines), False, frozenset(described)

    def _for(self, question: str, described: set[Table]) -> list[str]:
        index = self._index
        named = index.named_in(question)
        paths = {}
        # "Revenue by country" names no model with figures, and is likely about a main one.
        for table in dict.fromkeys([*named[:MAX_SUBJECTS], *index.ranked[:MAX_SUBJECTS]]):
            if found := list(islice(index.paths_named_in(question, table), MAX_PATHS)):
                paths[table] = f"{name_of(table)} has the paths: {' '.join(found)}"
        room = QUESTION_BYTES - _size(FOR_A_QUESTION) - 4
        paths = _within(room // 3, paths.items())
        room -= sum(map(_size, paths.values()))
        wanted = dict.fromkeys([*named[:MAX_SUBJECTS], *paths])
        missing = [table for table in wanted if table not in described]
        entries = _within(room, ((table, entry(index.access, table)) for table in missing))
        described.update(entries)
        return [*entries.values(), *paths.values()]


def _within(room: int, texts: Iterable[tuple[Table, str]]) -> dict[Table, str]:
    """Each text, in turn, that still fits."""
    chosen = {}
    for table, text in texts:
        if _size(text) <= room:
            chosen[table], room = text, room - _size(text)
    return chosen


def _size(text: str) -> int:
    """The size of the text as it is sent. Its quotes count for the line break after it."""
    return len(dumps_plain(text).encode()) if text else 0
