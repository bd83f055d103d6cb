"""A regular expression for the replies that make sense: real names, and values of their type."""

import re
from collections.abc import Callable, Iterable, Sequence

from django.utils.text import capfirst

from copilot.agent.model import ToolSpec
from copilot.compact import cues, periods
from copilot.compact.catalog import Attribute
from copilot.compact.reading import Reading

MAX_FILTERS = 4
MAX_QUOTED_WORDS = 50

NOTHING = r"[^\s\S]"
NUMBER = r"-?[0-9]{1,12}(\.[0-9]{1,4})?"
TEXT = r"""'([^'"\\\x00-\x1f]|''){1,200}'"""
DATE = f"'({periods.PATTERN})'"
COMPARED = " (=|!=|<>|<|<=|>|>=) "
# With no digits, small talk cannot state a figure.
PROSE = r'[^"\\\x00-\x1f0-9]{2,160}'


def reply_pattern(reading: Reading, actions: Sequence[ToolSpec]) -> str:
    grammar = _Grammar(reading)
    changes = {
        cues.CREATE: f"INSERT INTO {grammar.table} SET {_several(grammar.assignment, 6)}",
        cues.UPDATE: f"UPDATE {grammar.table} SET {_several(grammar.assignment, 3)}{grammar.where}",
        cues.DELETE: f"DELETE FROM {grammar.table}{grammar.where}",
    }
    statements = [statement for cue, statement in changes.items() if reading.says(cue)]
    is_change = bool(statements)
    statements = [*(statements or [grammar.select]), *map(_call, actions)]
    replies = [f'"sql": "{_either(statements)}"'] if reading.focus or actions else []
    if not reading.focus or (not is_change and (reading.unexplained or not reading.is_about_data)):
        replies.append(f'"missing": "{PROSE}"')
    if not (is_change or reading.entities or reading.earlier or reading.says(cues.ASKS_A_FACT)):
        replies.append(f'"say": "{PROSE}"')
    return rf"\{{{_either(replies)}\}}"


class _Grammar:
    def __init__(self, reading: Reading) -> None:
        self.attributes = [a for entity in reading.focus for a in entity.attributes.values()]
        self.table = _either(entity.name for entity in reading.focus)
        column = self._columns(lambda a: True)
        number = self._columns(lambda a: a.is_number)
        measure = self._columns(lambda a: a.is_measure)
        text = self._columns(lambda a: not (a.is_measure or a.is_date or a.choices))
        date = self._columns(lambda a: a.is_date)
        flag = self._columns(lambda a: a.column.type == "boolean")
        choices = {
            str(a): _either(re.escape(f"'{value}'") for value in a.choices)
            for a in self.attributes
            if a.choices and not any(set(value) & set("'\"\\") for value in a.choices)
        }

        amount = f"{measure}( [-+*/] ({measure}|{NUMBER}))?"
        total = rf"(COUNT\((\*|(DISTINCT )?{column})\)|(SUM|AVG)\({amount}\)|M(IN|AX)\({column}\))"
        group = rf"({column}|(DAY|MONTH|YEAR)\({date}\))"
        item = f"({total}|{group}|{amount})"
        figure, day = _figures(reading), _days(reading)
        comparisons = [
            f"{number}({COMPARED}{figure}| BETWEEN {figure} AND {figure})",
            f"{date}({COMPARED}{day}| BETWEEN {day} AND {day})",
            f"{text}{_among(TEXT)}",
            f"{text}( NOT)? LIKE {TEXT}",
            f"{flag} = (TRUE|FALSE)",
            f"{column} IS( NOT)? NULL",
            *(re.escape(name) + _among(value) for name, value in choices.items()),
        ]
        if reading.says(cues.COMPARING):
            comparisons += [f"{measure}{COMPARED}{measure}", f"{date}{COMPARED}{date}"]
        inner = f"FROM {self.table}( WHERE {_either(comparisons)})?"
        if reading.says(cues.COMPARING):
            comparisons.append(rf"{column}{COMPARED}\(SELECT ({total}|{column}) {inner}\)")
        if reading.says(cues.NEGATION):
            comparisons.append(rf"{column} NOT IN \(SELECT {column} {inner}\)")
        condition, most = _either(comparisons), _grounds(reading)
        self.where = ""
        if most:
            self.where = f"( WHERE {condition}( (AND|OR) {condition}){{0,{most - 1}}})?"
        self.select = (
            rf"SELECT (\*|(DISTINCT )?{_several(item, 6)}) FROM {self.table}{self.where}"
            f"( GROUP BY {_several(group, 3)}( HAVING {total}{COMPARED}{figure})?)?"
            f"( ORDER BY {item}( ASC| DESC)?)?( LIMIT [1-9][0-9]{{0,2}})?"
        )
        settable = {str(a) for a in self.attributes if a.is_settable}
        number = self._columns(lambda a: a.is_settable and a.is_number)
        date = self._columns(lambda a: a.is_settable and a.is_date)
        text = self._columns(lambda a: a.is_settable and a.is_text and not a.choices)
        self.assignment = _either(
            [
                f"{number} = {NUMBER}",
                f"{date} = {DATE}",
                f"{text} = {_quotation(reading.question)}",
                f"{flag} = (TRUE|FALSE)",
                *(f"{re.escape(n)} = {value}" for n, value in choices.items() if n in settable),
            ]
        )

    def _columns(self, test: Callable[[Attribute], bool]) -> str:
        return _either(re.escape(str(a)) for a in self.attributes if test(a))


def _grounds(reading: Reading) -> int:
    """How many filters the question can account for. A small model writes as many as it may."""
    flags = [a for a in reading.attributes if a.column.type == "boolean"]
    values = [*reading.mentions, *reading.numbers, *reading.periods, *flags]
    cued = [cue for cue in (cues.NEGATION, cues.SPELLING, cues.COMPARING) if reading.says(cue)]
    open_ended = bool(cued or reading.unexplained) + 2 * bool(reading.glossary or reading.earlier)
    return min(len(values) + open_ended, MAX_FILTERS)


def _figures(reading: Reading) -> str:
    """The numbers that a filter may have."""
    if reading.earlier or reading.glossary or reading.unexplained:
        return NUMBER
    zero = ["0"] if reading.says(cues.NEGATION) else []
    return _either(map(re.escape, [*reading.numbers, *zero]))


def _days(reading: Reading) -> str:
    """The periods that a filter may have."""
    if reading.earlier or (reading.numbers and not reading.periods):
        return DATE
    defined = periods.periods_in(" ".join(reading.glossary.values()))
    today = ["today"] if reading.unexplained or reading.says(cues.COMPARING) else []
    return _either(f"'{name}'" for name in [*reading.periods, *defined, *today])


def _quotation(message: str) -> str:
    """Any run of the message's words. Left free, a small model rewrites what it is to store."""
    pieces = re.findall(r"\s*(?:\w+|\S)", " ".join(message.split()))
    if len(pieces) > MAX_QUOTED_WORDS:
        return TEXT
    runs, rest = [], ""
    for piece in reversed(pieces):
        if re.search(r'["\\\x00-\x1f]', piece):
            rest = ""
            continue
        word = piece.replace("'", "''").lstrip()
        runs.append(_either(map(re.escape, dict.fromkeys([word, capfirst(word)]))) + rest)
        rest = f"({' ' * piece.startswith(' ')}{re.escape(word)}{rest})?"
    return f"'{_either(runs)}'"


def _call(action: ToolSpec) -> str:
    names = _either(map(re.escape, action.input_schema["properties"]))
    return f"CALL {action.name}( SET {_several(f'{names} = ({NUMBER}|{TEXT}|TRUE|FALSE)', 6)})?"


def _among(value: str) -> str:
    return rf"( (=|!=|<>) {value}|( NOT)? IN \({_several(value, 6)}\))"


def _either(options: Iterable[str]) -> str:
    return f"({'|'.join(options) or NOTHING})"


def _several(item: str, most: int) -> str:
    return f"{item}(, {item}){{0,{most - 1}}}"
