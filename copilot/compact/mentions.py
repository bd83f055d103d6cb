"""Matching a question's words to stored values and to choices, however loosely they are typed."""

from dataclasses import dataclass
from difflib import get_close_matches

from copilot.compact.catalog import Attribute, Phrase
from copilot.compact.values import Stored
from copilot.compact.words import COMMON, split, stem, stems


@dataclass(frozen=True)
class Mention:
    attribute: Attribute
    value: str
    positions: frozenset[int]  # of the question's words
    coverage: float  # the share of the value's words that the question has

    @property
    def is_whole(self) -> bool:
        return self.coverage == 1


def mentions_of(question: str, stored: Stored, taken: set[int]) -> list[Mention]:
    """`taken` are the positions of the words that name a table or a column."""
    typed = split(question)
    phrases = [
        (attribute, value, phrase)
        for attribute, values in stored.items()
        for value in sorted(values)
        for phrase in {stems(value), stems(attribute.choices.get(value, value))}
    ]
    vocabulary = {word for *_, phrase in phrases for word in phrase}
    # A capital inside a sentence marks a name, also where the word is a common one.
    capitals = {i for i, word in enumerate(typed) if i and word[0].isupper() and word != "I"}
    words = tuple(map(stem, typed))
    rare = {i for i, word in enumerate(words) if word not in COMMON and i not in taken}
    words = tuple(_respelt(w, vocabulary) if i in rare else w for i, w in enumerate(words))
    rare -= {i for i, word in enumerate(words) if word.isdigit()}

    found = []
    asked = set(words)
    for attribute, value, phrase in phrases:
        if asked.isdisjoint(phrase):
            continue
        span, offset = _longest_run(phrase, words)
        if len(span) == len(phrase):
            # A common word is a choice beside its column or table: "high priority", "task is done".
            names = attribute.phrases | attribute.entity.phrases
            is_labelled = any(set(name) <= asked for name in names) and phrase != ("other",)
            is_choice = bool(attribute.choices) and is_labelled and not span <= taken
            is_meant = bool(span & (rare | capitals - taken)) or is_choice
        else:
            starts_a_title = offset == 0 and attribute in attribute.entity.titles
            is_meant = bool(span & rare) and (bool(span & rare & capitals) or starts_a_title)
        if is_meant:
            found.append(Mention(attribute, value, span, len(span) / len(phrase)))
    spans = {(mention.positions, mention.is_whole) for mention in found}
    return [m for m in dict.fromkeys(found) if not any(_beats(*span, m) for span in spans)]


def _respelt(word: str, vocabulary: set[str]) -> str:
    if word in vocabulary or len(word) < 5 or not word.isalpha():
        return word
    alike = sorted(other for other in vocabulary if other[:2] == word[:2])
    return next(iter(get_close_matches(word, alike, n=1, cutoff=0.86)), word)


def _longest_run(phrase: Phrase, words: Phrase) -> tuple[frozenset[int], int]:
    """The positions of the longest run of words that both have, and its offset in the phrase."""
    best, best_offset = range(0), 0
    for offset, first in enumerate(phrase):
        for start in (i for i, word in enumerate(words) if word == first):
            pairs = zip(phrase[offset:], words[start:], strict=False)
            alike = [mine == theirs for mine, theirs in pairs]
            if (length := [*alike, False].index(False)) > len(best):
                best, best_offset = range(start, start + length), offset
    return frozenset(best), best_offset


def _beats(positions: frozenset[int], is_whole: bool, other: Mention) -> bool:
    if is_whole and not other.is_whole:
        return bool(positions & other.positions) and len(other.positions - positions) < 2
    return positions > other.positions and (is_whole or len(positions - other.positions) > 1)
