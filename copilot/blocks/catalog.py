"""What the controls that build a question offer. Call these inside `caller.activated()`."""

from collections.abc import Iterator
from typing import Annotated, Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _
from typing_extensions import TypedDict

from mcp_tools import Caller
from mcp_tools.api import described_as
from mcp_tools.errors import Refusal, ToolError
from mcp_tools.metrics import catalog
from mcp_tools.periods import Calendar
from mcp_tools.policy.access import Access

MAX_HOPS = 2


class LabelledJson(TypedDict):
    name: str
    label: str


class GroupingFieldJson(LabelledJson, total=False):
    section: str
    type: str
    choices: list[Any]


class ModelCatalogJson(LabelledJson):
    timeField: str | None
    measures: list[LabelledJson]
    fields: list[Annotated[dict[str, Any], described_as(GroupingFieldJson)]]
    buckets: list[str]


def list_models(access: Access) -> list[LabelledJson]:
    """Those with metrics come first, since they are what a site most often asks about."""
    found = sorted(
        (
            not getattr(table.manifest, "metrics", None),
            str(table.model._meta.verbose_name_plural),
            name,
        )
        for name, table in catalog.models_of(access).items()
    )
    labels = [label for _is_plain, label, _name in found]
    return [
        {
            "name": name,
            "label": capfirst(label) if labels.count(label) == 1 else f"{capfirst(label)} ({name})",
        }
        for _is_plain, label, name in found
    ]


def describe_model(caller: Caller, name: str) -> ModelCatalogJson:
    access = caller.access
    try:
        table = catalog.find_model(access, name)
    except ToolError:
        raise Refusal(
            "not_found", _("There is no such model among those that you may see."), 404
        ) from None
    model = catalog.describe(access, table)
    figures = [*model["metrics"], *model["measures"]]
    return {
        "name": model["model"],
        "label": model["label"],
        "timeField": model["time_field"],
        "measures": [{"name": each["name"], "label": each["label"]} for each in figures],
        "fields": list(_groups(access, catalog.models_of(access), model, [], {model["model"]})),
        "buckets": ["hour", *Calendar(caller).units],
    }


def _groups(
    access: Access,
    tables: dict[str, Any],
    model: dict[str, Any],
    way: list[dict[str, Any]],
    passed: set[str],
) -> Iterator[dict[str, Any]]:
    """A model's fields, and then its neighbours'. Only the first step may lead to many rows."""
    prefix = "".join(f"{relation['name']}__" for relation in way)
    section = {"section": " › ".join(relation["label"] for relation in way)} if way else {}  # noqa: RUF001
    keys = [column.name for column in tables[model["model"]].key]
    relations = [
        each
        for each in model["relations"]
        if each["model"] in tables and not (way and (each["many"] or each["model"] in passed))
    ]
    for relation in relations:
        yield {"name": prefix + relation["name"], "label": relation["label"], **section}
    for field in model["fields"]:
        # A key's relation is offered in its place, and an amount is for measuring.
        if field["name"] not in keys and field["type"] not in ("decimal", "float", "duration"):
            choices = [
                {"value": v, "label": label} for v, label in field.get("choices", {}).items()
            ]
            yield {**field, "name": prefix + field["name"], "choices": choices, **section}
    for relation in relations if len(way) < MAX_HOPS else ():
        target = catalog.describe(access, tables[relation["model"]])
        yield from _groups(access, tables, target, [*way, relation], passed | {relation["model"]})
