"""What a caller may ask about. Nothing here reads a model's rows.

Call these inside `caller.activated()`.
"""

from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.metrics import errors, wording
from mcp_tools.metrics.joins import label_of, relation_label
from mcp_tools.metrics.measures import plain_measures, usable_metrics
from mcp_tools.metrics.names import name_of
from mcp_tools.policy.access import Access
from mcp_tools.policy.relations import relations_of
from mcp_tools.reads.paths import MAX_HOPS, resolve
from mcp_tools.sql.databases import is_supported
from mcp_tools.tables.table import Table
from mcp_tools.tools.base import ModelTool

__all__ = [
    "describe",
    "find_model",
    "has_models",
    "models_of",
    "name_of",
    "path_to",
    "paths_to",
    "time_field",
]

DATES = ("date", "datetime")


def models_of(access: Access) -> dict[str, Table]:
    tables = (_readable(access, tool) for tool in access.known.values())
    return {name_of(table): table for table in tables if table}


def has_models(access: Access) -> bool:
    return any(_readable(access, tool) for tool in access.known.values())


def find_model(access: Access, name: str) -> Table:
    namespace, _dot, model = name.strip().rpartition(".")
    if table := _readable(access, access.named(f"{namespace}.list_{model.lower()}")):
        return table
    message = _("There is no model “%(name)s” among those that you may see.")
    raise errors.unknown(message, name, models_of(access), "unknown_model")


def time_field(access: Access, table: Table) -> str | None:
    """The path of the date that a period is about, unless it names another."""
    latest_by = table.model._meta.get_latest_by or ""
    latest_by = latest_by if isinstance(latest_by, str) else latest_by[0]
    named = table.manifest.time_field if table.manifest else ""
    if not named and latest_by and is_date(access, table, str(latest_by).removeprefix("-")):
        named = str(latest_by).removeprefix("-")
    if named:
        # If the caller cannot read it, another date would give the same words another meaning.
        return named if is_date(access, table, named) else None
    dates = date_fields(table)
    return dates[0] if len(dates) == 1 else None


def date_fields(table: Table) -> list[str]:
    return [name for name, column in table.columns.items() if column.type in DATES]


def paths_to(access: Access, table: Table, target: Table) -> list[str]:
    """The shortest paths of to-one relations. The path from a model to itself is empty."""
    level, seen = [("", table)], {table.model}
    for _hop in range(MAX_HOPS + 1):
        if found := [path for path, end in level if end.model is target.model]:
            return found
        level = [
            (f"{path}__{name}".removeprefix("__"), relation.target)
            for path, end in level
            for name, relation in relations_of(access, end).items()
            if not relation.is_many and relation.target.model not in seen
        ]
        seen |= {end.model for _path, end in level}
    return []


def path_to(access: Access, table: Table, target: Table) -> str | None:
    paths = paths_to(access, table, target)
    return paths[0] if len(paths) == 1 else None


def describe(access: Access, table: Table) -> dict[str, Any]:
    plural, relations = table.model._meta.verbose_name_plural, relations_of(access, table)
    measures = [{"name": "count", "label": _("number of %(records)s") % {"records": plural}}]
    for name in plain_measures(table, ("sum", "avg", "min", "max", "median"))[1:]:
        field, _separator, function = name.rpartition("__")
        label = wording.AGGREGATES[function] % {"value": label_of(table.columns[field])}
        measures.append({"name": name, "label": label})
    return {
        "model": name_of(table),
        "label": str(capfirst(plural)),
        "time_field": time_field(access, table),
        "measures": [each | {"label": capfirst(each["label"])} for each in measures],
        "metrics": [
            {
                "name": name,
                "label": capfirst(str(metric.label or name.replace("_", " "))),
                "description": str(metric.description),
                "unit": metric.unit,
                "synonyms": [str(word) for word in metric.synonyms],
                "definition": capfirst(definition),
            }
            for name, (metric, definition) in usable_metrics(access, table).items()
        ],
        "fields": [
            {"name": name, "label": capfirst(label_of(column)), "type": column.type}
            | ({"choices": {str(k): str(v) for k, v in column.choices}} if column.choices else {})
            for name, column in table.columns.items()
            if not (column.is_masked or column.is_converted or name in relations)
            and column.type != "json"
        ],
        "relations": [
            {
                "name": name,
                "label": capfirst(relation_label(table, name, relation)),
                "model": name_of(relation.target),
                "many": relation.is_many,
            }
            for name, relation in relations.items()
        ],
    }


def _readable(access: Access, tool: Any) -> Table | None:
    """A viewset's own list tool is no `ModelTool`, since only its endpoint may read its rows."""
    if not (isinstance(tool, ModelTool) and tool.verb == "list" and access.permits(tool)):
        return None
    table = tool.table(access.caller)
    return table if is_supported(table.database) else None


def is_date(access: Access, table: Table, name: str) -> bool:
    try:
        path = resolve(access, table, name)
    except ToolError:
        return False
    return bool(path.column and not path.rest and path.column.type in DATES)
