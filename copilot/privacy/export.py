from collections.abc import Iterator
from typing import Any

from copilot.privacy.holdings import Subject, holdings, treatment_of
from mcp_tools.encoding import dumps
from mcp_tools.policy.secrets import is_secret_field

# What a credential is made into. `is_secret_field` knows the usual names of credentials.
DERIVED_SECRETS = ("digest", "encrypted", "cipher", "sealed", "login")


def export(subject: Subject) -> Iterator[str]:
    """One JSON object, `{"app.Model": [row]}`, in pieces, since a tenant's may be large."""
    yield "{"
    for table, rows in enumerate(holdings(subject)):
        yield f"{',' if table else ''}\n{dumps(rows.model._meta.label)}: ["
        treatment = treatment_of(rows)
        fields = [
            f for f in rows.model._meta.fields if f.name not in treatment.omit and not _is_secret(f)
        ]
        for index, row in enumerate(rows.order_by("pk").iterator(chunk_size=200)):
            values = {field.name: getattr(row, field.attname) for field in fields}
            values |= treatment.extra(row) if treatment.extra else {}
            yield f"{',' if index else ''}\n  {dumps(values)}"
        yield "]"
    yield "\n}\n"


def _is_secret(field: Any) -> bool:
    if field.is_relation or field.name == "token":  # in these apps, a token's id
        return False
    return is_secret_field(field) or any(word in field.name for word in DERIVED_SECRETS)
