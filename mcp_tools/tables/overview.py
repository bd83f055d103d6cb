"""Which of a caller's tables matter most, or match some words, and what the host says of them.

Everything here draws on what the caller sees, so not even an order tells of anything else.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache

from django.apps import apps

from mcp_tools.tables.table import Table
from mcp_tools.tables.types import NUMBERS
from mcp_tools.words import WordIndex


def by_relevance(tables: Collection[Table]) -> list[Table]:
    """First those that the host has explained, then those with figures over time, then hubs."""
    models = {table.model for table in tables}
    links: Counter[object] = Counter()
    for table in tables:
        targets = {column.field.related_model for column in table.columns.values()} & models
        links.update([*targets, *[table.model] * len(targets)])

    def rank(table: Table) -> tuple[bool, int, str]:
        manifest = table.manifest
        values = [column for column in table.columns.values() if not column.field.is_relation]
        types = {column.type for column in values if not column.field.primary_key}
        weight = 1 + bool(types & {"date", "datetime"}) + bool(types & set(NUMBERS))
        weight += 2 * ("decimal" in types)
        is_explained = manifest and (manifest.description or manifest.examples)
        return not is_explained, -weight * (1 + links[table.model]), table.db_name

    return sorted(tables, key=rank)


def search_tables(tables: dict[str, Table], query: str) -> list[Table]:
    """Find tables by their names, labels, descriptions, glossaries, columns and choices."""
    index = WordIndex[Table]()
    for table in tables.values():
        glossary = glossary_of(table, tables)
        title = " ".join([title_of(table), *glossary])
        index.add(table, table.db_name, title, " ".join([*texts_of(table), *glossary.values()]))
    return index.search(query)


def title_of(table: Table) -> str:
    meta = table.model._meta
    return f"{meta.verbose_name_raw} {meta.verbose_name} {meta.verbose_name_plural}"


def texts_of(table: Table) -> Iterator[str]:
    yield table.description
    for column in table.columns.values():
        yield column.name
        if column.annotation is None:  # An annotation's field may be that of a hidden column.
            yield f"{column.field.verbose_name} {column.field.help_text}"
        yield from (str(label) for _value, label in column.choices)


def glossary_of(table: Table, tables: dict[str, Table]) -> dict[str, str]:
    return {
        str(term): str(meaning)
        for term, meaning in (table.manifest.glossary.items() if table.manifest else ())
        if names_nothing_hidden(f"{term} {meaning}", table, tables)
    }


def names_nothing_hidden(text: str, about: Table, tables: dict[str, Table]) -> bool:
    """No hidden table, and no hidden column of this table or of one that the text names."""
    words = set(re.findall(r"\w+", text.lower()))
    named = [tables.get(_table_names()[word]) for word in words & _table_names().keys()]
    return all(each and words.isdisjoint(_hidden_columns(each)) for each in [about, *named])


@cache
def _table_names() -> dict[str, str]:
    names = [model._meta.db_table for model in apps.get_models(include_auto_created=True)]
    return {name.lower(): name for name in names}


def _hidden_columns(table: Table) -> set[str]:
    hidden = [
        field for field in table.model._meta.concrete_fields if field.name not in table.columns
    ]
    return {str(name).lower() for field in hidden for name in (field.name, field.column)}
