"""The ways from one table to another that a caller may follow."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models import OuterRef, QuerySet

from mcp_tools.policy.access import Access
from mcp_tools.tables.columns import Column
from mcp_tools.tables.links import is_link, is_tags, link_ends
from mcp_tools.tables.table import Table
from mcp_tools.tables.translations import is_translated


@dataclass(frozen=True)
class Relation:
    target: Table
    local: str  # the source's column
    remote: str  # the target's column
    is_many: bool
    # A many-to-many relation's table, with its keys to the source and to the target.
    link: tuple[Table, str, str] | None = None
    tag_name: Column | None = None  # people know tags by their names, and not by their keys

    def related(self, targets: QuerySet[Any]) -> QuerySet[Any]:
        """A sub-query with a row for each of `targets` that belongs to the outer query's row."""
        if self.link is None:
            return targets.filter(**{self.remote: OuterRef(self.local)})
        pairs, near, far = self.link
        return pairs.rows().filter(
            **{near: OuterRef(self.local), f"{far}__in": targets.values(self.remote)}
        )


def relations_of(access: Access, table: Table) -> dict[str, Relation]:
    """Relations by their name in filters. Both ends are readable, and the key is not hidden."""
    if table not in access.relations:
        fields = table.model._meta.get_fields()
        found = {field.name: _relation(access, table, field) for field in fields}
        access.relations[table] = {name: relation for name, relation in found.items() if relation}
    return dict(access.relations[table])


def _relation(access: Access, source: Table, field: Any) -> Relation | None:
    is_reverse = isinstance(field, models.ForeignObjectRel)
    forward = field.field if is_reverse else field
    if not (isinstance(forward, models.ForeignKey) or is_link(forward)):
        return None
    target = access.table(field.related_model)
    if target is None or target.database != source.database:
        return None
    if is_link(forward):
        owner = (target if is_reverse else source).model
        pairs = access.link(forward, owner)
        near, far = link_ends(forward, owner)[:: -1 if is_reverse else 1]
        if not (pairs and pairs.plain_column(near) and pairs.plain_column(far)):
            return None
        ends = near.target_field.attname, far.target_field.attname
        name = None
        if is_tags(forward) and not is_reverse:
            name = target.plain_column(field.related_model._meta.get_field("name"))
        return Relation(target, *ends, True, (pairs, near.attname, far.attname), name)
    if is_translated(forward):
        return None  # which row it leads to depends on the language; each language has its own key
    if not (target if is_reverse else source).plain_column(forward):
        return None
    if is_reverse:
        return Relation(target, forward.target_field.attname, forward.attname, not forward.unique)
    return Relation(target, forward.attname, forward.target_field.attname, is_many=False)
