"""What a list of records is, in words: "Invoices where status is Paid"."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from mcp_tools.metrics import reading, wording
from mcp_tools.metrics.joins import label_of
from mcp_tools.policy.access import Access
from mcp_tools.reads.paths import resolve
from mcp_tools.tables.table import Table


def reading_of_records(
    access: Access, table: Table, args: dict[str, Any], narrowed: Sequence[dict[str, Any]]
) -> str:
    """`args` are those that a `list` or `get` tool has just accepted, and `narrowed` its filters
    from a dashboard.
    """
    meta = table.model._meta
    if "id" in args:
        return reading.sentence([str(meta.verbose_name)])
    filters = [item for each in (args.get("filters") or {}, *narrowed) for item in each.items()]
    conditions = [_condition(access, table, name, value) for name, value in filters]
    search = args.get("search") and _("matching “%(text)s”") % {"text": args["search"]}
    return reading.sentence(
        [wording.where(str(meta.verbose_name_plural), conditions), search or ""]
    )


def _condition(access: Access, table: Table, name: str, value: Any) -> str:
    path = resolve(access, table, name)
    owners = [str(relation.target.model._meta.verbose_name) for _name, relation in path.hops]
    field = label_of(path.column) if path.column else owners.pop()
    for owner in reversed(owners):
        field = wording.of(field, owner)
    if path.rest == ("isnull",):
        return wording.emptiness(field, str(value).lower() in ("true", "1"))
    choices = {str(key): label for key, label in path.column.choices} if path.column else {}
    values = value if isinstance(value, list) else [value]
    return wording.comparison(field, path.rest, [choices.get(str(each), each) for each in values])
