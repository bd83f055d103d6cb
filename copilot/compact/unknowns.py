"""Noticing that a question asks for something that the data lacks. A small model rarely does."""

import re
from difflib import get_close_matches
from itertools import takewhile

from copilot.compact import cues
from copilot.compact.periods import periods_in
from copilot.compact.reading import Reading
from copilot.compact.words import COMMON, fold, split, stem, stems

# What may stand between "what is" and the thing that is asked for.
_LEAD_IN = frozenset(
    stems(
        """
        a all an average current each every me my number of our s the top total
        e o os as meu meus minha minhas
        """
    )
)


def unknown_subject(reading: Reading) -> str:
    """The words for what is asked, such as "shoe size", if they name nothing in the data."""
    opening = cues.ASKS_FOR.match(reading.text)
    if opening is None or reading.earlier or _names_a_column(reading):
        return ""
    typed = split(reading.question)
    start = len(split(opening[0]))
    while start < len(typed) and _leads_in(start, reading):
        start += 1
    run = list(takewhile(lambda i: reading.words[i] not in COMMON, range(start, len(typed))))
    if not run or any(fold(typed[i]) not in reading.unexplained for i in run):
        return ""
    if any(_is_near_a_name(reading.words[i], reading) for i in run):
        return ""
    return " ".join(typed[i] for i in run)


def unused_words(reading: Reading, used: str) -> list[str]:
    """The words, such as "churn", that name nothing in the data or in the query that `used` is."""
    said = " ".join(match[0] for cue in cues.OF_FORM for match in cue.finditer(reading.text))
    heeded = set(stems(f"{used} {said}"))
    typed = {fold(word): word for word in split(reading.question)}
    return [
        typed[word]
        for word in dict.fromkeys(reading.unexplained)
        if stem(word) not in heeded
        and not _is_near_a_name(stem(word), reading)
        and periods_in(re.sub(rf"\b{word}\b", "", reading.text)) == reading.periods
    ]


def _is_near_a_name(word: str, reading: Reading) -> bool:
    names = {part for e in reading.catalog.entities.values() for p in e.phrases for part in p}
    names |= {part for a in reading.catalog.attributes() for part in stems(a.name)}
    return bool(get_close_matches(word, names, 1, 0.8))


def _leads_in(position: int, reading: Reading) -> bool:
    """An owner leads in too: "each member's", "Ida's"."""
    word, following = reading.words[position], reading.words[position + 1 : position + 4]
    is_known = fold(split(reading.question)[position]) not in reading.unexplained
    in_name = [m[0].positions for m in reading.mentions if position in m[0].positions]
    end = max(in_name[0]) - position if in_name else 0
    return word in _LEAD_IN or word.isdigit() or (is_known and following[end : end + 1] == ("s",))


def _names_a_column(reading: Reading) -> bool:
    """Then the unknown words may only describe it: "the duration in minutes"."""
    return any(
        not (attribute.is_key or at <= reading.table_words)
        and any(reading.words[i] not in COMMON for i in at)
        for attribute, at in reading.attributes.items()
    )
