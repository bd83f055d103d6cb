from typing import Any

from django.utils.text import Truncator

from mcp_tools.tables.table import Table
from mcp_tools.tracing import note

NAMING_FIELDS = ("name", "title", "subject", "label", "full_name", "number", "code", "username")
MAX_LABEL_CHARS = 80


def label_of(table: Table, obj: Any) -> str:
    """A record's name, from fields that the caller sees. `str(obj)` may hold any of the others."""
    texts = {name: getattr(obj, name) for name in table.free_texts}
    person = " ".join(filter(None, [texts.get("first_name"), texts.get("last_name")]))
    for text in [person, *map(texts.get, NAMING_FIELDS), *texts.values()]:
        if words := str(text or "")[: MAX_LABEL_CHARS * 4].split():
            note(table)
            for name, own in texts.items():
                if own and str(own) in str(text):
                    note(table.columns[name])
            label = " ".join(words)
            return Truncator(label).chars(MAX_LABEL_CHARS) if label[MAX_LABEL_CHARS:] else label
    return f"#{obj.pk}" if table.key and not obj._state.adding else ""
