"""Finding things by the words that describe them."""

import math
import re
import unicodedata
from collections.abc import Hashable
from functools import lru_cache
from typing import Generic, TypeVar

# Of a word in a thing's name and in its title, against one in the rest of its text.
NAME_WEIGHT, TITLE_WEIGHT = 3, 4

_WORD = re.compile(r"[^\W_]+")
_PLURAL = re.compile(r"(ies|sses|ss|es|s|e|y)$")

Item = TypeVar("Item", bound=Hashable)


def words_of(text: str) -> list[str]:
    """The words, without letter case or accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return _WORD.findall("".join(each for each in letters if not unicodedata.combining(each)))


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
