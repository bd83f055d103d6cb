"""What a list filter offers. It is read as the viewer, so each gets their own."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from copilot import conf
from copilot.blocks.data import Data
from copilot.blocks.fields import FieldPath
from copilot.blocks.filters import Filter
from copilot.blocks.reach import listed_field
from copilot.blocks.run import read, result_of
from copilot.blocks.shapes import ChoicesJson, OptionJson
from copilot.blocks.spec import Source
from mcp_tools import Caller
from mcp_tools.conf import MAX_ROWS
from mcp_tools.errors import Refusal
from mcp_tools.metrics import catalog
from mcp_tools.metrics.names import naming_columns, record_label
from mcp_tools.policy.access import Access
from mcp_tools.policy.relations import relations_of
from mcp_tools.runtime import in_database
from mcp_tools.words import folded

Labels = dict[Any, str]  # by value


@dataclass
class Choices:
    labels: Labels
    truncated: bool = False
    has_keys: bool = False  # its values mean nothing to a person without their labels

    def as_json(self) -> ChoicesJson:
        choices = [OptionJson(value=value, label=label) for value, label in self.labels.items()]
        return {"choices": choices, "truncated": self.truncated}


async def first_choices(caller: Caller, filter: Filter, chosen: Any, origin: str) -> Choices:
    """The choices that fit in one result, plus the chosen one, whose label the filter shows."""
    choices = await _read(caller, filter, origin=origin)
    if chosen is None or str(chosen) in map(str, choices.labels):
        return choices
    if label := await _label_beyond(caller, filter, chosen, choices.truncated, origin):
        choices.labels[chosen] = label
    elif choices.has_keys:
        with translation.override(caller.language):
            choices.labels[chosen] = _("Not available to you")
    return choices


async def _label_beyond(
    caller: Caller, filter: Filter, chosen: Any, is_truncated: bool, origin: str
) -> str | None:
    """The label of a value that is not listed, such as a default that another user chose."""
    found: Labels = {}
    with suppress(Refusal):  # a value of the wrong type has none
        if is_truncated and filter.source:
            found = (await _read_all(caller, filter, origin)).labels
        elif is_truncated:
            found = (await _read(caller, filter, only=chosen, origin=origin)).labels
        # The viewer may see a record, and yet none of the rows that refer to it.
        if not found and (own := await in_database(_on_related_model, caller.access, filter)):
            found = (await _read(caller, own, only=chosen, origin=origin)).labels
    return next((label for value, label in found.items() if str(value) == str(chosen)), None)


def _on_related_model(access: Access, filter: Filter) -> Filter | None:
    """For a filter on a foreign key, one on the key that it refers to."""
    field = listed_field(access, filter)
    with access.caller.activated():
        relation = field and relations_of(access, field.end).get(field.column.name)
    if not (relation and relation.target.manifest):
        return None
    name = f"{catalog.name_of(relation.target)}.{relation.remote}"
    return Filter(name=filter.name, type="select", field=name)


async def search_choices(caller: Caller, filter: Filter, text: str, origin: str = "") -> Choices:
    """A label may be a translation or a model's text, so it is matched here and not in SQL."""
    every = await _read_all(caller, filter, origin)
    words, limit = folded(text).split(), MAX_ROWS.get()
    plain = {value: folded(label) for value, label in every.labels.items()}
    found = [value for value, label in plain.items() if all(word in label for word in words)]
    labels = {value: every.labels[value] for value in found[:limit]}
    return Choices(labels, every.truncated or len(found) > limit)


async def _read_all(caller: Caller, filter: Filter, origin: str) -> Choices:
    limits = {"max_rows": conf.EXPORT_MAX_ROWS.get(), "max_bytes": conf.EXPORT_MAX_BYTES.get()}
    return await _read(caller, filter, origin=origin, wants_every_row=True, **limits)


async def _read(caller: Caller, filter: Filter, only: Any = None, **options: Any) -> Choices:
    field = await in_database(listed_field, caller.access, filter)
    if field is None:
        assert filter.source
        data = (await read(caller, filter.source, **options)).data
        with translation.override(caller.language):
            return Choices(_labels_in(data), data.truncated, has_keys=len(data.columns) > 1)
    with translation.override(caller.language):
        if declared := _declared(field):
            return Choices(declared)
    # A relation comes with its label. A model's own key needs the columns that name its rows.
    is_own_key = field.column.field.primary_key and field.table is field.end
    naming = [each.name for each in naming_columns(field.end)] if is_own_key else []
    by = list(dict.fromkeys([field.path, *naming]))
    query: dict[str, Any] = {"model": catalog.name_of(field.table), "measures": ["count"]}
    query |= {"by": by, "order_by": by[1:] or by}
    if only is not None:
        query["filters"] = {field.path: only}
    result = await result_of(caller, Source.of_query(query), **options)
    labels = {
        key: record_label(key, row[1 : len(by)]) if by[1:] else str(row[0] or key)
        for [key, *_names], row in zip(result["keys"], result["rows"], strict=True)
        if _can_be_chosen(key)
    }
    return Choices(labels, result["truncated"], is_own_key or field.column.field.is_relation)


def _declared(field: FieldPath) -> Labels:
    if not field.column.choices and field.column.type == "boolean":
        return {True: _("Yes"), False: _("No")}
    return {value: str(label) for value, label in field.column.choices if _can_be_chosen(value)}


def _labels_in(data: Data) -> Labels:
    column = data.origins.get(data.columns[0]) if data.columns else None
    known = dict(column.choices) if column else {}
    return {
        row[0]: str(row[1] if row[1:] and row[1] else known.get(row[0], row[0]))
        for row in data.rows
        if row and _can_be_chosen(row[0])
    }


def _can_be_chosen(value: Any) -> bool:
    return isinstance(value, str | int | float) and value != ""
