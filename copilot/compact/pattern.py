"""A regular expression for the replies that make sense: real names, and values of their type."""

import re
from collections.abc import Callable, Iterable, Sequence

from copilot.agent.model import ToolSpec
from copilot.compact import cues, periods
from copilot.compact.catalog import Attribute
from copilot.compact.reading import Reading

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
    replies = [f'"sql": "{_either(statements)}"']
    if not is_change and (reading.unexplained or not reading.is_about_data):
        replies.append(f'"missing": "{PROSE}"')
    if not (is_change or reading.entities or reading.earlier):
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
        comparison = _either(comparisons)
        inner = rf"\(SELECT ({total}|{column}) FROM {self.table}( WHERE {comparison})?\)"
        condition = f"({comparison}|{column}({COMPARED}|( NOT)? IN ){inner})"
        self.where = f"( WHERE {condition}( (AND|OR) {condition}){{0,3}})?"
        if not _may_filter(reading):
            self.where = ""
        self.select = (
            rf"SELECT (\*|(DISTINCT )?{_several(item, 6)}) FROM {self.table}{self.where}"
            f"( GROUP BY {_several(group, 3)}( HAVING {total}{COMPARED}{figure})?)?"
            f"( ORDER BY {item}( ASC| DESC)?)?( LIMIT [1-9][0-9]{{0,2}})?"
        )
        self.assignment = _either(
            [
                f"{number} = {NUMBER}",
                f"{date} = {DATE}",
                f"{text} = {TEXT}",
                f"{flag} = (TRUE|FALSE)",
                *(f"{re.escape(name)} = {value}" for name, value in choices.items()),
            ]
        )

    def _columns(self, test: Callable[[Attribute], bool]) -> str:
        return _either(re.escape(str(a)) for a in self.attributes if test(a))


def _may_filter(reading: Reading) -> bool:
    """A small model that is free to write WHERE does so, and forgets the rest of the question."""
    has_flag = any(a.column.type == "boolean" for a in reading.attributes)
    values = (reading.mentions, reading.numbers, reading.periods, reading.glossary)
    is_cued = any(map(reading.says, (cues.NEGATION, cues.SPELLING, cues.COMPARING)))
    return any((*values, reading.unexplained, reading.earlier, has_flag, is_cued))


def _figures(reading: Reading) -> str:
    """The numbers that a filter may have."""
    if reading.earlier or reading.glossary or reading.unexplained:
        return NUMBER
    zero = ["0"] if reading.says(cues.NEGATION) else []
    return _either(map(re.escape, [*reading.numbers, *zero]))


def _days(reading: Reading) -> str:
    """The periods that a filter may have."""
    if reading.earlier or reading.glossary or (reading.numbers and not reading.periods):
        return DATE
    today = ["today"] if reading.unexplained or reading.says(cues.COMPARING) else []
    return _either(f"'{name}'" for name in [*reading.periods, *today])


def _call(action: ToolSpec) -> str:
    names = _either(map(re.escape, action.input_schema["properties"]))
    return f"CALL {action.name}( SET {_several(f'{names} = ({NUMBER}|{TEXT}|TRUE|FALSE)', 6)})?"


def _among(value: str) -> str:
    return rf"( (=|!=|<>) {value}|( NOT)? IN \({_several(value, 6)}\))"


def _either(options: Iterable[str]) -> str:
    return f"({'|'.join(options) or NOTHING})"


def _several(item: str, most: int) -> str:
    return f"{item}(, {item}){{0,{most - 1}}}"
