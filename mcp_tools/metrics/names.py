"""The names of models and of records."""

from collections.abc import Sequence
from typing import Any

from django.db import models
from django.utils.text import Truncator

from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table
from mcp_tools.writes.labels import MAX_LABEL_CHARS, NAMING_FIELDS


def name_of(table: Table) -> str:
    """The model's name in a question, such as `shop.invoice`."""
    meta = table.model._meta
    return f"{table.manifest.namespace if table.manifest else meta.app_label}.{meta.model_name}"


def naming_columns(table: Table) -> list[Column]:
    """A person's names if the model has them, and then the text that names any other record."""
    texts = {
        name: column
        for name, column in table.columns.items()
        if column.is_plain
        and isinstance(column.field, models.CharField | models.TextField)
        and not (column.choices or column.is_converted)
    }
    person = [texts[name] for name in ("first_name", "last_name") if name in texts]
    others = [texts[name] for name in NAMING_FIELDS if name in texts] or list(texts.values())
    return [*person, *others[:1]]


def record_label(key: Any, texts: Sequence[Any]) -> str:
    """Name a record from its `naming_columns`, since `__str__` could show a hidden field."""
    *person, last = [str(text or "") for text in texts] or [""]
    label = " ".join((" ".join(person).strip() or last).split())
    if len(label) > MAX_LABEL_CHARS:
        label = Truncator(label).chars(MAX_LABEL_CHARS)
    return label or f"#{key}"


def record_labels(table: Table, attname: str, keys: Sequence[Any]) -> list[str]:
    """The labels of the caller's rows with these keys. Any other key stands for itself."""
    texts = [column.expression for column in naming_columns(table)]
    rows = table.rows().filter(**{f"{attname}__in": keys}).values_list(attname, *texts)
    found = {key: values for key, *values in rows}
    return [record_label(key, found.get(key, ())) for key in keys]
