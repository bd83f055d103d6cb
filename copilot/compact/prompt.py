"""The request for a draft: the steady lessons, then only what bears on this question."""

from collections.abc import Sequence
from datetime import datetime

from django.utils.text import Truncator

from copilot.agent.messages import Message, UserMessage
from copilot.agent.model import ModelRequest, ToolSpec
from copilot.compact.catalog import Attribute, Entity
from copilot.compact.conditions import condition_for
from copilot.compact.drafts import UnusableDraft, shorthand
from copilot.compact.lessons import LESSONS, RULES, reply, task
from copilot.compact.pattern import reply_pattern
from copilot.compact.reading import Reading
from copilot.compact.words import COMMON, split, stems
from mcp_tools import Caller
from mcp_tools.caller import get_adapter

MAX_DRAFT_TOKENS = 200
MAX_COLUMNS = 16
MAX_CHOICES = 10
MAX_NOTE_CHARS = 200
MAX_INSTRUCTION_CHARS = 500

REPLY_SCHEMA = {
    "type": "object",
    "properties": {name: {"type": "string"} for name in ("sql", "missing", "say")},
    "additionalProperties": False,
}


def about_the_user(caller: Caller) -> str:
    """Call it inside `caller.activated()`."""
    instructions = Truncator(get_adapter().get_instructions(caller)).chars(MAX_INSTRUCTION_CHARS)
    today = datetime.now(caller.time_zone).date()
    return (
        f"{instructions}\nThe user is {caller.name}, and speaks {caller.language_name}. "
        f"Today is {today} in {caller.time_zone.key}."
    ).strip()


def opening(caller: Caller | None) -> ModelRequest:
    """What all of this caller's requests start with."""
    about = ""
    if caller:
        with caller.activated():
            about = about_the_user(caller)
    return ModelRequest(RULES, (*LESSONS, UserMessage("Hello", about)), max_tokens=1)


def draft_request(
    reading: Reading, about: str, actions: Sequence[ToolSpec], attempts: Sequence[tuple[str, str]]
) -> ModelRequest:
    """`attempts` are the drafts that failed, each with its error."""
    tables = [_describe(entity, reading) for entity in reading.focus]
    tables += [f"CALL {a.name}({', '.join(a.input_schema['properties'])})" for a in actions]
    turns: list[str] = []
    if earlier := reading.earlier:
        turns += [task(tables, "", earlier.question), earlier.draft]
        tables = []
    elif example := _nearest_example(reading):
        turns += [task([], "", example[0]), example[1]]
    turns.append(task(tables, "; ".join(_notes(reading)), reading.question))
    for draft, error in attempts:
        turns += [draft, f"Error: {error}\nTry again.\n{task([], '', reading.question)}"]
    messages: list[Message] = [UserMessage(turns[0], about)]
    messages += [UserMessage(t) if i % 2 else reply(t) for i, t in enumerate(turns[1:])]
    return ModelRequest(
        RULES,
        (*LESSONS, *messages),
        MAX_DRAFT_TOKENS,
        output_schema=REPLY_SCHEMA,
        output_pattern=reply_pattern(reading, actions),
    )


def _describe(entity: Entity, reading: Reading) -> str:
    mentioned = {mention.attribute for group in reading.mentions for mention in group}

    def is_wanted(attribute: Attribute) -> bool:
        is_named = not set(stems(attribute.name)).isdisjoint(reading.words)
        return is_named or attribute in mentioned or attribute in entity.titles

    attributes = list(entity.attributes.values())
    kept = sorted(attributes, key=lambda a: (not is_wanted(a), a.is_text))[:MAX_COLUMNS]
    columns = []
    for attribute in (a for a in attributes if a in kept):
        values = reading.few_values(attribute)[:MAX_CHOICES]
        columns.append(f"{attribute.name} {values}" if values else attribute.name)
    return f"{entity.name}({', '.join(columns)})"


def _notes(reading: Reading) -> list[str]:
    typed = split(reading.question)
    named = {e.name: at for e, at in reading.entities.items()}
    named |= {
        a.name: at
        for a, at in reading.attributes.items()
        if a.entity in reading.focus and not a.is_key
    }
    notes = [
        f"{' '.join(typed[i] for i in sorted(at))} means {name}"
        for name, at in named.items()
        if {reading.words[i] for i in at}.isdisjoint(stems(name))
    ]
    notes += [f"{term}: {meaning}" for (_entity, term), meaning in reading.glossary.items()]
    notes += [f"{q} {means}" for q, means in _most_alike(reading, reading.meanings)[:1]]
    notes += [condition_for(group, reading).sql() for group in reading.mentions]
    has_dates = any(a.is_date for entity in reading.focus for a in entity.attributes.values())
    notes += [f"the date is '{name}'" for name in reading.periods if has_dates]
    return [Truncator(note).chars(MAX_NOTE_CHARS) for note in notes]


def _nearest_example(reading: Reading) -> tuple[str, str] | None:
    for question, sql in _most_alike(reading, reading.examples):
        try:
            return question, shorthand(sql, reading.catalog)
        except UnusableDraft:  # the shorthand cannot say it
            continue
    return None


def _most_alike(reading: Reading, verified: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Those that share most of the question's words. A small model copies an unlike one."""
    asked = set(reading.words) - COMMON

    def likeness(example: tuple[str, str]) -> float:
        words = set(stems(example[0])) - COMMON
        return len(words & asked) / len(words | asked or {""})

    return sorted((each for each in verified if likeness(each) > 0.5), key=likeness, reverse=True)
