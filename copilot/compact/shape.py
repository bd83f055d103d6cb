"""Giving a draft the form that was asked for: its totals, order, table and columns."""

from sqlglot import exp

from copilot.compact import cues
from copilot.compact.catalog import Catalog, Entity
from copilot.compact.columns import name_rows, show_context, show_what_is_named
from copilot.compact.drafts import aggregates, attribute_of, attributes_in, column, root_of
from copilot.compact.ranking import mend_ranking
from copilot.compact.reading import Reading
from copilot.compact.totals import mend_totals


def mend_shape(select: exp.Select, reading: Reading) -> None:
    catalog = reading.catalog
    mend_totals(select, reading)
    mend_ranking(select, reading)
    name_rows(select, catalog)
    _mend_grouping(select, catalog)
    select.from_(_root(select, reading).name, copy=False)
    _require_absence(select, reading)
    _require_presence(select, reading)
    show_what_is_named(select, reading)
    show_context(select, catalog)


def _mend_grouping(select: exp.Select, catalog: Catalog) -> None:
    group = select.args.pop("group", None)
    if group and not aggregates(select):
        _sum_within(group, select, catalog)
    if not aggregates(select):
        if group:
            select.distinct(copy=False)
        return
    order = select.args.get("order")
    plain = [item for item in select.expressions if not aggregates(item)]
    totals = [item for item in select.expressions if aggregates(item)]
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
        name_rows(select, catalog)
        keys = [item for item in select.expressions if not aggregates(item)]
    select.group_by(*(key.copy() for key in keys), copy=False)


def _sum_within(group: exp.Group, select: exp.Select, catalog: Catalog) -> None:
    """`SELECT town, fee … GROUP BY town` means the sum of each town's fees."""
    keys = attributes_in(group, catalog)
    single = {a.entity for a in keys if a is a.entity.key or a in a.entity.titles}
    for item in list(select.expressions):
        attribute = attribute_of(item, catalog)
        is_summable = attribute and attribute.is_measure and attribute.entity not in single
        if is_summable and attribute not in keys:
            item.replace(exp.Sum(this=item.copy()))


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


def _require_presence(select: exp.Select, reading: Reading) -> None:
    """ "Members who have loans" are not all of the members."""
    catalog, root = reading.catalog, root_of(select, reading.catalog)
    used = {a.entity for node in select.find_all(exp.Column) if (a := attribute_of(node, catalog))}
    for entity in reading.entities_after(cues.HAVING):
        is_many = any(step.is_to_many for step in catalog.path([root], entity) or ())
        if is_many and entity.key and entity not in used and not reading.says(cues.NEGATION):
            select.where(column(entity.key).is_(exp.null()).not_(), copy=False)
