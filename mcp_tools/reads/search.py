"""Which fields a list's `search` looks in, and the host's own search where it has one."""

from dataclasses import dataclass, replace
from typing import Any

from django.db.models import QuerySet
from django.utils.text import smart_split, unescape_string_literal
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.internals.queries import fields_read
from mcp_tools.policy.access import Access
from mcp_tools.reads.paths import TEXT_LOOKUPS, Path, resolve
from mcp_tools.tables import refusals
from mcp_tools.tables.masks import MASK
from mcp_tools.tables.table import Table

MAX_WORDS = 20
_PREFIXES = {"^": "istartswith", "=": "iexact"}


@dataclass(frozen=True)
class Search:
    """Each word must be in one of the paths, unless the host has found the rows itself."""

    words: tuple[str, ...] = ()
    paths: tuple[Path, ...] = ()
    found: QuerySet[Any] | None = None
    note: str = ""  # names what was not searched, so that no match is not taken for no such row


def search_for(access: Access, table: Table, text: str) -> Search:
    if not text.strip():
        return Search()
    declared = _search_paths(access, table)
    paths = [path for path in declared if _is_searchable(path)]
    skipped = [path for path in declared if not _is_searchable(path)]
    for path in skipped:
        if path.column and path.column.is_masked and is_meant_for_mask(text):
            raise refusals.masked_value(path.column, path.table)
    found = _found_by_host(access, table, text, paths)
    if found is None and not paths:
        for path in skipped:
            path.require_comparable()
        raise ToolError(_("There is no text here to search. Use filters."), "invalid_arguments")
    note = not_searched([path.name for path in skipped]) if skipped else ""
    if found is not None:
        return Search(found=found, note=note)
    return Search(tuple(map(_unquoted, smart_split(text)))[:MAX_WORDS], tuple(paths), None, note)


def is_meant_for_mask(text: str) -> bool:
    """An e-mail address or a mask would be found in no field but a masked one."""
    return "@" in text or MASK in text


def not_searched(names: list[str]) -> str:
    message = _("These fields are masked or encrypted, and were not searched: %(names)s.")
    return message % {"names": ", ".join(names)}


def _search_paths(access: Access, table: Table) -> list[Path]:
    declared = table.manifest.get_search_fields(access.caller) if table.manifest else ()
    kinds = ("text", "integer") if declared else ("text",)
    paths = []
    for name in declared or list(table.columns):
        try:
            path = resolve(access, table, name.lstrip("^=@"))
        except ToolError:
            continue  # this caller does not see that field
        if path.column and path.column.type in kinds and not path.column.field.is_relation:
            own = path.rest[-1] if path.rest and path.rest[-1] in TEXT_LOOKUPS else "icontains"
            field = path.name.removesuffix("__" + "__".join(path.rest))
            paths.append(replace(path, name=field, rest=(_PREFIXES.get(name[0], own),)))
    return paths


def _is_searchable(path: Path) -> bool:
    return bool(path.column and not (path.column.is_masked or path.column.is_converted))


def _found_by_host(
    access: Access, table: Table, text: str, paths: list[Path]
) -> QuerySet[Any] | None:
    """None where the host has no search, or one that would tell what a mask hides."""
    if table.manifest is None:
        return None
    stored = [path for path in paths if path.column and path.column.annotation is None]
    lookups = [f"{path.name}__{path.rest[0]}" for path in stored]
    found = table.manifest.search_rows(access.caller, text, lookups)
    if found is None:
        return None
    scope = table.manifest.get_queryset(access.caller)
    for field in fields_read(found) - fields_read(scope):
        owner = table if field in table.model._meta.concrete_fields else access.table(field.model)
        if (owner and owner.masks(field)) or access.withholds(field):
            return None
    return found


def _unquoted(word: str) -> str:
    is_quoted = len(word) > 1 and word[0] in "\"'" and word[0] == word[-1]
    return unescape_string_literal(word) if is_quoted else word
