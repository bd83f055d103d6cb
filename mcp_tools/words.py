"""Finding things by the words that describe them."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable
from functools import cache, lru_cache
from typing import Generic, TypeVar

# Of a word in a thing's name and in its title, against one in the rest of its text.
NAME_WEIGHT, TITLE_WEIGHT = 3, 4

_WORD = re.compile(r"[^\W_]+")
_PLURAL = re.compile(r"(ies|sses|ss|es|s|e|y)$")
_ACCENTS = "[\u0300-\u036f]*"
_ALPHABETS_END = 0x2000  # Latin, Greek and Cyrillic, with all their accented letters

Item = TypeVar("Item", bound=Hashable)


def folded(text: str) -> str:
    """The text without letter case or accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(each for each in letters if not unicodedata.combining(each))


def words_of(text: str) -> list[str]:
    """The words, without letter case or accents."""
    return _WORD.findall(folded(text))


def loose_pattern(word: str) -> str:
    """A `regex` look-up that finds the word in any letter case, with or without accents.

    It spells the letters out, so it needs neither an extension nor a collation of the database.
    """
    parts = []
    for letter in _bare(word):
        alike = _letters_by_base().get(letter)
        parts.append(f"[{alike}]" if alike else re.escape(letter))
    return _ACCENTS.join(parts)


def _bare(text: str) -> str:
    letters = re.sub(_ACCENTS, "", unicodedata.normalize("NFD", text))
    # One letter at a time, since the lower case of a sigma depends on its place.
    lowered = (each.casefold() if len(each.casefold()) == 1 else each for each in letters)
    return unicodedata.normalize("NFC", "".join(lowered))


@cache
def _letters_by_base() -> dict[str, str]:
    letters: dict[str, str] = defaultdict(str)
    for letter in filter(str.isalpha, map(chr, range(_ALPHABETS_END))):
        letters[_bare(letter)] += letter
    return dict(letters)


@lru_cache(maxsize=4096)
def stems_of(text: str) -> frozenset[str]:
    return frozenset(_PLURAL.sub("", word) or word for word in words_of(text))


class WordIndex(Generic[Item]):
    def __init__(self) -> None:
        self._names: dict[Item, str] = {}
        self._weights: dict[str, dict[Item, float]] = {}

    def add(self, item: Item, name: str, title: str, text: str = "") -> None:
        self._names[item] = name.lower()
        # In running text, the shortest words say nothing of its subject.
        weights = {stem: 1.0 for stem in stems_of(text) if len(stem) > 2}
        weights |= dict.fromkeys(stems_of(name), NAME_WEIGHT)
        # "Order" is more about orders than "Order note" is.
        weights |= {stem: TITLE_WEIGHT + 1 / len(stems_of(title)) for stem in stems_of(title)}
        for stem, weight in weights.items():
            self._weights.setdefault(stem, {})[item] = weight

    def search(self, query: str) -> list[Item]:
        """The items that match, best first. A rare word counts for more, and a short name wins."""
        names = self._names
        scores = {item: math.inf for item, name in names.items() if name == query.strip().lower()}
        for stem in sorted(stems_of(query)):
            # A model's name is written as one word, so a part of it counts too.
            weights = {item: 1.0 for item, name in names.items() if len(stem) > 2 and stem in name}
            weights |= self._weights.get(stem, {})
            rarity = math.log(1 + len(names) / max(len(weights), 1))
            for item, weight in weights.items():
                scores[item] = scores.get(item, 0) + weight * rarity
        return sorted(scores, key=lambda item: (-scores[item], len(names[item]), names[item]))
