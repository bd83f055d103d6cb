"""What an admin's hooks tell their user, which is often the only sign that they did nothing."""

from collections.abc import Iterable
from typing import Any

from django.contrib.messages.storage.base import Message

from mcp_tools.audit.redaction import masked
from mcp_tools.internals.django import start_messages
from mcp_tools.tables.table import Table


def as_post(request: Any) -> Any:
    """The request of a submitted page, with messages of its own."""
    request.method = "POST"
    start_messages(request)
    return request


def masked_text(message: Message, table: Table, rows: Iterable[Any]) -> str:
    """A message often quotes `str(row)`, which may hold a masked value."""
    text = str(message)
    fields = [c.field for c in table.columns.values() if c.is_masked and c.annotation is None]
    for value in filter(None, (getattr(row, field.attname) for row in rows for field in fields)):
        text = text.replace(str(value), str(masked(value)))
    return text
