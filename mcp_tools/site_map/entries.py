"""One model's entry in the map. It is plain text, which takes half the tokens of JSON."""

from collections import defaultdict
from collections.abc import Iterator

from mcp_tools.metrics.catalog import name_of, time_field
from mcp_tools.metrics.definitions import Metric
from mcp_tools.metrics.measures import usable_metrics
from mcp_tools.policy.access import Access
from mcp_tools.policy.relations import relations_of
from mcp_tools.tables.columns import Column
from mcp_tools.tables.overview import glossary_of
from mcp_tools.tables.table import Table
from mcp_tools.tables.types import NUMBERS

LEGEND = "Paths follow the relations; `a>m` leads to the model m. * marks the date of `period`."
MAX_CHOICES = 8
MAX_TEXT_CHARS = 200


def entry(access: Access, table: Table) -> str:
    relations, dated_by = relations_of(access, table), time_field(access, table)
    groups: dict[str, list[str]] = defaultdict(list)
    for name, column in table.columns.items():
        if name not in relations and (kind := _kind(column)):
            groups[kind].append(name + ("*" if name == dated_by else "") + _choices(column))
    if dated_by and dated_by not in table.columns:
        groups["date"].append(f"{dated_by}*")
    own_namespace = name_of(table).rpartition(".")[0]
    for name, relation in relations.items():
        target = name_of(relation.target).removeprefix(f"{own_namespace}.")
        is_told = target in (name, name.removesuffix("s"))
        groups["to many" if relation.is_many else "to one"].append(
            name if is_told else f"{name}>{target}"
        )
    fields = "; ".join(f"{kind}: {' '.join(names)}" for kind, names in groups.items())
    return "\n ".join(filter(None, [heading(table), fields, *meanings(access, table)]))


def heading(table: Table) -> str:
    """The label is given only where the name does not tell it, as in another language."""
    meta = table.model._meta
    label = str(meta.verbose_name)
    is_told = label.replace(" ", "").lower() in name_of(table).replace(".", "")
    parts = [name_of(table), "" if is_told else f"({label})", _short(table.description)]
    return " ".join(filter(None, parts))


def meanings(access: Access, table: Table) -> Iterator[str]:
    """A line for each metric and each term of the glossary."""
    for name, (metric, definition) in usable_metrics(access, table).items():
        others = ", ".join(other_names(name, metric))
        title = f"{name} ({others})" if others else name
        yield _short(f"metric {title}: {metric.description or definition}")
    for term, meaning in glossary_of(table, access.tables).items():
        yield f'"{term}" means: {" ".join(meaning.split())}'


def other_names(name: str, metric: Metric) -> list[str]:
    names = map(str, [metric.label, *metric.synonyms])
    return [each for each in names if each and each.lower() != name.replace("_", " ")]


def _kind(column: Column) -> str:
    if column.is_masked:
        return "masked"
    if column.field.is_relation:
        return "key"
    if column.field.primary_key and column.name == "id":
        return ""
    if column.choices or column.type == "text":
        return "text"
    return "number" if column.type in NUMBERS else column.type.replace("datetime", "date")


def _choices(column: Column) -> str:
    """A longer list is left to the error that a wrong value gets."""
    if not 0 < len(column.choices) <= MAX_CHOICES:
        return ""
    shown = (
        value if isinstance(value, str) and len(value) > 2 else f"{value}={label}"
        for value, label in column.choices
    )
    return f"({'|'.join(shown)})"


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= MAX_TEXT_CHARS else f"{text[:MAX_TEXT_CHARS]}…"
