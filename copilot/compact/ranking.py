"""Holding a draft's order and limit to what the question asks for."""

from sqlglot import exp

from copilot.compact import cues
from copilot.compact.catalog import Attribute, Entity
from copilot.compact.drafts import aggregates, attribute_of, column, root_of
from copilot.compact.reading import Reading
from copilot.compact.totals import count_rows, names_of
from copilot.compact.words import numbers_in


def mend_ranking(select: exp.Select, reading: Reading) -> None:
    _rank_by_count(select, reading)
    _rank_by_extreme(select, reading)
    _rank_if_forgotten(select, reading)
    _rank_by_age(select, reading)
    if order := select.args.get("order"):
        first = order.expressions[0]
        if (is_descending := _direction(first.this, reading)) is not None:
            first.set("desc", is_descending)
    _mend_limit(select, reading)


def _rank_by_count(select: exp.Select, reading: Reading) -> None:
    """ "The member with the most loans" is the first by their number."""
    counted = [t for t in reading.things_after(cues.MOST_OF) if isinstance(t, Entity)]
    common = reading.things_after(cues.COMMONEST)
    ranked = next(iter(common or reading.subjects()), None)
    if ranked is None or not (common or counted) or [ranked] == counted:
        return
    order = select.args.get("order")
    keys = names_of(ranked)
    owner = ranked.entity if isinstance(ranked, Attribute) else ranked
    shown = [a for item in select.expressions if (a := attribute_of(item, reading.catalog))]
    if order and order.find(exp.Count) and any(a.entity is owner for a in shown):
        return
    if not common and owner not in counted and owner in reading.entities:
        # "The town of the member with the most loans" ranks members.
        keys += names_of(owner)
    select.set("expressions", [*dict.fromkeys(keys), count_rows()])
    select.set("distinct", None)
    select.group_by(*(key.copy() for key in dict.fromkeys(keys)), append=False, copy=False)
    select.order_by(exp.Ordered(this=count_rows(), desc=True), append=False, copy=False)


def _rank_by_extreme(select: exp.Select, reading: Reading) -> None:
    """`SELECT name, MAX(price)` asks for the row that has the maximum, as "which" does."""
    totals = [item for item in select.expressions if aggregates(item)]
    if len(totals) != 1 or not isinstance(totals[0], exp.Min | exp.Max):
        return
    if select.args.get("group") and reading.says(cues.EACH):
        return
    extreme = attribute_of(totals[0].this, reading.catalog)
    if extreme is None or select.args.get("having"):
        return
    if len(select.expressions) == 1:
        if not (reading.says(cues.WHICH) or _how_many(reading)):
            return
        select.select(*names_of(extreme.entity), copy=False)
    totals[0].replace(column(extreme))
    select.set("group", None)
    ordered = exp.Ordered(this=column(extreme), desc=isinstance(totals[0], exp.Max))
    select.order_by(ordered, append=False, copy=False).limit(1, copy=False)


def _rank_if_forgotten(select: exp.Select, reading: Reading) -> None:
    if select.args.get("order") or select.find(exp.Subquery) or not reading.says(cues.RANK):
        return
    totals = aggregates(select)
    root = root_of(select, reading.catalog)
    key: exp.Expr | None = None
    if totals:
        is_ranked = select.args.get("group") and not isinstance(totals[0], exp.Min | exp.Max)
        key = totals[0].copy() if is_ranked else None
    elif reading.says(cues.LATEST) or reading.says(cues.EARLIEST):
        date = reading.date_of(root)
        key = column(date) if date and date.entity is root else None
    elif measure := reading.measure_of(root):
        key = column(measure)
    if key and _direction(key, reading) is not None:
        select.order_by(exp.Ordered(this=key), copy=False)


def _rank_by_age(select: exp.Select, reading: Reading) -> None:
    age = cues.AGE.search(reading.text)
    attributes = root_of(select, reading.catalog).attributes.values()
    ages = [a for a in attributes if {"age", "birth"} & set(a.name.split("_"))]
    ages = [a for a in ages if a.is_date or a.is_measure]
    if age and ages and not (aggregates(select) or select.find(exp.Subquery)):
        is_descending = (age[0] == "youngest") == ages[0].is_date
        ordered = exp.Ordered(this=column(ages[0]), desc=is_descending)
        select.order_by(ordered, append=False, copy=False)


def _direction(key: exp.Expr, reading: Reading) -> bool | None:
    """Whether the order descends, where the question's words settle that."""
    inner = key.this if isinstance(key, exp.Min | exp.Max) else key
    attribute = attribute_of(inner, reading.catalog)
    is_date = attribute and attribute.is_date
    scale = (cues.EARLIEST, cues.LATEST) if is_date else (cues.LEAST, cues.MOST)
    for pair in ((cues.ASCENDING, cues.DESCENDING), scale):
        said = [match for cue in pair if (match := cue.search(reading.text))]
        if said:
            return min(said, key=lambda match: match.start()).re is pair[1]
    return False if reading.says(cues.SORTED) and not reading.says(cues.RANK) else None


def _mend_limit(select: exp.Select, reading: Reading) -> None:
    """A limit that nobody asked for would pass off a part as the whole."""
    limit, is_ordered = select.args.get("limit"), bool(select.args.get("order"))
    earlier = reading.earlier.draft if reading.earlier else ""
    is_given = limit and (limit.expression.name in reading.numbers or limit.sql() in earlier)
    if is_ordered and (count := _how_many(reading)):
        select.limit(count, copy=False)
    elif is_given:
        return
    elif not reading.says(cues.RANK) or reading.says(cues.SORTED) or reading.says(cues.FOR_EACH):
        select.set("limit", None)
    elif is_ordered and reading.says(cues.THE_ONE) and not reading.says(cues.SEVERAL):
        select.limit(1, copy=False)


def _how_many(reading: Reading) -> int | None:
    """The five of "top five" and of "5 largest"."""
    match = cues.TOP.search(reading.text)
    counts = [number for number in numbers_in(match[0]) if number.isdigit()] if match else []
    return int(counts[0]) if counts else None
