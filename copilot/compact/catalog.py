"""The caller's tables under short, regular names, which a small model spells more reliably."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import sqlglot
from django.utils import translation
from sqlglot import exp

from copilot.compact.words import COMMON, snake_case, stems
from mcp_tools import Caller
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table

Phrase = tuple[str, ...]


@dataclass(eq=False)
class Attribute:
    """A column."""

    entity: Entity = field(repr=False)
    name: str
    column: Column = field(repr=False)
    label: str  # for the user
    phrases: set[Phrase]  # what a question may call it
    choices: dict[str, str]  # each value, with its label
    target: Attribute | None = field(default=None, repr=False)  # the key that it refers to

    def __str__(self) -> str:
        return f"{self.entity.name}.{self.name}"

    @property
    def is_key(self) -> bool:
        return self.column.field.is_relation or self.column in self.entity.table.key

    @property
    def is_settable(self) -> bool:
        """Whether a plain value can set it. A new row's links come from names in the message."""
        return self.column.field.editable and not (self.is_key or self.column.annotation)

    @property
    def is_number(self) -> bool:
        return self.column.type in ("integer", "decimal", "float") and not self.choices

    @property
    def is_measure(self) -> bool:
        return self.is_number and not self.is_key

    @property
    def is_date(self) -> bool:
        return self.column.type in ("date", "datetime")

    @property
    def is_text(self) -> bool:
        return self.column.type == "text"


@dataclass(eq=False)
class Entity:
    """A table."""

    name: str
    table: Table = field(repr=False)
    label: str  # for the user, in the plural
    phrases: set[Phrase]
    attributes: dict[str, Attribute] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> Attribute | None:
        keys = [a for a in self.attributes.values() if a.column in self.table.key]
        return keys[0] if len(keys) == 1 else None

    @property
    def measures(self) -> list[Attribute]:
        return [a for a in self.attributes.values() if a.is_measure]

    @property
    def parents(self) -> list[Entity]:
        return [a.target.entity for a in self.attributes.values() if a.target]

    @property
    def titles(self) -> list[Attribute]:
        """The columns by which people know a row."""
        texts = [a for a in self.attributes.values() if a.is_text and not a.choices]
        texts = [a for a in texts if not (a.column.is_masked or a.column.field.is_relation)]
        by_name = {a.name: a for a in texts}
        if "name" not in by_name and {"first_name", "last_name"} <= by_name.keys():
            return [by_name["first_name"], by_name["last_name"]]
        named = [by_name[n] for n in ("name", f"{self.name}_name", "title") if n in by_name]
        searched = getattr(self.table.manifest, "search_fields", ())
        named += [a for a in texts if a.column.name in searched or a.column.field.unique]
        return (named or [a for a in texts if a.name.endswith("name")])[:1]

    def find(self, name: str) -> Attribute | None:
        name = name.lower()
        return self.attributes.get(name) or next(
            (
                a
                for a in self.attributes.values()
                if name in (a.column.db_name.lower(), a.column.name.lower())
            ),
            None,
        )


@dataclass(frozen=True)
class JoinStep:
    """One join, from a table that the query has to one that it needs."""

    near: Attribute
    far: Attribute

    @property
    def is_to_many(self) -> bool:
        return self.far.target is self.near and not self.far.column.field.unique


class Catalog:
    """What a question names. Make it inside `caller.activated()`; later it needs no database."""

    def __init__(self, caller: Caller) -> None:
        self.entities: dict[str, Entity] = {}
        for table in caller.access.tables.values():
            self._add(table)
        self._steps: dict[Entity, list[JoinStep]] = {
            entity: [] for entity in self.entities.values()
        }
        by_field = {a.column.field: a for a in self.attributes() if a.column.is_plain}
        for source, attribute in by_field.items():
            if source.is_relation and (target := by_field.get(source.target_field)):  # type: ignore[attr-defined]
                attribute.target = target
                self._steps[attribute.entity].append(JoinStep(attribute, target))
                self._steps[target.entity].append(JoinStep(target, attribute))
        for steps in self._steps.values():
            steps.sort(key=lambda step: step.is_to_many)

    def attributes(self) -> list[Attribute]:
        return [a for entity in self.entities.values() for a in entity.attributes.values()]

    def find(self, name: str) -> Entity | None:
        """Find a table by its short name, the plural of that, or its name in the database."""
        if entity := self.entities.get(name.lower()):
            return entity
        entities = self.entities.values()
        exact = [e for e in entities if e.table.db_name.lower() == name.lower()]
        return next(iter(exact or [e for e in entities if stems(name) in e.phrases]), None)

    def neighbours(self, entity: Entity) -> list[Entity]:
        return list(dict.fromkeys(step.far.entity for step in self._steps[entity]))

    def distance(self, sources: Iterable[Entity], goal: Entity) -> int:
        path = self.path(sources, goal)
        return len(self.entities) if path is None else len(path)

    def path(
        self, sources: Iterable[Entity], goal: Entity, preferred: Collection[Attribute] = ()
    ) -> list[JoinStep] | None:
        """The fewest joins from any of these tables to the goal, by a preferred key if two do."""
        paths: dict[Entity, list[JoinStep]] = {source: [] for source in sources}
        queue = deque(paths)
        while queue and goal not in paths:
            entity = queue.popleft()
            steps = self._steps[entity]
            for step in [*(s for s in steps if s.near in preferred or s.far in preferred), *steps]:
                if step.far.entity not in paths:
                    paths[step.far.entity] = [*paths[entity], step]
                    queue.append(step.far.entity)
        return paths.get(goal)

    def _add(self, table: Table) -> None:
        meta = table.model._meta
        plain = _readable(str(meta.object_name), table.db_name)
        name = identifier(plain)
        if name in self.entities:
            name = identifier(f"{meta.app_label}_{name}")
        phrases = _phrases(plain, meta.verbose_name, meta.verbose_name_plural, meta.model_name)
        # Django makes "albumss" of a model named Albums.
        plural = re.sub(r"(?<=[^s]s)s$", "", str(meta.verbose_name_plural))
        entity = self.entities[name] = Entity(name, table, plural, phrases)
        for column in table.columns.values():
            plain = _readable(column.name, column.db_name)
            is_bare_key = column.field.is_relation and column.db_name == f"{column.name}_id"
            name = identifier(column.db_name if is_bare_key else plain)
            label: Any = column.field.verbose_name
            if column.annotation or (isinstance(label, str) and stems(label) == stems(column.name)):
                label = plain.replace("_", " ")
            choices = {str(value): str(text) for value, text in column.choices}
            phrases = _phrases(plain, label)
            if not column.field.is_relation:
                phrases |= _shortened(stems(plain), entity)
            entity.attributes[name] = Attribute(entity, name, column, str(label), phrases, choices)


def _readable(python_name: str, db_name: str) -> str:
    """`inspectdb` makes `firstname` of `FirstName`, so the database's name may show more."""
    python_name, db_name = snake_case(python_name), snake_case(db_name)
    is_derived = db_name.replace("_", "") in python_name.replace("_", "")
    return db_name if db_name and is_derived else python_name


def _phrases(*names: Any) -> set[Phrase]:
    """Lazy names count both in the caller's language and as they were written."""
    phrases = {stems(str(name)) for name in names}
    with translation.override(None):
        return (phrases | {stems(str(name)) for name in names}) - {()}


def _shortened(name: Phrase, entity: Entity) -> set[Phrase]:
    """A member's `member_name` is also its name, and its `home_town` its town."""
    shorter = {name[len(own) :] for own in entity.phrases if name[: len(own)] == own}
    return (shorter | {name[-1:] for word in name[-1:] if word not in COMMON}) - {()}


@cache
def identifier(name: str) -> str:
    """A name that SQL reads without quotes: `order` becomes `orders`."""
    name = snake_case(name)
    if not name[:1].isalpha():
        name = f"n{name}"
    try:
        trial = sqlglot.parse_one(f"SELECT {name}, {name}.{name} FROM {name} WHERE {name} = 1")
    except sqlglot.errors.SqlglotError:
        return f"{name}s"
    return name if len(list(trial.find_all(exp.Column))) == 3 else f"{name}s"
