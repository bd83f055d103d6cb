"""Links from rows to their records' pages."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from django.db.models import Model

from mcp_tools import Caller
from mcp_tools.caller import get_adapter


def record_urls(caller: Caller, model: type[Model], keys: Iterable[Any]) -> dict[str, str]:
    """Map each key, as text, to its record's page. A row hidden from the caller gets no link."""
    table = caller.access.table(model)
    if table is None or len(table.key) != 1:
        return {}
    with caller.activated():
        visible = table.rows().filter(pk__in=set(keys) - {None}).values_list("pk", flat=True)
        return urls_of_visible(caller, model, visible)


def urls_of_visible(caller: Caller, model: type[Model], keys: Iterable[Any]) -> dict[str, str]:
    """As `record_urls`, for keys that were just read from the caller's own rows."""
    adapter = get_adapter()
    with caller.activated():
        urls = {str(key): adapter.get_record_url(caller, model, key) for key in keys}
    return {
        key: url
        for key, url in urls.items()
        if url and urlsplit(url).scheme in ("", "http", "https")
    }
