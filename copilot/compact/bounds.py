"""The bounds that a question sets, such as "at least 3", and a draft's keeping to them."""

import re

from sqlglot import exp

from copilot.compact import cues
from copilot.compact.catalog import Attribute, Entity
from copilot.compact.drafts import column, conjuncts, root_of
from copilot.compact.reading import Reading
from copilot.compact.totals import count_rows, names_of
from copilot.compact.words import numbers_in

# "No more than" comes before "more than", which it contains.
_OPERATORS: dict[re.Pattern[str], type[exp.Binary]] = {
    re.compile(rf"{cue.pattern} \W?(?:us\$ ?)?([\d.,]*\w+(?: thousand| million| mil\b)?)"): operator
    for cue, operator in {
        cues.AT_LEAST: exp.GTE,
        cues.AT_MOST: exp.LTE,
        cues.ABOVE: exp.GT,
        cues.BELOW: exp.LT,
    }.items()
}


def mend_bounds(select: exp.Select, reading: Reading) -> None:
    seen = set()
    for cue, operator in _OPERATORS.items():
        match = cue.search(reading.text)
        numbers = numbers_in(match[1]) if match else []
        if numbers and numbers[0] not in seen:
            seen.add(numbers[0])
            _keep_to(select, operator, numbers[0], reading.things_after(cue), reading)


def _keep_to(
    select: exp.Select,
    operator: type[exp.Binary],
    number: str,
    following: list[Entity | Attribute],
    reading: Reading,
) -> None:
    def bound(subject: exp.Expr) -> exp.Expr:
        return operator(this=subject, expression=exp.Literal.number(number))

    drafted = [
        node
        for node in select.find_all(exp.EQ, *_OPERATORS.values())
        if node.expression.is_number and float(node.expression.sql()) == float(number)
    ]
    subject = next(iter(reading.subjects()), None)
    counts_rows = following and isinstance(following[0], Entity) and following[0] is not subject
    if counts_rows and subject and not any(node.find(exp.Count) for node in drafted):
        # "More than 3 loans" bounds a count, and no column.
        others = [c for c in conjuncts(select.args.pop("where", None)) if c not in drafted]
        select.where(*others, copy=False)
        keys = names_of(subject)
        select.set("expressions", [*keys, count_rows()])
        select.group_by(*(key.copy() for key in keys), append=False, copy=False)
        select.having(bound(count_rows()), append=False, copy=False)
    elif drafted:
        if not reading.says(cues.NEGATION) or operator in (exp.GTE, exp.LTE):
            drafted[0].replace(bound(drafted[0].this))
    elif measure := _measure(select, reading):
        select.where(bound(column(measure)), copy=False)


def _measure(select: exp.Select, reading: Reading) -> Attribute | None:
    """What a bound is on, if the draft has no use for its number."""
    if any(n.name in reading.numbers for n in select.find_all(exp.Literal)) or reading.periods:
        return None
    return reading.measure_of(root_of(select, reading.catalog))
