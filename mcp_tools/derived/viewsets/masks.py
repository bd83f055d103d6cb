"""Masks on what a viewset answers. Its query cannot hold them, so none may sift by them."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.utils.translation import gettext as _

from mcp_tools.audit.redaction import masked
from mcp_tools.errors import ToolError
from mcp_tools.tables.masks import MASK
from mcp_tools.writes.inputs import invalid, unseen_value


def with_masks(value: Any, names: Collection[str]) -> Any:
    if isinstance(value, list):
        return [with_masks(item, names) for item in value]
    if isinstance(value, dict):
        return {
            name: masked(item) if name in names else with_masks(item, names)
            for name, item in value.items()
        }
    return value


def is_about(text: str, names: Collection[str]) -> bool:
    """Whether a filter, an ordering or a search field, such as `^owner__email`, names one."""
    return any(re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", text) for name in names)


def require_unmasked(sifting_by: Iterable[str], names: Collection[str]) -> None:
    for text in sifting_by:
        if is_about(text, names):
            message = _(
                "“%(name)s” is masked, so it cannot be used to filter, search or sort. "
                "Use the record's id instead."
            )
            raise ToolError(message % {"name": text[:100]}, "masked_field")


def without_masks(
    data: dict[str, Any], shown: dict[str, Any], names: Collection[str]
) -> dict[str, Any]:
    """A value whose masks are merely sent back is dropped, and any other mask is refused."""
    masks = {
        name
        for name, value in data.items()
        for item in _masked_values({name: value}, names)
        if str(item).strip().rpartition("@")[2] == MASK
    }
    for name in masks:
        if data[name] != shown.get(name):
            raise invalid({name: [_("This is a mask, not a value. Give the real one.")]})
    return {name: value for name, value in data.items() if name not in masks}


def require_seen(
    data: dict[str, Any], stored: dict[str, Any], fields: Any, row: Any, names: Collection[str]
) -> None:
    """Refuse to replace what a mask hides. `stored` is the row as its serializer gives it."""
    for name in data:
        if name in stored:
            old = {name: stored[name]}
        else:
            # A field that is only written may have another name than the one that it sets.
            source = fields[name].source if fields else name
            old = dict.fromkeys({name, source} & {*names}, getattr(row, source, None))
        if any(value not in (None, "") for value in _masked_values(old, names)):
            raise unseen_value(name)


def _masked_values(value: Any, names: Collection[str]) -> Iterator[Any]:
    """What lies under these keys, at any depth."""
    if isinstance(value, list):
        for item in value:
            yield from _masked_values(item, names)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from [item] if name in names else _masked_values(item, names)
