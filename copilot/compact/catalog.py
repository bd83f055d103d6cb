"""The caller's tables under short, regular names, which a small model spells more reliably."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

import sqlglot
from sqlglot import exp

from mcp_tools import Caller
from mcp_tools.metrics.names import naming_columns
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table
from mcp_tools.words import words_of


@dataclass(eq=False)
class Attribute:
    """A column."""

    entity: Entity = field(repr=False)
    name: str
    column: Column = field(repr=False)
    label: str
    target: Attribute | None = field(default=None, repr=False)  # the key that it refers to

    def __str__(self) -> str:
        return f"{self.entity.name}.{self.name}"

    def __deepcopy__(self, memo: Any) -> Self:
        """The nodes of a draft point at their columns, and sqlglot copies nodes."""
        return self

    @property
    def choices(self) -> dict[str, str]:
        return {str(value): str(label) for value, label in self.column.choices}

    @property
    def is_key(self) -> bool:
        return self.column.field.is_relation or self.column in self.entity.table.key

    @property
    def is_required(self) -> bool:
        """Whether it is never null."""
        return self.column.is_plain and not self.column.field.null

    @property
    def is_quantity(self) -> bool:
        is_number = self.column.type in ("integer", "decimal", "float")
        return is_number and not (self.is_key or self.column.choices)

    @property
    def is_date(self) -> bool:
        return self.column.type in ("date", "datetime")

    @property
    def is_free_text(self) -> bool:
        return self.column.type == "text" and not (self.column.is_masked or self.column.choices)


@dataclass(eq=False)
class Entity:
    """A table."""

    name: str
    table: Table = field(repr=False)
    label: str  # in the plural
    attributes: dict[str, Attribute] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> Attribute | None:
        keys = [a for a in self.attributes.values() if a.column in self.table.key]
        return keys[0] if len(keys) == 1 else None

    @property
    def titles(self) -> list[Attribute]:
        """The columns by which people know a row."""
        naming = naming_columns(self.table)[:2]
        return [a for a in self.attributes.values() if a.column in naming]

    def find(self, name: str) -> Attribute | None:
        called = (a for a in self.attributes.values() if a.column.is_called(name))
        return self.attributes.get(name.lower()) or next(called, None)


Hop = tuple[Attribute, Attribute]  # along a key, from a column of one table to that of the next


class Catalog:
    """Make and use it inside `caller.activated()`."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.entities: dict[str, Entity] = {}
        for table in caller.access.tables.values():
            self._add(table)
        attributes = [a for entity in self.entities.values() for a in entity.attributes.values()]
        by_field: dict[Any, Attribute] = {
            a.column.field: a for a in attributes if a.column.is_plain
        }
        for source, attribute in by_field.items():
            attribute.target = by_field.get(source.target_field) if source.is_relation else None
        self.links = [attribute for attribute in attributes if attribute.target]
        self.hops: dict[Entity, list[Hop]] = {entity: [] for entity in self.entities.values()}
        for link in self.links:
            assert link.target
            self.hops[link.entity].append((link, link.target))
            self.hops[link.target.entity].append((link.target, link))

    def find(self, name: str) -> Entity | None:
        """Find a table by its short name, the plural of that, or its name in the database."""
        name = name.lower()
        others = (
            entity
            for entity in self.entities.values()
            if name in (entity.table.db_name.lower(), f"{entity.name}s")
        )
        return self.entities.get(name) or next(others, None)

    def _add(self, table: Table) -> None:
        meta = table.model._meta
        name = identifier(_readable(str(meta.object_name), table.db_name))
        if name in self.entities:
            name = identifier(f"{meta.app_label}_{name}")
        # Django makes "albumss" of a model named Albums.
        plural = re.sub(r"(?<=[^s]s)s$", "", str(meta.verbose_name_plural))
        entity = self.entities[name] = Entity(name, table, plural)
        for column in table.columns.values():
            plain = _readable(column.name, column.db_name)
            is_bare_key = column.field.is_relation and column.db_name == f"{column.name}_id"
            name = identifier(column.db_name if is_bare_key else plain)
            label = str(column.field.verbose_name)
            if column.annotation or label == column.name.replace("_", " "):
                label = plain.replace("_", " ")
            entity.attributes[name] = Attribute(entity, name, column, label)


def _snake_case(name: str) -> str:
    return "_".join(words_of(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)))


def _readable(python_name: str, db_name: str) -> str:
    """`inspectdb` makes `firstname` of `FirstName`, so the database's name may show more."""
    python_name, db_name = _snake_case(python_name), _snake_case(db_name)
    is_derived = db_name.replace("_", "") in python_name.replace("_", "")
    return db_name if db_name and is_derived else python_name


@cache
def identifier(name: str) -> str:
    """A name that SQL reads without quotes: `order` becomes `orders`."""
    name = _snake_case(name)
    if not name[:1].isalpha():
        name = f"n{name}"
    try:
        trial = sqlglot.parse_one(f"SELECT {name}, {name}.{name} FROM {name} WHERE {name} = 1")
    except sqlglot.errors.SqlglotError:
        return f"{name}s"
    return name if len(list(trial.find_all(exp.Column))) == 3 else f"{name}s"
