"""When two wordings are the same, and how alike they are otherwise, in any language."""

import hashlib
import re
import unicodedata
from functools import lru_cache

_OPENING, _CLOSING = " ¿¡", " .?!;:,。؟।"
# Only these marks are accents. In scripts such as Devanagari and kana, a mark makes another word.
_ACCENTS = re.compile("[\u0300-\u036f]")


def normalised(wording: str) -> str:
    """Without case, accents, extra spaces and the punctuation that closes or opens it."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", wording).casefold())
    return " ".join(plain.split()).lstrip(_OPENING).rstrip(_CLOSING)


def key_of(wording: str) -> str:
    return hashlib.sha256(normalised(wording).encode(errors="replace")).hexdigest()


def trigrams(wording: str) -> frozenset[str]:
    """Parts of words, which a plural or a misspelling mostly keeps."""
    words = [f" {word} " for word in re.findall(r"\w+", normalised(wording))]
    return frozenset(word[at : at + 3] for word in words for at in range(len(word) - 2))


# Every turn goes through all the verified wordings. Messages are not kept.
_known_trigrams = lru_cache(maxsize=5000)(trigrams)
known_normalised = lru_cache(maxsize=5000)(normalised)


def likeness(asked: frozenset[str], wording: str) -> float:
    """The cosine of a message's trigrams and a wording's, from 0 to 1."""
    known = _known_trigrams(wording)
    return float(len(asked & known) / ((len(asked) * len(known)) ** 0.5 or 1))
