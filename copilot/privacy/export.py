from collections.abc import Iterator

from copilot.privacy.subjects import Subject, querysets_of, treatment_of
from copilot.secrets import SealedField
from mcp_tools.encoding import dumps
from mcp_tools.internals.batches import in_batches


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
        for index, row in enumerate(in_batches(rows, treatment.batch)):
            values = {field.name: getattr(row, field.attname) for field in fields}
            values |= treatment.extra(row) if treatment.extra else {}
            yield f"{',' if index else ''}\n  {dumps(values)}"
        yield "]"
    yield "\n}\n"
