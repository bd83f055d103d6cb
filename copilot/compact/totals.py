"""Holding a draft's counts, sums and groups to what the question asks for."""

from sqlglot import exp

from copilot.compact import cues
from copilot.compact.catalog import Attribute, Entity
from copilot.compact.drafts import aggregates, attribute_of, attributes_in, column, root_of
from copilot.compact.reading import Reading

_FUNCTIONS = {cues.AVERAGE: exp.Avg, cues.MINIMUM: exp.Min, cues.MAXIMUM: exp.Max}
_DATE_PARTS = {cues.DAILY: exp.Day, cues.MONTHLY: exp.Month, cues.YEARLY: exp.Year}


def mend_totals(select: exp.Select, reading: Reading) -> None:
    _count_if_asked(select, reading)
    _list_if_asked(select, reading)
    _mend_functions(select, reading)
    _give_each_function(select, reading)
    if aggregates(select):
        _group_as_asked(select, reading)
    for count in select.find_all(exp.Count):
        counted = attribute_of(count.this, reading.catalog)
        if counted and counted is counted.entity.key and count.parent_select is select:
            select.meta["tables"].insert(0, counted.entity)
            count.set("this", exp.Star())


def count_rows() -> exp.Count:
    return exp.Count(this=exp.Star(), big_int=True)  # as sqlglot parses it, so that they are equal


def names_of(thing: Entity | Attribute) -> list[exp.Expr]:
    """The columns to group by, to have one row for each of these."""
    if isinstance(thing, Attribute):
        return [column(thing)]
    return [column(a) for a in thing.titles or filter(None, [thing.key])]


def _count_if_asked(select: exp.Select, reading: Reading) -> None:
    shown = [a for item in select.expressions for a in attributes_in(item, reading.catalog)]
    counted = next(iter(reading.things_after(cues.COUNT)), None)
    if isinstance(counted, Attribute) and not (counted.is_measure or counted.is_key):
        # "How many towns" counts a column's values, where no table holds the towns.
        if not (reading.says(cues.EACH) or reading.says(cues.RANK) or select.args.get("having")):
            values = exp.Count(this=exp.Distinct(expressions=[column(counted)]))
            _show(select, [values])
            select.set("group", None)
        return
    has_measure = any(a.is_measure and a in reading.attributes for a in shown)
    is_of_earlier = reading.earlier and reading.says(cues.COUNT_OF_THEM)
    is_asked = reading.entities_after(cues.COUNT) or is_of_earlier
    if is_asked and not has_measure and not select.find(exp.Count):
        _show(select, [*_keys(select), count_rows()])


def _list_if_asked(select: exp.Select, reading: Reading) -> None:
    """ "Which loans are out?" is not answered by their number."""
    is_count = select.expressions == [count_rows()] and not select.args.get("group")
    wants_figure = any(map(reading.says, (cues.COUNT, cues.SUM, cues.EACH, cues.RANK)))
    if is_count and reading.says(cues.LIST) and not wants_figure:
        _show(select, [exp.Star()])


def _mend_functions(select: exp.Select, reading: Reading) -> None:
    """A sum for "total" and a mean for "average", whichever the draft has."""
    wants_mean = reading.says(cues.AVERAGE)
    if not (wants_mean or reading.earlier or reading.unexplained):
        _swap(select, exp.Avg, exp.Sum)
    if wants_mean and not select.find(exp.Avg):
        _swap(select, exp.Sum, exp.Avg)
    if select.find(exp.AggFunc):
        return
    cue, wanted = (cues.AVERAGE, exp.Avg) if wants_mean else (cues.SUM_OF, exp.Sum)
    asked = reading.things_after(cue)
    measure = next((a for a in asked if isinstance(a, Attribute) and a.is_measure), None)
    # "Total fee" asks for no sum where that is the column's name.
    is_its_name = measure and cue.search(measure.name.replace("_", " "))
    if measure and not is_its_name and not reading.says(cues.RANK):
        _show(select, [*_keys(select), wanted(this=column(measure))])


def _give_each_function(select: exp.Select, reading: Reading) -> None:
    """Of "the highest and the lowest fee", a draft easily has only one."""
    wanted = [function for cue, function in _FUNCTIONS.items() if reading.says(cue)]
    shown = {a for item in select.expressions for a in attributes_in(item, reading.catalog)}
    measures = [a for a in shown if a.is_measure]
    is_a_pair = len(wanted) > 1 and reading.says(cues.AND) and not select.find(exp.Subquery)
    if is_a_pair and len(measures) == 1 and not reading.says(cues.WHICH):
        totals = [function(this=column(measures[0])) for function in wanted]
        _show(select, [*_keys(select), *totals])
        select.set("order", None)


def _group_as_asked(select: exp.Select, reading: Reading) -> None:
    catalog = reading.catalog
    group = select.args.get("group")
    totals = [item for item in select.expressions if aggregates(item)]
    drafted = [item for item in select.expressions if not aggregates(item)]
    drafted += group.expressions if group else []
    if asked := _asked_keys(select, reading):
        owners = {a.entity for key in asked for a in attributes_in(key, catalog)}
        is_by_row = all(attribute_of(k, catalog) in e.titles for k in asked for e in owners)
        kept = [
            key
            for key in drafted
            if (a := attribute_of(key, catalog))
            and (a in reading.attributes or is_by_row)
            and (a.entity in owners if is_by_row else not (a.is_key or a.is_date))
        ]
        keys = list(dict.fromkeys([*asked, *kept]))
        _show(select, [*keys, *totals])
        select.group_by(*(key.copy() for key in keys), append=False, copy=False)
        order = select.args.get("order")
        if order and not aggregates(order) and order.expressions[0].this not in keys:
            select.set("order", None)
    elif totals and _wants_one_figure(select, reading):
        _show(select, totals)
        select.set("group", None)


def _asked_keys(select: exp.Select, reading: Reading) -> list[exp.Expr]:
    catalog = reading.catalog
    summed = {a.entity for total in aggregates(select) for a in attributes_in(total, catalog)}
    for cue, part in _DATE_PARTS.items():
        if reading.says(cue):
            drafted = select.find(*_DATE_PARTS.values())
            date = attribute_of(drafted.this, catalog) if drafted else None
            if date := date or reading.date_of(next(iter(summed), root_of(select, catalog))):
                return [part(this=column(date))]
    # "Loans by the member Ida" names one member, and asks for no groups.
    given = {group[0].attribute for group in reading.mentions}
    counted = summed or reading.entities_after(cues.COUNT)
    for thing in reading.things_after(cues.EACH):
        if isinstance(thing, Attribute):
            if not (thing.is_measure or thing.is_date or thing in given):
                return names_of(thing)
        elif thing not in (*counted, *(a.entity for a in given)) and not reading.says(cues.RANK):
            return names_of(thing)
    return []


def _wants_one_figure(select: exp.Select, reading: Reading) -> bool:
    if reading.earlier or select.args.get("having"):
        return False
    is_split = any(map(reading.says, (cues.EACH, cues.RANK, cues.LIST, cues.AND)))
    return not is_split and any(map(reading.says, (cues.COUNT, cues.SUM, cues.AVERAGE)))


def _swap(select: exp.Select, drafted: type[exp.AggFunc], wanted: type[exp.AggFunc]) -> None:
    for total in aggregates(select):
        if isinstance(total, drafted):
            total.replace(wanted(this=total.this))


def _keys(select: exp.Select) -> list[exp.Expr]:
    group = select.args.get("group")
    return [key.copy() for key in group.expressions] if group else []


def _show(select: exp.Select, items: list[exp.Expr]) -> None:
    select.set("expressions", items)
    select.set("distinct", None)
