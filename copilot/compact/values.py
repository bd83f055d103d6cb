"""The texts in the caller's own rows, so that the model need not guess at their spelling."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from threading import Timer

from django.db import DatabaseError

from copilot.compact.catalog import Attribute, Entity
from mcp_tools.errors import ToolError
from mcp_tools.internals.queries import any_of
from mcp_tools.runtime.time_limit import TimeLimit
from mcp_tools.words import stems_of, words_of

logger = logging.getLogger("copilot")

# A table's first rows are compared loosely. Beyond them, only what the database can search for.
ROWS_READ = 2000
ROWS_SEARCHED = 200
WORDS_SEARCHED = 8
MAX_VALUE_CHARS = 80
TIME_LIMIT_MS = 3000
FEW = 10
MAX_FEW_CHARS = 300
SHORT_LIST = 30
MAX_MENTIONS = 5
MIN_LIKENESS = 0.85


class Values:
    """As many as time allows. Masked columns are not read."""

    def __init__(self, entities: Iterable[Entity], question: str) -> None:
        self._question, self._words = question, words_of(question)
        self._named: dict[range, list[str]] = {}  # the values that these words spell in full
        self._stored: dict[Attribute, Counter[str]] = {}
        sought = sorted(set(question.split()), key=lambda word: (-len(word), word))
        limit = TimeLimit(TIME_LIMIT_MS)
        timer = Timer(limit.remaining, limit.expire)
        timer.start()
        try:
            with limit.enforced():
                for entity in entities:
                    self._read(entity, [word.strip("?!.,:;'\"") for word in sought])
        except (DatabaseError, ToolError):
            logger.warning("Looking up values was cut short.", exc_info=not limit.is_over)
        finally:
            timer.cancel()

    def few(self) -> dict[Attribute, list[str]]:
        """Of the columns that are used as if they had choices, as many as there is room for."""
        found, room = {}, MAX_FEW_CHARS
        for attribute, counts in self._stored.items():
            size = len(f"{attribute} {', '.join(counts)}")
            if 0 < len(counts) <= min(FEW, counts.total() / 2) and size <= room:
                found[attribute], room = sorted(counts), room - size
        return found

    def lists(self, entity: Entity) -> dict[Attribute, list[str]]:
        """The table's columns that have choices or few values."""
        few = self.few()
        own = {a: list(a.choices) or few.get(a, []) for a in entity.attributes.values()}
        return {attribute: listed for attribute, listed in own.items() if listed}

    def mentioned(self, schema: str) -> list[tuple[Attribute, str]]:
        """Those that clearly occur in the question. A small model uses all that it is told."""
        known, found = stems_of(schema), []
        titles = {a: counts for a, counts in self._stored.items() if a in a.entity.titles}
        # A word that also stands inside other names is an ordinary one, and shortens none.
        inner = {word for own in titles.values() for name in own for word in words_of(name)[1:]}
        shorts = [(at, w) for at, w in enumerate(self._words) if len(w) > 2 and w not in inner]
        for attribute, counts in self._stored.items():
            is_title = attribute in titles
            # In a long list, three letters start some name by chance.
            own = [s for s in shorts if is_title and (len(s[1]) > 3 or len(counts) <= SHORT_LIST)]
            for value in counts:
                score, words = self._match(value, own) or (0, range(0))
                # A lone word that the schema has is meant as that, and not as part of a name.
                if words and (len(words) > 1 or not stems_of(self._words[words[0]]) <= known):
                    # A first name more likely means one of five reps than one of many contacts.
                    rank = score, is_title, -len(counts) if score <= 1 else 0
                    found.append((rank, words, attribute, value))
        found.sort(key=lambda each: (each[0], str(each[2]), each[3]), reverse=True)
        best: dict[int, tuple[float, bool, int]] = {}
        # Each word counts for the values that fit it best.
        kept = []
        for rank, words, attribute, value in found:
            if all(best.setdefault(at, rank) == rank for at in words):
                kept.append((attribute, value))
                if rank[0] > 1:
                    self._named.setdefault(words, []).append(value)
        once = {(attribute.entity, value): (attribute, value) for attribute, value in kept[::-1]}
        return list(once.values())[-MAX_MENTIONS:]

    def left_out(self, draft: str, entities: Iterable[Entity]) -> list[str]:
        """The mentioned values, and choices of the draft's tables, that the draft does not have."""
        named, written = dict(self._named), set(words_of(draft))
        taken = {at for words in named for at in words}
        for listed in (listed for entity in entities for listed in self.lists(entity).values()):
            for value in listed:
                if (match := self._match(value, [])) and taken.isdisjoint(match[1]):
                    named[match[1]] = [value]
        return [
            values[0]
            for words, values in named.items()
            if not written.issuperset(self._words[words.start : words.stop])
            and not any(written.issuperset(words_of(value)) for value in values)
        ]

    def spelling(self, attribute: Attribute, text: str) -> str | None:
        """The one stored value or choice that this is, apart from case, accents and spacing."""
        known = attribute.choices or {value: value for value in self._stored.get(attribute, ())}
        if text in known:
            return text
        same = [v for v, label in known.items() if words_of(text) in map(words_of, (v, label))]
        if same or attribute.choices:
            return same[0] if len(same) == 1 else None
        column = attribute.column
        is_stored = attribute.entity.table.rows([column]).filter(**{column.alias: text}).exists()
        return text if is_stored else None

    def has_only_words(self, attribute: Attribute) -> bool:
        """Whether its values are known, and none is a number that is kept as text."""
        known = list(attribute.choices) or list(self._stored.get(attribute, ()))
        return bool(known) and not any(re.match(r"\s*[-+.]*\d", value) for value in known)

    def _match(self, value: str, shorts: list[tuple[int, str]]) -> tuple[float, range] | None:
        """How well the value fits, and which of the question's words it takes."""
        parts = words_of(value)
        text, size = " ".join(parts), len(parts)
        # A code such as ARE, for the Emirates, counts only in its own letter case.
        is_code = len(text) <= 3 and value.isalpha() and not value.islower()
        is_too_short = len(text) < (3 if value.islower() else 2)
        if is_too_short or text.isdigit() or (is_code and value not in self._question):
            return None
        for at in range(len(self._words) - size + 1):
            if likeness := min(map(_likeness, parts, self._words[at:])):
                return size + likeness, range(at, at + size)
        # People shorten a short name to its first word.
        for at, word in shorts if 1 < size <= 3 else ():
            if likeness := _likeness(parts[0], word):
                return likeness, range(at, at + 1)
        return None

    def _read(self, entity: Entity, words: list[str]) -> None:
        attributes = [a for a in entity.attributes.values() if a.is_free_text and not a.target]
        if not attributes:
            return
        columns = [attribute.column for attribute in attributes]
        table = entity.table.rows(columns).order_by().values_list(*(c.expression for c in columns))
        rows = list(table[:ROWS_READ])
        for word in filter(None, words[:WORDS_SEARCHED] if len(rows) == ROWS_READ else ()):
            matches = any_of((f"{c.alias}__icontains", word) for c in columns)
            rows += table.filter(matches)[:ROWS_SEARCHED]
        for attribute, cells in zip(attributes, zip(*rows, strict=True), strict=False):
            texts = (cell for cell in cells if isinstance(cell, str))
            self._stored[attribute] = Counter(t for t in texts if 0 < len(t) <= MAX_VALUE_CHARS)


def _likeness(stored: str, typed: str) -> float:
    """A slip leaves the first letter and the digits alone: another number is another thing."""
    if stored == typed:
        return 1
    if stored == f"{typed}s" and len(typed) > 2:
        return MIN_LIKENESS
    if stored[0] != typed[0] or len(stored) < 6 or abs(len(stored) - len(typed)) > 2:
        return 0
    if list(filter(str.isdigit, stored)) != list(filter(str.isdigit, typed)):
        return 0
    ratio = SequenceMatcher(None, stored, typed).ratio()
    return ratio if ratio >= MIN_LIKENESS else 0
