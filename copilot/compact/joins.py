"""Joining a draft's tables along their foreign keys."""

from collections.abc import Collection

from sqlglot import exp

from copilot.compact.catalog import Attribute, Catalog, Entity, JoinStep
from copilot.compact.drafts import (
    UnusableDraft,
    attribute_of,
    attributes_in,
    column,
    conjuncts,
    own_nodes,
    root_of,
)


def add_joins(select: exp.Select, catalog: Catalog, preferred: Collection[Attribute]) -> None:
    """Join each table that is shown. One that only filters, and has many rows, is a sub-query."""
    for node in own_nodes(select):
        if node is not select and isinstance(node, exp.Query):
            inner = node.unnest()
            assert isinstance(inner, exp.Select)
            _match_keys(node.parent, inner, catalog)
            add_joins(inner, catalog, preferred)
    _join(select, catalog, preferred)


def _join(select: exp.Select, catalog: Catalog, preferred: Collection[Attribute]) -> None:
    joined = [root_of(select, catalog)]

    def path_to(entity: Entity) -> list[JoinStep]:
        path = catalog.path(joined, entity, preferred)
        if path is None:
            raise UnusableDraft(
                f"{entity.name} has no link to {joined[0].name}. Use only one of them."
            )
        return path

    def join(steps: list[JoinStep]) -> None:
        for step in steps:
            is_optional = step.near.column.field.null and step.near.target is step.far
            on = column(step.near).eq(column(step.far))
            kind = "left" if is_optional and not select.args.get("group") else None
            select.join(step.far.entity.name, on=on, join_type=kind, copy=False)
            joined.append(step.far.entity)

    conditions = conjuncts(select.args.pop("where", None))
    for attribute in attributes_in(select, catalog):
        join(path_to(attribute.entity))

    beyond: dict[JoinStep, list[list[exp.Expr]]] = {}
    for condition in conditions:
        paths = [path_to(attribute.entity) for attribute in attributes_in(condition, catalog)]
        forks = {next((step for step in path if step.is_to_many), None) for path in paths}
        if len(forks) == 1 and (fork := forks.pop()):
            join(paths[0][: paths[0].index(fork)])
            # "Both red and blue" is said of two rows, and so needs two sub-queries.
            groups = beyond.setdefault(fork, [[]])
            if isinstance(condition, exp.EQ) and any(
                isinstance(other, exp.EQ) and other.this == condition.this for other in groups[-1]
            ):
                groups.append([])
            groups[-1].append(condition)
            continue
        for attribute in attributes_in(condition, catalog):
            join(path_to(attribute.entity))
        select.where(condition, copy=False)

    for fork, parts in ((fork, parts) for fork, groups in beyond.items() for parts in groups):
        wanted = [part for part in parts if not _asks_for_none(part, catalog)]
        inner = exp.select(column(fork.far)).from_(fork.far.entity.name).where(*wanted)
        if len(wanted) < len(parts):
            inner = inner.where(column(fork.far).is_(exp.null()).not_())
        _join(inner, catalog, preferred)
        among = column(fork.near).isin(query=inner)
        select.where(among if len(wanted) == len(parts) else among.not_(), copy=False)


def _asks_for_none(condition: exp.Expr, catalog: Catalog) -> bool:
    """`loan.id IS NULL`, said of a member, means that the member has no loan."""
    attribute = attribute_of(condition.this, catalog) if isinstance(condition, exp.Is) else None
    return bool(attribute and not attribute.column.field.null and not condition.args.get("negate"))


def _match_keys(comparison: exp.Expr | None, inner: exp.Select, catalog: Catalog) -> None:
    """In `key IN (SELECT …)`, both sides must be the same key."""
    if not isinstance(comparison, exp.In | exp.EQ | exp.NEQ):
        return
    outer = attribute_of(comparison.this, catalog)
    selected = attribute_of(inner.expressions[0], catalog)
    if not (outer and selected):
        return
    if outer.is_key or selected.is_key:
        key = outer.target or outer.entity.key
        if key and (selected.target or selected) is not (outer.target or outer):
            comparison.set("this", column(outer if outer.target else key))
            inner.set("expressions", [column(selected := key)])
    if selected.column.field.null:  # one NULL would make NOT IN true of nothing
        inner.where(column(selected).is_(exp.null()).not_(), copy=False)
    if not isinstance(comparison, exp.In) and not inner.args.get("limit"):
        among = exp.In(this=comparison.this, query=comparison.expression)
        comparison.replace(among if isinstance(comparison, exp.EQ) else exp.Not(this=among))
