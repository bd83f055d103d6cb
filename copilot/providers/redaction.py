"""Taking keys out of what a provider says, so that an operator can read the rest."""

import re
from collections.abc import Iterable

MAX_CHARS = 500
MASK = "***"

# A provider may quote a key in part, so a word goes if it shares this many characters with one.
_SHARED_CHARS = 8
_WORD = re.compile(r"[\w.+/=*~%-]+")
# A proxy may quote a key of its own, and a library one that never left this process.
_LIKE_A_KEY = re.compile(r"\b(?:sk-|AIza)[\w*-]{8,}|\beyJ[\w.-]{16,}|[A-Za-z0-9+_=]{40,}")


def redacted(text: str, secrets: Iterable[str]) -> str:
    """One short line of printable text."""
    text = "".join(char if char.isprintable() else " " for char in text[: MAX_CHARS * 8])
    secrets = sorted(filter(None, secrets), key=len, reverse=True)
    for secret in secrets:
        edge = r"\b" if len(secret) < _SHARED_CHARS and secret.isalnum() else ""
        text = re.sub(f"{edge}{re.escape(secret)}{edge}", MASK, text)
    pieces = {piece for secret in secrets for piece in _pieces(secret)}
    text = _WORD.sub(lambda word: word[0] if pieces.isdisjoint(_pieces(word[0])) else MASK, text)
    return " ".join(_LIKE_A_KEY.sub(MASK, text).split())[:MAX_CHARS]


def _pieces(text: str) -> list[str]:
    return [text[start : start + _SHARED_CHARS] for start in range(len(text) - _SHARED_CHARS + 1)]
