"""What a question refers to: tables, columns, values, periods and numbers."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from copilot.blocks.dates import Calendar
from copilot.compact import cues
from copilot.compact.catalog import Attribute, Catalog, Entity
from copilot.compact.mentions import Matcher
from copilot.compact.periods import periods_in
from copilot.compact.values import stored_values
from copilot.compact.words import COMMON, fold, numbers_in, positions, split, stem, stems
from mcp_tools import Caller

MAX_TABLES = 5
MAX_QUESTION_CHARS = 1000
FEW_VALUES = 6

Thing = TypeVar("Thing", Entity, Attribute)
_LINKING_WORDS = frozenset(stems("in for by per with from at on do does is are and or did"))


@dataclass(frozen=True)
class Exchange:
    """An earlier question, and the draft that answered it."""

    question: str
    draft: str


class Reading:
    """Make it inside `caller.activated()`. After that it needs no database."""

    def __init__(self, caller: Caller, question: str, earlier: Exchange | None = None) -> None:
        self.catalog = Catalog(caller)
        self.question = question.strip()
        self.calendar = Calendar(caller)
        self.user_id = str(caller.user.pk)
        self.words = stems(question)
        self.periods = periods_in(question)
        self.numbers = numbers_in(question)

        entities = list(self.catalog.entities.values())
        self.entities = self._named(entities)
        self.attributes = self._named(self.catalog.attributes())
        self.earlier = earlier if earlier and self._refers_back() else None
        self.glossary = {
            (entity, str(term)): str(meaning)
            for entity in entities
            for term, meaning in getattr(entity.table.manifest, "glossary", {}).items()
            if positions(stems(str(term)), self.words)
        }

        anchors = [*self.entities, *self._earlier_entities()]
        distances = {e: self.catalog.distance(anchors, e) if anchors else 0 for e in entities}
        self.stored = stored_values(sorted(entities, key=distances.__getitem__), question)
        self.stored.update({a: set(a.choices) for a in self.catalog.attributes() if a.choices})
        matcher = Matcher(question, self.entities, self.attributes, distances.__getitem__)
        self.mentions = matcher.mentions(self.stored)
        # "Support" names no table in "Premium Support".
        in_values = {i for group in self.mentions for i in group[0].positions}
        self.entities = {e: at for e, at in self.entities.items() if not at <= in_values}
        self.attributes = {a: at for a, at in self.attributes.items() if not at <= in_values}
        self._explained = matcher.taken | in_values

    def says(self, cue: re.Pattern[str]) -> bool:
        return bool(cue.search(self.text))

    @cached_property
    def text(self) -> str:
        return fold(self.question).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")

    @cached_property
    def unexplained(self) -> list[str]:
        """The words that mean something, but name nothing in the caller's data."""
        known = COMMON | {w for name in self.periods for w in stems(name)}
        known |= {w for _entity, term in self.glossary for w in stems(term)}
        known |= {w for e in self.focus for a in e.attributes for w in stems(a)}
        return [
            fold(word)
            for i, word in enumerate(split(self.question))
            if i not in self._explained and stem(word) not in known and word.isalpha()
        ]

    @property
    def is_about_data(self) -> bool:
        return bool(self.entities or self.attributes or self.mentions or self.glossary)

    @cached_property
    def focus(self) -> list[Entity]:
        """The tables that the model is shown, the likeliest first."""
        chosen = [*self.entities, *self._earlier_entities(), *(e for e, _term in self.glossary)]
        chosen += [group[0].attribute.entity for group in self.mentions]
        for at in self.attributes.values():
            rivals = [a for a, other in self.attributes.items() if other & at]
            if not any(a.entity in chosen for a in rivals):
                longest = max(len(self.attributes[a]) for a in rivals)
                owners = [a.entity for a in rivals if len(self.attributes[a]) == longest]
                chosen += sorted(owners, key=lambda e: self.catalog.distance(chosen, e))[:2]
        chosen += self._hinted_at(chosen)
        if not chosen:
            chosen = sorted(self.catalog.entities.values(), key=self._importance, reverse=True)
        return list(dict.fromkeys(chosen))[:MAX_TABLES]

    def few_values(self, attribute: Attribute) -> list[str]:
        """All of a column's values, where there are only a few."""
        if attribute.choices:
            return list(attribute.choices)
        values = sorted(self.stored.get(attribute, ()))
        is_short = len(values) <= FEW_VALUES and sum(map(len, values)) <= 8 * FEW_VALUES
        return values if is_short and attribute not in attribute.entity.titles else []

    def entities_after(self, cue: re.Pattern[str]) -> list[Entity]:
        """The table named soon after each cue: invoice, in "how many overdue invoices"."""
        found: list[Entity] = []
        for match in cue.finditer(self.text):
            start = len(split(self.text[: match.end()]))
            for position in range(start, min(start + 4, len(self.words))):
                named = [entity for entity, at in self.entities.items() if position in at]
                found += named[:1]
                is_linking = self.words[position] in _LINKING_WORDS
                if named or (is_linking and position not in self._explained and position > start):
                    break
        return found

    def _named(self, things: list[Thing]) -> dict[Thing, set[int]]:
        """In the question's order. "Invoice line" does not also name the invoice."""
        found = {t: set().union(*(positions(p, self.words) for p in t.phrases)) for t in things}
        found = {thing: at for thing, at in found.items() if at}
        kept = [
            thing
            for thing, at in found.items()
            if isinstance(thing, Attribute) or not any(at < other for other in found.values())
        ]
        return {thing: found[thing] for thing in sorted(kept, key=lambda t: min(found[t]))}

    def _refers_back(self) -> bool:
        return self.says(cues.REFERS_BACK) or (not self.entities and self.says(cues.PRONOUN))

    def _earlier_entities(self) -> list[Entity]:
        names = re.findall(r"(?:FROM (\w+)|(\w+)\.)", self.earlier.draft if self.earlier else "")
        return [e for pair in names if (e := self.catalog.entities.get("".join(pair)))]

    def _hinted_at(self, chosen: list[Entity]) -> list[Entity]:
        """Tables whose description or column names have a word that the chosen ones lack."""
        open_words = {w for i, w in enumerate(self.words) if i not in self._explained} - COMMON
        open_words -= {word for entity in chosen for word in _vocabulary(entity)}
        hinted = [e for e in self.catalog.entities.values() if open_words & _vocabulary(e)]
        return sorted(hinted, key=lambda e: self.catalog.distance(chosen, e))[:2]

    def _importance(self, entity: Entity) -> int:
        attributes = entity.attributes.values()
        kinds = any(a.is_measure for a in attributes) + any(a.is_date for a in attributes)
        return kinds * 2 + len(self.catalog.neighbours(entity))


def _vocabulary(entity: Entity) -> set[str]:
    manifest = entity.table.manifest
    texts = [entity.name, entity.table.description, *getattr(manifest, "glossary", {}).values()]
    texts += [a.name for a in entity.attributes.values() if not a.is_key]
    return {word for text in texts for word in stems(str(text))}
