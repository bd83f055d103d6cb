"""What a question refers to: tables, columns, values, periods and numbers."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from copilot.compact import cues
from copilot.compact.catalog import Attribute, Catalog, Entity
from copilot.compact.mentions import Matcher
from copilot.compact.periods import periods_in
from copilot.compact.values import stored_values
from copilot.compact.words import COMMON, fold, numbers_in, positions, split, stem, stems
from mcp_tools import Caller
from mcp_tools.periods import Calendar

MAX_TABLES = 5
MAX_QUESTION_CHARS = 1000
FEW_VALUES = 6

Thing = TypeVar("Thing", Entity, Attribute)
_LINKING_WORDS = frozenset(stems("in for by per with from at on do does is are and or did"))
_FILLERS = frozenset(stems("the of my our their different distinct unique"))


@dataclass(frozen=True)
class EarlierQuestion:
    """An earlier question, and the draft that answered it."""

    question: str
    draft: str


class Reading:
    """What a question names. Make it inside `caller.activated()`; later it needs no database."""

    def __init__(
        self, caller: Caller, question: str, earlier: EarlierQuestion | None = None
    ) -> None:
        self.catalog = Catalog(caller)
        self.question = question.strip()
        # The nearest verified questions, each with its SQL or with what it computes in words.
        self.examples: list[tuple[str, str]] = []
        self.meanings: list[tuple[str, str]] = []
        self.calendar = Calendar(caller)
        self.user_id = str(caller.user.pk)
        self.words = stems(question)
        self.periods = periods_in(question)
        self.numbers = numbers_in(question)

        entities = list(self.catalog.entities.values())
        self.entities = self._named(entities)
        counting = {i for match in cues.COUNT.finditer(self.text) for i in self._span(match)}
        named = self._named(self.catalog.attributes())
        self.attributes = {a: at for a, at in named.items() if not at <= counting}
        self.earlier = earlier if earlier and self._refers_back() else None

        anchors = [*self.entities, *self.earlier_entities]
        distances = {e: self.catalog.distance(anchors, e) if anchors else 0 for e in entities}
        self.stored = stored_values(sorted(entities, key=distances.__getitem__), question)
        self.stored.update({a: set(a.choices) for a in self.catalog.attributes() if a.choices})
        matcher = Matcher(question, self.entities, self.attributes, distances.__getitem__)
        self.mentions = matcher.mentions(self.stored)
        # "Support" names no table in "Premium Support".
        in_values = {i for group in self.mentions for i in group[0].positions}
        self.entities = {e: at for e, at in self.entities.items() if not at <= in_values}
        self.attributes = {a: at for a, at in self.attributes.items() if not at <= in_values}
        self.table_words = {i for at in self.entities.values() for i in at}  # their positions
        self._explained = matcher.taken | in_values

    def says(self, cue: re.Pattern[str]) -> bool:
        return bool(cue.search(self.text))

    @cached_property
    def text(self) -> str:
        return fold(self.question).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")

    @property
    def earlier_entities(self) -> list[Entity]:
        names = re.findall(r"(?:FROM (\w+)|(\w+)\.)", self.earlier.draft if self.earlier else "")
        return [e for pair in names if (e := self.catalog.entities.get("".join(pair)))]

    @cached_property
    def open_words(self) -> set[str]:
        """The stems that are not everyday ones, and name no table, column or value."""
        return {w for i, w in enumerate(self.words) if i not in self._explained} - COMMON

    @cached_property
    def glossary(self) -> dict[tuple[Entity, str], str]:
        """The entries whose term the question has, or whose meaning explains a word of it."""
        return {
            (entity, str(term)): str(meaning)
            for entity in self.catalog.entities.values()
            for term, meaning in getattr(entity.table.manifest, "glossary", {}).items()
            if positions(stems(str(term)), self.words) or self.open_words & set(stems(str(meaning)))
        }

    @cached_property
    def unexplained(self) -> list[str]:
        """The words that mean something, but name nothing in the caller's data."""
        known = COMMON | {w for name in self.periods for w in stems(name)}
        known |= {w for _entity, term in self.glossary for w in stems(term)}
        known |= {w for entity in self.focus for w in vocabulary(entity)}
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
        return tables_for(self)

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
            start = self._span(match).stop
            for position in range(start, min(start + 4, len(self.words))):
                named = self._entity_at(position)
                found += filter(None, [named])
                is_linking = self.words[position] in _LINKING_WORDS
                if named or (is_linking and position not in self._explained and position > start):
                    break
        return found

    def things_after(self, cue: re.Pattern[str]) -> list[Entity | Attribute]:
        """The table or column that each cue is followed by: the city, in "per member city"."""
        found: list[Entity | Attribute] = []
        for match in cue.finditer(self.text):
            position = self._span(match).stop
            while position < len(self.words) and self.words[position] in _FILLERS:
                position += 1
            entity = self._entity_at(position)
            while entity and position in self.entities[entity]:
                position += 1
            named = [
                a
                for a, at in self.attributes.items()
                if position in at and a.entity in ([entity] if entity else self.focus)
            ]
            named.sort(key=lambda a: (-len(self.attributes[a]), a.entity not in self.entities))
            found += named[:1] or filter(None, [entity])
        return found

    def subjects(self) -> list[Entity | Attribute]:
        """The tables, and the columns to group by, in the order in which they are named."""
        named: dict[Entity | Attribute, set[int]] = {}
        named.update(self.entities.items())
        for attribute, at in self.attributes.items():
            is_kind = not (attribute.is_measure or attribute.is_key or at <= self.table_words)
            entity = attribute.entity
            if is_kind and entity in self.focus and attribute not in entity.titles:
                named[attribute] = at
        return sorted(named, key=lambda thing: min(named[thing]))

    @cached_property
    def named_dates(self) -> list[Attribute]:
        telling = set(self.words) - COMMON - {self.words[i] for i in self.table_words}
        dates = [a for a in self.catalog.attributes() if a.is_date]
        return [a for a in dates if any(telling & set(phrase) for phrase in a.phrases)]

    def measure_of(self, entity: Entity) -> Attribute | None:
        """The figure that the question is about, if only one can be meant."""
        meant = [a for a in entity.measures if a in self.attributes] or entity.measures
        return meant[0] if len(meant) == 1 else None

    def date_of(self, root: Entity) -> Attribute | None:
        """The date that a period most likely refers to."""
        for entity in (root, *self.focus, *self.catalog.neighbours(root)):
            dates = [*self.named_dates, *(a for a in entity.attributes.values() if a.is_date)]
            if own := [date for date in dates if date.entity is entity]:
                return own[0]
        return None

    def _entity_at(self, position: int) -> Entity | None:
        named = [entity for entity, at in self.entities.items() if position in at]
        return max(named, key=lambda e: position + 1 in self.entities[e], default=None)

    def _span(self, match: re.Match[str]) -> range:
        """The positions of the words that a cue matched."""
        return range(*(len(split(self.text[:offset])) for offset in match.span()))

    def _named(self, things: list[Thing]) -> dict[Thing, set[int]]:
        """What the question names, in its order. "Invoice line" does not also name the invoice."""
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


def tables_for(reading: Reading) -> list[Entity]:
    """The tables to show the model, the likeliest first. None, if the message is off topic."""
    chosen = [*reading.entities, *reading.earlier_entities, *(e for e, _term in reading.glossary)]
    chosen += [group[0].attribute.entity for group in reading.mentions]
    for at in reading.attributes.values():
        chosen += _owners(at, chosen, reading)
    chosen += _hinted_at(chosen, reading)
    chosen += _with_figures(chosen, reading)
    periods = {word for name in reading.periods for word in stems(name)}
    if not (chosen or reading.open_words - periods):
        entities = reading.catalog.entities.values()
        chosen = sorted(entities, key=lambda entity: -_importance(entity, reading))
    return list(dict.fromkeys(chosen))[:MAX_TABLES]


def vocabulary(entity: Entity) -> set[str]:
    """The words of a table's names, description, glossary and examples."""
    manifest = entity.table.manifest
    texts = [entity.name, entity.table.description, *getattr(manifest, "glossary", {}).values()]
    texts += [question for question, _sql in getattr(manifest, "examples", ())]
    texts += [a.name for a in entity.attributes.values() if not a.is_key]
    words = {word for text in texts for word in stems(str(text))}
    return words | {word.removesuffix("ment") for word in words}  # "pay" hints at payments


def _owners(at: set[int], chosen: list[Entity], reading: Reading) -> list[Entity]:
    """The tables with the column that these words name, unless a chosen one has it."""
    rivals = {a: len(other) for a, other in reading.attributes.items() if other & at}
    if at <= reading.table_words or any(a.entity in chosen for a in rivals):
        return []
    # "The total of the fees" asks for no other table's column `total`.
    is_everyday = all(reading.words[i] in COMMON for i in at)
    brings_figures = any(a.is_measure for a in rivals) and not any(e.measures for e in chosen)
    if is_everyday and chosen and not brings_figures:
        return []
    owners = [a.entity for a, length in rivals.items() if length == max(rivals.values())]
    return _nearest(owners, chosen, reading)


def _hinted_at(chosen: list[Entity], reading: Reading) -> list[Entity]:
    """The tables that have a word which the chosen ones lack."""
    lacking = reading.open_words - {word for entity in chosen for word in vocabulary(entity)}
    hinted = [e for e in reading.catalog.entities.values() if lacking & vocabulary(e)]
    return _nearest(hinted, chosen, reading)


def _with_figures(chosen: list[Entity], reading: Reading) -> list[Entity]:
    """Asked which member spent the most, the model needs a table that was not named."""
    is_needed = reading.open_words and (reading.says(cues.MOST) or reading.says(cues.SUM))
    if not is_needed or reading.entities_after(cues.MOST_OF) or any(e.measures for e in chosen):
        return []
    return [n for entity in chosen for n in reading.catalog.neighbours(entity) if n.measures][:1]


def _nearest(entities: list[Entity], chosen: list[Entity], reading: Reading) -> list[Entity]:
    return sorted(entities, key=lambda entity: reading.catalog.distance(chosen, entity))[:2]


def _importance(entity: Entity, reading: Reading) -> int:
    kinds = bool(entity.measures) + any(a.is_date for a in entity.attributes.values())
    return kinds * 2 + len(reading.catalog.neighbours(entity))
