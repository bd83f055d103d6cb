"""The tables behind many-to-many fields, and behind the tags of django-taggit."""

from __future__ import annotations

from functools import cache, reduce
from operator import or_
from typing import Any

from django.db import models
from django.db.models import Q, QuerySet

from mcp_tools.tables.columns import Column, field_column
from mcp_tools.tables.table import Table, db_name_of


def is_tags(field: Any) -> bool:
    return hasattr(getattr(field, "through", None), "tag_model")


def is_tag_model(model: type[models.Model]) -> bool:
    return any(is_tags(getattr(each, "field", None)) for each in model._meta.get_fields(True, True))


def is_link(field: Any) -> bool:
    """Packages have other fields that call themselves many-to-many, with no such table."""
    return isinstance(field, models.ManyToManyField) or is_tags(field)


def is_generic(field: Any) -> bool:
    """Whether its table holds the tags of many models, told apart by a content type."""
    return is_tags(field) and field.use_gfk


def link_ends(field: Any, model: type[models.Model] | None = None) -> tuple[Any, Any]:
    """The two foreign keys of a many-to-many field's table. `model` may have inherited it."""
    meta = field.remote_field.through._meta
    far = meta.get_field(field.m2m_reverse_field_name())
    if is_generic(field):
        return _generic_key(meta.model, (model or field.model)._meta.concrete_model), far
    return meta.get_field("content_object" if is_tags(field) else field.m2m_field_name()), far


def link_table(field: Any, source: Table, target: Table, within: Table | None = None) -> Table:
    """A many-to-many table, holding the pairs whose ends are both visible.

    A generic one is shown as a table for each model. In the real one, a join on the object's id
    would also find the tags of other models' rows.
    """
    near, far = link_ends(field, source.model)
    through = far.model

    def get_scope() -> QuerySet[Any]:
        targets = target.rows().values(far.target_field.attname)
        return _pairs_of(field, source, within).filter(**{f"{far.attname}__in": targets})

    def get_columns() -> dict[str, Column]:
        own = {"id": field_column(through._meta.pk)} if through._meta.auto_created else {}
        near_name = f"{near.name}_id" if is_generic(field) else near.column
        return own | {
            near.name: Column(near.name, near_name, near, source.masks(near.target_field)),
            far.name: field_column(far, is_masked=target.masks(far.target_field)),
        }

    name = f"{db_name_of(source.model)}_{field.name}" if is_generic(field) else ""
    return Table(through, get_columns, get_scope, name=name)


def tags_in_use(uses: list[tuple[Any, Table]]) -> Table:
    """The tags that these fields give to the caller's rows of these tables, and no others."""
    model = uses[0][0].related_model

    def get_scope() -> QuerySet[Any]:
        used = (Q(pk__in=_pairs_of(field, table).values("tag")) for field, table in uses)
        tags: QuerySet[Any] = model._default_manager.using(uses[0][1].database)
        return tags.filter(reduce(or_, used))

    shown = [model._meta.pk, model._meta.get_field("name")]
    return Table(model, lambda: {field.name: field_column(field) for field in shown}, get_scope)


def _pairs_of(field: Any, source: Table, within: Table | None = None) -> QuerySet[Any]:
    near, _far = link_ends(field, source.model)
    pairs = within.rows() if within else near.model._default_manager.using(source.database)
    if is_generic(field):
        meta = near.related_model._meta
        pairs = pairs.filter(
            content_type__app_label=meta.app_label, content_type__model=meta.model_name
        )
    return pairs.filter(**{f"{near.attname}__in": source.rows().values(near.target_field.attname)})


@cache
def _generic_key(through: type[models.Model], model: type[models.Model]) -> Any:
    """The object's id, described as the foreign key that it is among one model's pairs."""
    key: Any = models.ForeignKey(model, models.DO_NOTHING, related_name="+")
    key.set_attributes_from_name(model._meta.model_name)
    key.model, key.opts, key.attname, key.column = through, through._meta, "object_id", "object_id"
    return key
