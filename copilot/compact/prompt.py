"""The request for a draft. What changes least comes first, since the model keeps what it read."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from django.utils import translation
from django.utils.text import Truncator
from sqlglot import exp

from copilot.agent.messages import AssistantMessage, Message, UserMessage
from copilot.agent.model import ModelRequest
from copilot.compact.catalog import Attribute, Catalog, Entity
from copilot.compact.lessons import RULES, Exchange, lessons_on
from copilot.compact.values import Values
from mcp_tools import Caller
from mcp_tools.caller import get_adapter
from mcp_tools.metrics.measures import usable_metrics
from mcp_tools.tables.overview import by_relevance, glossary_of, search_tables
from mcp_tools.tables.table import Table
from mcp_tools.tools.functions import FunctionTool
from mcp_tools.tracing import Read

MAX_DRAFT_TOKENS = 100
# Two cores read all the tables of a small site once, in a minute. On a larger one they read
# a few for each question.
MAX_WHOLE_SCHEMA_CHARS = 2800
MAX_PARTIAL_SCHEMA_CHARS = 1500
MIN_TABLE_CHARS = 400  # A description is cut to fit, but no shorter than this.
MAX_COLUMNS = 30
MAX_CHOICES = 12
MAX_ACTIONS = 3
MAX_NOTE_CHARS = 200
MAX_INSTRUCTION_CHARS = 500
MAX_NEAREST_TABLES = 3

Likenesses = Callable[[str, Sequence[str]], list[float]]  # of a question and each text, in meaning


class Prompt:
    """Make it inside `caller.activated()`."""

    def __init__(
        self, catalog: Catalog, question: str, likenesses: Likenesses | None = None
    ) -> None:
        self.catalog, self.question = catalog, question
        self.tables = _tables_for(catalog, question, likenesses)
        self.values = Values(self.tables, question)
        self.few = self.values.few()
        self.mentioned = self.values.mentioned(" ".join(self.tables.values()))
        functions = (t for t in catalog.caller.access.tools if isinstance(t, FunctionTool))
        self.actions = [tool for tool in functions if tool.risk != "read"]

    @property
    def reads(self) -> set[Read]:
        """The columns whose stored values the model is given, and may repeat without any query."""
        told = [*self.few, *(attribute for attribute, _value in self.mentioned)]
        return {Read("value", a.entity.table.db_name, a.column.name) for a in told}

    def request(self, earlier: Sequence[Exchange] = (), notes: Sequence[str] = ()) -> ModelRequest:
        """`earlier` are verified examples, and then the exchange that may be followed up."""
        owners = Counter(text for _attribute, text in self.mentioned)
        # Told of several columns that hold a value, a small model filters by all of them.
        named = dict.fromkeys(
            (f"{attribute} = " if owners[text] == 1 else "") + exp.Literal.string(text).sql()
            for attribute, text in self.mentioned
        )
        hints = "; ".join([*named, *(Truncator(note).chars(MAX_NOTE_CHARS) for note in notes)])
        lessons = lessons_on(list(self.tables), self.catalog.caller.access)
        messages: list[Message] = []
        texts = [system := self._system()]
        last = f"{self.question} ({hints})" if hints else self.question
        for asked, reply in [*lessons, *earlier]:
            messages += [UserMessage(asked), AssistantMessage(reply)]
            texts.append(f"-- {_one_line(asked)}\n{_one_line(reply).rstrip(';')};")
        unfinished = "\n\n".join([*texts, f"-- {_one_line(last)}\n"])
        return ModelRequest(
            system, (*messages, UserMessage(last)), MAX_DRAFT_TOKENS, unfinished=unfinished
        )

    def _system(self) -> str:
        caller = self.catalog.caller
        lines = [RULES, *self.tables.values()]
        for tool in self.actions[:MAX_ACTIONS]:
            names = tool.input_schema(caller).get("properties", ())
            lines.append(f"CALL {tool.wire_name}({', '.join(f'{name} = ?' for name in names)})")
        lines += [f"{attribute} [{', '.join(texts)}]" for attribute, texts in self.few.items()]
        lines += [
            Truncator(get_adapter().get_instructions(caller)).chars(MAX_INSTRUCTION_CHARS),
            f"This month is '{datetime.now(caller.time_zone):%Y-%m}'.",
        ]
        return "\n".join(filter(None, lines))


def opening(caller: Caller) -> ModelRequest | None:
    """What all of this caller's requests start with, for `providers.local.warm`."""
    if not caller.access.tables:
        return None
    with caller.activated():
        return replace(Prompt(Catalog(caller), "").request(), max_tokens=1)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _tables_for(
    catalog: Catalog, question: str, likenesses: Likenesses | None
) -> dict[Entity, str]:
    """Each with its lines. If not all fit, those that the question is about and their parents."""
    entities = {entity.table: entity for entity in catalog.entities.values()}
    ranked = by_relevance(entities)
    every = _fitting([entities[table] for table in ranked], catalog, MAX_WHOLE_SCHEMA_CHARS)
    if len(every) == len(entities):
        return every
    worded = search_tables(catalog.caller.access.tables, question)
    meant = _nearest(ranked, question, likenesses) if likenesses else []
    # Words are surer in the site's own language, and match by chance in any other.
    found = dict.fromkeys([*worded[:1], *meant[:1], *worded, *meant] or ranked)
    named = [entities[table] for table in found]
    parents = [a.target.entity for a in catalog.links if a.target and a.entity in named[:2]]
    return _fitting([*named[:3], *parents, *named[3:]], catalog, MAX_PARTIAL_SCHEMA_CHARS)


def _nearest(tables: list[Table], question: str, likenesses: Likenesses) -> list[Table]:
    with translation.override(None):
        texts = [f"{t.model._meta.verbose_name_plural}: {', '.join(t.columns)}" for t in tables]
    scores = likenesses(question, [text.replace("_", " ") for text in texts])
    best = Counter(dict(zip(tables, scores, strict=True))).most_common(MAX_NEAREST_TABLES)
    return [table for table, score in best if score > 0]


def _fitting(entities: list[Entity], catalog: Catalog, room: int) -> dict[Entity, str]:
    found: dict[Entity, str] = {}
    for entity in dict.fromkeys(entities):
        # The model reads names in English best, and so all users share one start of the prompt.
        with translation.override(None):
            text = _describe(entity, catalog)
        if room < min(len(text), MIN_TABLE_CHARS):
            break
        found[entity] = Truncator(text).chars(room)
        room -= len(text)
    return found


def _describe(entity: Entity, catalog: Catalog) -> str:
    access, table = catalog.caller.access, entity.table
    columns = ", ".join(map(_column, list(entity.attributes.values())[:MAX_COLUMNS]))
    notes = [
        f"SUM({entity.name}.{name}): {metric.description or definition}"
        + (f" Also called {', '.join(map(str, metric.synonyms))}." if metric.synonyms else "")
        for name, (metric, definition) in usable_metrics(access, table).items()
    ]
    notes += [f"{term}: {meaning}" for term, meaning in glossary_of(table, access.tables).items()]
    head = f"{entity.name}({columns}) {Truncator(table.description).chars(MAX_NOTE_CHARS)}"
    return "\n".join([head.strip(), *(Truncator(note).chars(MAX_NOTE_CHARS) for note in notes)])


def _column(attribute: Attribute) -> str:
    if attribute.target:
        is_evident = attribute.name == f"{attribute.target.entity.name}_{attribute.target.name}"
        return attribute.name if is_evident else f"{attribute.name} -> {attribute.target}"
    is_text = attribute.column.type == "text"
    choices = [
        value if is_text and len(value) > 2 else f"{value} = {label}"
        for value, label in list(attribute.choices.items())[:MAX_CHOICES]
    ]
    return f"{attribute.name} [{', '.join(choices)}]" if choices else attribute.name
