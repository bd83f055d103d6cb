"""Giving a draft the form that was asked for: what is counted, grouped, ranked and shown."""

from sqlglot import exp

from copilot.compact import cues
from copilot.compact.catalog import Attribute, Catalog, Entity
from copilot.compact.drafts import attribute_of, attributes_in, column, own_nodes, root_of
from copilot.compact.reading import Reading

MAX_COLUMNS_SHOWN = 8


def mend_shape(select: exp.Select, reading: Reading) -> None:
    catalog = reading.catalog
    _count_if_asked(select, reading)
    for count in select.find_all(exp.Count):
        counted = attribute_of(count.this, catalog)
        if counted and counted is counted.entity.key and count.parent_select is select:
            select.meta["tables"].insert(0, counted.entity)
            count.set("this", exp.Star())
    _mend_limit(select, reading)
    _name_rows(select, catalog)
    _mend_grouping(select, catalog)
    select.from_(_root(select, reading).name, copy=False)
    _require_absence(select, reading)
    _show_context(select, catalog)


def aggregates(node: exp.Expr) -> list[exp.Expr]:
    return [part for part in own_nodes(node) if isinstance(part, exp.AggFunc)]


def _count_if_asked(select: exp.Select, reading: Reading) -> None:
    counted = reading.entities_after(cues.COUNT)
    has_measure = any(
        a.is_measure and a in reading.attributes
        for item in select.expressions
        for a in attributes_in(item, reading.catalog)
    )
    if counted and not has_measure and not select.find(exp.Count):
        group = select.args.get("group")
        kept = [item.copy() for item in group.expressions] if group else []
        select.set("expressions", [*kept, exp.Count(this=exp.Star())])
        select.set("distinct", None)


def _mend_limit(select: exp.Select, reading: Reading) -> None:
    """A limit that nobody asked for would pass off a part as the whole."""
    limit = select.args.get("limit")
    if limit is None or limit.expression.name in reading.numbers:
        return
    if reading.earlier and limit.sql() in reading.earlier.draft:
        return
    if not reading.says(cues.RANK):
        select.set("limit", None)


def _name_rows(select: exp.Select, catalog: Catalog) -> None:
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


def overview(entity: Entity) -> list[Attribute]:
    shown = entity.titles or ([entity.key] if entity.key else [])
    for attribute in entity.attributes.values():
        if attribute.target and attribute.target.entity is not entity:
            shown += attribute.target.entity.titles
        elif not (attribute.is_key or attribute.column.is_masked):
            shown.append(attribute)
    return list(dict.fromkeys(shown or entity.attributes.values()))[:MAX_COLUMNS_SHOWN]


def _mend_grouping(select: exp.Select, catalog: Catalog) -> None:
    group = select.args.pop("group", None)
    if not aggregates(select):
        if group:
            select.distinct(copy=False)
        return
    order = select.args.get("order")
    plain = [item for item in select.expressions if not aggregates(item)]
    totals = [item for item in select.expressions if aggregates(item)]
    if not group and plain and len(totals) == 1 and isinstance(totals[0], exp.Min | exp.Max):
        # `SELECT name, MAX(price)` asks for the row that has the maximum.
        extreme = totals[0].replace(totals[0].this)
        ordered = exp.Ordered(this=extreme.copy(), desc=isinstance(totals[0], exp.Max))
        select.order_by(ordered, append=False, copy=False).limit(1, copy=False)
        return
    keys = list(dict.fromkeys([*(group.expressions if group else []), *plain]))
    if not keys:
        select.set("order", None)
        select.set("limit", None)
        return
    for ordered in order.expressions if order else []:
        if not aggregates(ordered) and ordered.this not in keys:
            attribute = attribute_of(ordered.this, catalog)
            total = exp.Sum if attribute and attribute.is_measure else exp.Max
            ordered.set("this", total(this=ordered.this))
    if not plain:
        select.set("expressions", [*(key.copy() for key in keys), *totals])
        _name_rows(select, catalog)
        keys = [item for item in select.expressions if not aggregates(item)]
    select.group_by(*(key.copy() for key in keys), copy=False)


def _root(select: exp.Select, reading: Reading) -> Entity:
    """The table to start from, chosen so that no join repeats a row that is summed or shown."""
    catalog = reading.catalog
    written = root_of(select, catalog)
    totals = aggregates(select)
    if summed := [a.entity for total in totals for a in attributes_in(total, catalog)]:
        return _finest(summed, catalog)
    if totals:
        return _counted(select, reading)
    shown = [*select.expressions, *filter(None, [select.args.get("order")])]
    entities = [a.entity for item in shown for a in attributes_in(item, catalog)]
    return _finest(entities or [written], catalog)


def _counted(select: exp.Select, reading: Reading) -> Entity:
    """Whose rows `COUNT(*)` counts. Never those of a table that has one row in each group."""
    catalog = reading.catalog
    group = select.args.get("group")
    keys = attributes_in(group, catalog) if group else []
    single = [a.entity for a in keys if a is a.entity.key or a in a.entity.titles]
    said = [
        entity
        for cue in (cues.COUNT, cues.RANK, cues.ABOVE, cues.BELOW, cues.AT_LEAST)
        for entity in reading.entities_after(cue)
        if entity not in single
    ]
    others = [*select.meta["tables"], *(a.entity for a in keys)]
    if all(entity in single for entity in others):
        others += reading.focus
    return said[0] if said else _finest(others, catalog)


def _finest(entities: list[Entity], catalog: Catalog) -> Entity:
    def repeats(root: Entity) -> int:
        paths = (catalog.path([root], other) or [] for other in entities)
        return sum(step.is_to_many for path in paths for step in path)

    return min(entities, key=repeats)


def _require_absence(select: exp.Select, reading: Reading) -> None:
    """A question about members with no loans is easily drafted as one about members."""
    catalog, root = reading.catalog, root_of(select, reading.catalog)
    if select.find(exp.Not, exp.NEQ, exp.Is, exp.Having):
        return
    for entity in reading.entities_after(cues.NEGATION):
        is_many = any(step.is_to_many for step in catalog.path([root], entity) or ())
        if is_many and (among := select.find(exp.In)) and among.args.get("query"):
            among.replace(exp.not_(among))
        elif is_many and entity.key:
            select.where(column(entity.key).is_(exp.null()), copy=False)


def _show_context(select: exp.Select, catalog: Catalog) -> None:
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
