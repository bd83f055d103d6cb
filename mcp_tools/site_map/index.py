"""A caller's models by relevance, to the site as a whole or to some words.

The main models of a site are those with metrics or a description, and then those with amounts,
dates and many relations. Words find a model by its label, a metric, a synonym or a term.
"""

from collections.abc import Iterator
from typing import Any

from django.utils.functional import cached_property

from mcp_tools.metrics.catalog import models_of
from mcp_tools.metrics.measures import usable_metrics
from mcp_tools.policy.access import Access
from mcp_tools.policy.relations import Relation, relations_of
from mcp_tools.site_map.entries import other_names
from mcp_tools.tables.overview import by_relevance, glossary_of, texts_of, title_of
from mcp_tools.tables.table import Table
from mcp_tools.words import WordIndex, stems_of

MAX_HOPS = 3
MAX_PARTLY_NAMED = 2


class ModelIndex:
    """Use it inside `caller.activated()`."""

    def __init__(self, access: Access, metrics: dict[str, Any] | None = None) -> None:
        """`metrics` keeps each model's usable metrics, for other callers who see the same."""
        self.access = access
        self.models = models_of(access)
        metrics = {} if metrics is None else metrics
        for name in self.models.keys() - metrics.keys():
            metrics[name] = usable_metrics(access, self.models[name])
        self._metrics = {table: metrics[name] for name, table in self.models.items()}
        self._relations: dict[Table, dict[str, Relation]] = {}

    @cached_property
    def ranked(self) -> list[Table]:
        """A model with metrics is one that people ask about."""
        ranked = by_relevance(self.models.values())
        return sorted(ranked, key=lambda table: not self._metrics[table])

    def search(self, words: str) -> list[Table]:
        """Find tables by anything that is said of a model or of its fields."""
        return self._by_all_words.search(words)

    def named_in(self, question: str) -> list[Table]:
        """Those that the question calls by a label, a metric or a term, or by a part of one."""
        asked = stems_of(question)
        whole = {
            table: max((stems for stems in names if stems <= asked), key=len, default=frozenset())
            for table, names in self._names.items()
        }
        # "Order notes" names orders too, but less.
        named = sorted(filter(whole.__getitem__, self.ranked), key=lambda t: -len(whole[t]))
        # "Stock" is the stock record, unless it is all of another model's name.
        rest = {stem for stem in asked.difference(*whole.values()) if len(stem) > 3}
        partly = [
            t for t in self.ranked if not whole[t] and any(map(rest.intersection, self._names[t]))
        ]
        return named + partly[:MAX_PARTLY_NAMED]

    def paths_named_in(self, question: str, table: Table) -> Iterator[str]:
        """The fields of related models that the question names, nearest first."""
        asked, seen = stems_of(question), {table}
        level = [("", table)]
        for _hop in range(MAX_HOPS):
            level = [
                (f"{path}{name}__", relation.target)
                for path, end in level
                for name, relation in self._relations_of(end).items()
                if not relation.is_many and relation.target not in seen
            ]
            behind = {each.model for each in seen}
            seen |= {end for _path, end in level}
            for path, end in level:
                for name, column in end.columns.items():
                    label = "" if column.annotation else str(column.field.verbose_name)
                    is_named = any(each and each <= asked for each in map(stems_of, (name, label)))
                    if is_named and not (column.is_masked or column.field.related_model in behind):
                        yield path + name

    def _relations_of(self, table: Table) -> dict[str, Relation]:
        if table not in self._relations:
            self._relations[table] = relations_of(self.access, table)
        return self._relations[table]

    @cached_property
    def _names(self) -> dict[Table, list[frozenset[str]]]:
        def names(table: Table) -> list[str]:
            meta = table.model._meta
            labels = [meta.model_name, meta.verbose_name_raw, meta.verbose_name]
            return [*map(str, [*labels, meta.verbose_name_plural]), *self._terms(table)]

        return {table: list(map(stems_of, names(table))) for table in self.models.values()}

    @cached_property
    def _by_all_words(self) -> WordIndex[Table]:
        index = WordIndex[Table]()
        for name, table in self.models.items():
            explained = [str(metric.description) for metric, _ in self._metrics[table].values()]
            title = " ".join([title_of(table), *self._terms(table)])
            index.add(table, name, title, " ".join([*texts_of(table), *explained]))
        return index

    def _terms(self, table: Table) -> Iterator[str]:
        yield from glossary_of(table, self.access.tables)
        for name, (metric, _definition) in self._metrics[table].items():
            yield from [name, *other_names(name, metric)]
