"""Matching a question's words to stored values and to choices, however loosely they are typed."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from difflib import get_close_matches

from copilot.compact.catalog import Attribute, Entity, Phrase
from copilot.compact.values import Stored
from copilot.compact.words import COMMON, fold, split, stem, stems

# Words that a name follows.
_INTRODUCING = frozenset(
    stems("for of at from with to by in on about does did is was named called de do da para em")
)


@dataclass(frozen=True)
class Mention:
    attribute: Attribute
    value: str
    positions: frozenset[int]  # of the question's words
    coverage: float  # the share of the value's words that the question has
    is_exact: bool  # spelt as it is stored, but for case and accents

    @property
    def is_whole(self) -> bool:
        return self.coverage == 1


@dataclass
class Matcher:
    """Among thousands of titles nearly any word is one's start, so a match needs a second sign."""

    question: str
    entities: dict[Entity, set[int]]  # those that the question names, and where
    attributes: dict[Attribute, set[int]]
    distance: Callable[[Entity], int]  # in joins, from what the question is about

    def __post_init__(self) -> None:
        self.typed = split(self.question)
        self.words = tuple(map(stem, self.typed))
        self.taken: set[int] = set().union(*self.entities.values(), *self.attributes.values())
        self.rare = {i for i, word in enumerate(self.words) if word not in COMMON} - self.taken
        self.capitals = {i for i, w in enumerate(self.typed) if i and w[0].isupper() and w != "I"}

    def mentions(self, stored: Stored) -> list[list[Mention]]:
        """For each run of words, the values that it may mean, the likeliest first."""
        phrases = [
            (attribute, value, text, stems(text))
            for attribute, values in stored.items()
            for value in sorted(values)
            for text in _spellings(attribute, value)
        ]
        vocabulary = {word for *_, phrase in phrases for word in phrase}
        words = tuple(
            _respelt(word, vocabulary) if i in self.rare else word
            for i, word in enumerate(self.words)
        )
        found, asked = [], set(words)
        for attribute, value, text, phrase in phrases:
            if asked.isdisjoint(phrase):
                continue
            span, offset = _longest_run(phrase, words)
            spelt = split(fold(text))[offset : offset + len(span)]
            is_exact = spelt == [fold(self.typed[i]) for i in span]
            mention = Mention(attribute, value, frozenset(span), len(span) / len(phrase), is_exact)
            is_respelt = any(words[i] != self.words[i] for i in span)
            if self._is_meant(mention, is_start=offset == 0, is_close=is_exact or is_respelt):
                found.append(mention)

        spans = {(mention.positions, mention.is_whole) for mention in found}
        groups = defaultdict(list)
        for mention in sorted(dict.fromkeys(found), key=self._unlikeliness):
            if not any(_beats(*span, mention) for span in spans):
                groups[mention.positions].append(mention)
        return [groups[at] for at in sorted(groups, key=min)]

    def _is_meant(self, mention: Mention, is_start: bool, is_close: bool) -> bool:
        attribute, span = mention.attribute, mention.positions
        telling = {i for i in span & self.rare if not self.words[i].isdigit()}
        is_near = self.distance(attribute.entity) <= 1
        is_introduced = self._is_introduced(mention)
        if not mention.is_whole:
            starts_a_title = is_start and attribute in attribute.entity.titles
            if telling & self.capitals:
                return is_near or starts_a_title
            return bool(telling) and starts_a_title and is_close and is_introduced
        if span & self.capitals - self.taken:
            return True
        if telling:
            return is_near or is_introduced or len(span) > 1
        # A common word is a choice beside its column or table: "high priority", "task is done".
        is_labelled = attribute in self.attributes or attribute.entity in self.entities
        is_choice = bool(attribute.choices) and fold(mention.value) != "other"
        return is_choice and is_labelled and not span <= self.taken

    def _is_introduced(self, mention: Mention) -> bool:
        """Whether it stands where names do: "for acme", "customer acme", "acme's"."""
        start, end = min(mention.positions), max(mention.positions) + 1
        if start == 0 or self.words[start - 1] in _INTRODUCING or "s" in self.words[end : end + 1]:
            return True
        is_singular = not self.typed[start - 1].endswith("s")
        return is_singular and start - 1 in self.entities.get(mention.attribute.entity, ())

    def _unlikeliness(self, mention: Mention) -> tuple[float, ...]:
        attribute = mention.attribute
        labels = [self.entities.get(attribute.entity, ()), self.attributes.get(attribute, ())]
        return (
            -mention.coverage,
            self._names_one_of_many(mention),
            not any(_is_beside(mention.positions, at) for at in labels),
            not mention.is_exact,
            self.distance(attribute.entity),
            attribute not in self.attributes,
            attribute not in attribute.entity.titles,
            not any(attribute.entity in entity.parents for entity in self.entities),
        )

    def _names_one_of_many(self, mention: Mention) -> bool:
        """In "the books of Ida Voss" she is the author, though a book has her name too."""
        entity = mention.attribute.entity
        is_plural = any(self.typed[i].endswith("s") for i in self.entities.get(entity, ()))
        is_called = self.words[min(mention.positions) - 1] in stems("named called titled")
        return is_plural and mention.attribute in entity.titles and not is_called


def _spellings(attribute: Attribute, value: str) -> set[str]:
    """A choice goes by its label too, with or without the "in" of "In progress"."""
    if label := attribute.choices.get(value):
        return {value, label, re.sub(r"(?i)^(?:in|em) ", "", label)}
    return {value}


def _is_beside(span: frozenset[int], label: Collection[int]) -> bool:
    return any(i in label for i in (min(span) - 2, min(span) - 1, max(span) + 1))


def _respelt(word: str, vocabulary: set[str]) -> str:
    if word in vocabulary or len(word) < 5 or not word.isalpha():
        return word
    alike = sorted(other for other in vocabulary if other[:2] == word[:2])
    return next(iter(get_close_matches(word, alike, n=1, cutoff=0.86)), word)


def _longest_run(phrase: Phrase, words: Phrase) -> tuple[range, int]:
    """The positions of the longest run of words that both have, and its offset in the phrase."""
    best, best_offset = range(0), 0
    for offset, first in enumerate(phrase):
        for start in (i for i, word in enumerate(words) if word == first):
            pairs = zip(phrase[offset:], words[start:], strict=False)
            alike = [mine == theirs for mine, theirs in pairs]
            if (length := [*alike, False].index(False)) > len(best):
                best, best_offset = range(start, start + length), offset
    return best, best_offset


def _beats(positions: frozenset[int], is_whole: bool, other: Mention) -> bool:
    if is_whole and not other.is_whole:
        return bool(positions & other.positions) and len(other.positions - positions) < 2
    return positions > other.positions and (is_whole or not other.is_whole or len(positions) > 2)
