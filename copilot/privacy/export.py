from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.db.models import QuerySet

from copilot.privacy.subjects import Subject, querysets_of, treatment_of
from copilot.secrets import SealedField
from mcp_tools.encoding import dumps


def export(subject: Subject) -> Iterator[str]:
    """One JSON object, `{"app.Model": [row]}`, in pieces, since a tenant's may be large."""
    yield "{"
    for table, rows in enumerate(querysets_of(subject)):
        yield f"{',' if table else ''}\n{dumps(rows.model._meta.label)}: ["
        treatment = treatment_of(rows)
        fields = [
            f
            for f in rows.model._meta.fields
            if f.name not in treatment.omit and not isinstance(f, SealedField)
        ]
        for index, row in enumerate(_in_batches(rows.order_by("pk"), treatment.batch)):
            values = {field.name: getattr(row, field.attname) for field in fields}
            values |= treatment.extra(row) if treatment.extra else {}
            yield f"{',' if index else ''}\n  {dumps(values)}"
        yield "]"
    yield "\n}\n"


def _in_batches(rows: QuerySet[Any], size: int) -> Iterator[Any]:
    """Read the rows in batches. `iterator()` fetches them all without server-side cursors."""
    keys = rows.values_list("pk", flat=True).iterator()
    while batch := list(islice(keys, size)):
        yield from rows.filter(pk__in=batch)
