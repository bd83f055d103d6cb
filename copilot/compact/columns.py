"""Choosing what each row of a result shows."""

from sqlglot import exp

from copilot.compact import cues
from copilot.compact.catalog import Attribute, Catalog, Entity
from copilot.compact.drafts import aggregates, attribute_of, attributes_in, column, root_of
from copilot.compact.reading import Reading

MAX_COLUMNS_SHOWN = 8


def overview(entity: Entity) -> list[Attribute]:
    shown = entity.titles or ([entity.key] if entity.key else [])
    for attribute in entity.attributes.values():
        if attribute.target and attribute.target.entity is not entity:
            shown += attribute.target.entity.titles
        elif not (attribute.is_key or attribute.column.is_masked):
            shown.append(attribute)
    return list(dict.fromkeys(shown or entity.attributes.values()))[:MAX_COLUMNS_SHOWN]


def name_rows(select: exp.Select, catalog: Catalog) -> None:
    """People know a row by its name, so `*` and foreign keys are shown by names."""
    root = root_of(select, catalog)
    items: list[exp.Expr] = []
    for item in select.expressions:
        attribute = attribute_of(item, catalog)
        if isinstance(item, exp.Star) and (group := select.args.get("group")):
            items += [part.copy() for part in group.expressions]
        elif isinstance(item, exp.Star):
            items += map(column, overview(root))
        elif attribute and attribute.is_key:
            items += [item, *map(column, (attribute.target or attribute).entity.titles)]
        else:
            items.append(item)
    select.set("expressions", list(dict.fromkeys(items)))


def show_what_is_named(select: exp.Select, reading: Reading) -> None:
    """A list has each column that the question names, unless that would repeat its rows."""
    if aggregates(select):
        return
    if reading.says(cues.DISTINCT) and not select.args.get("limit"):
        select.distinct(copy=False)
    if select.args.get("distinct"):
        return
    catalog, root = reading.catalog, root_of(select, reading.catalog)
    filtered = attributes_in(select.args.get("where") or exp.Null(), catalog)
    places = {i for a in attributes_in(select, catalog) for i in reading.attributes.get(a, ())}
    places |= reading.table_words
    for attribute in sorted(reading.attributes, key=lambda a: a.entity is not root):
        path = catalog.path([root], attribute.entity)
        is_near = path is not None and not any(step.is_to_many for step in path)
        is_new = not reading.attributes[attribute] <= places and attribute not in filtered
        if is_near and is_new and attribute.entity in reading.focus:
            select.select(column(attribute), copy=False)
            places |= reading.attributes[attribute]


def show_context(select: exp.Select, catalog: Catalog) -> None:
    """A ranking shows what it ranks by, and each of its rows has a name."""
    if select.args.get("distinct"):
        order = select.args.get("order")
        if order and any(ordered.this not in select.expressions for ordered in order.expressions):
            select.set("distinct", None)
        else:
            return
    items = list(select.expressions)
    if order := select.args.get("order"):
        items += [ordered.this.copy() for ordered in order.expressions]
    root = root_of(select, catalog)
    if not aggregates(select):
        shown = [a for item in items for a in attributes_in(item, catalog)]
        if order and not any(a.is_text for a in shown):
            items = [*map(column, root.titles), *items]
    elif group := select.args.get("group"):
        # Two customers of one name are two customers.
        for attribute in attributes_in(group, catalog):
            entity = attribute.entity
            key = entity.key if entity is not root and attribute in entity.titles else None
            if key and column(key) not in group.expressions:
                group.append("expressions", column(key))
    select.set("expressions", list(dict.fromkeys(items)))
