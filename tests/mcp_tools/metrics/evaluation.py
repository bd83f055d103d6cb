"""What a question means, as docs/metrics.md defines it: the whole left join, row by row.

It shares no code with the product, and takes no short cut.
"""

import operator
import statistics
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction

# Each relation's model, whether it leads to many rows, and when two rows are related.
RELATIONS = {
    "customer": {
        "invoices": ("invoice", True, lambda a, b, links: b["customer_id"] == a["id"]),
        "notes": ("note", True, lambda a, b, links: b["customer_id"] == a["id"]),
        "referrals": ("customer", True, lambda a, b, links: b["referrer_id"] == a["id"]),
        "referrer": ("customer", False, lambda a, b, links: a["referrer_id"] == b["id"]),
        "tags": ("tag", True, lambda a, b, links: (a["id"], b["id"]) in links),
    },
    "invoice": {
        "customer": ("customer", False, lambda a, b, links: a["customer_id"] == b["id"]),
        "lines": ("invoiceline", True, lambda a, b, links: b["invoice_id"] == a["id"]),
    },
    "invoiceline": {
        "invoice": ("invoice", False, lambda a, b, links: a["invoice_id"] == b["id"]),
        "product": ("product", False, lambda a, b, links: a["product_id"] == b["id"]),
    },
    "product": {"lines": ("invoiceline", True, lambda a, b, links: b["product_id"] == a["id"])},
    "tag": {"customers": ("customer", True, lambda a, b, links: (b["id"], a["id"]) in links)},
    "note": {"customer": ("customer", False, lambda a, b, links: a["customer_id"] == b["id"])},
}
TESTS = {
    "exact": operator.eq,
    "gte": operator.ge,
    "lt": operator.lt,
    "in": lambda value, values: value in values,
}


def model_at(model, path):
    for step in path:
        model = RELATIONS[model][step][0]
    return model


def left_join(visible, model, paths):
    """Each row maps a path, which is a tuple of relations, to a record or to None."""
    rows = [{(): record} for record in visible[model]]
    for path in sorted({each[:n] for each in paths for n in range(1, len(each) + 1)}, key=len):
        target, _many, related = RELATIONS[model_at(model, path[:-1])][path[-1]]
        rows = [
            row | {path: record}
            for row in rows
            for near in [row[path[:-1]]]
            for record in [
                b for b in visible[target] if near and related(near, b, visible["links"])
            ]
            or [None]
        ]
    return rows


def cell(row, path, field):
    return row[path] and row[path][field]


def passes(row, filters):
    for path, field, lookup, wanted in filters:
        value = cell(row, path, field or "id")
        if lookup == "isnull":
            holds = (value is None) == wanted
        elif lookup == "ne":
            holds = value != wanted
        else:
            holds = value is not None and TESTS[lookup](value, wanted)
        if not holds:
            return False
    return True


def local_day(value, zone):
    return value.astimezone(zone).date() if isinstance(value, datetime) else value


def bucket(value, unit, zone):
    if value is None or not unit:
        return value
    if unit == "hour":
        return value.astimezone(zone).replace(minute=0, second=0, microsecond=0).astimezone(UTC)
    day = local_day(value, zone)
    while not {
        "day": True,
        "week": day.isoweekday() == 7,
        "month": day.day == 1,
        "quarter": day.day == 1 and day.month in (1, 4, 7, 10),
        "year": (day.month, day.day) == (1, 1),
        "fiscal_quarter": day.day == 1 and day.month in (2, 5, 8, 11),
        "fiscal_year": (day.month, day.day) == (11, 1),
    }[unit]:
        day -= timedelta(days=1)
    return day


def buckets_from(start: date, count, unit, zone):
    """The first so many buckets of a period, found by walking through it."""
    found, moment = [], datetime(start.year, start.month, start.day, tzinfo=zone).astimezone(UTC)
    step = timedelta(hours=1 if unit == "hour" else 12)
    while len(found) < count:
        if (start := bucket(moment, unit, zone)) not in found[-1:]:
            found.append(start)
        moment += step
    return found


def counted(rows, measure):
    """The value of each record of the measure's own model, once."""
    values = {}
    for row in rows:
        if row[measure.path] and passes(row, measure.filters):
            factors = [cell(row, path, field) for path, field in measure.factors]
            if None not in factors:
                value = factors[0] if factors else 1
                for factor in factors[1:]:
                    value *= factor
                values[row[measure.path]["id"]] = value
    return values


def aggregate(rows, measure):
    values = list(counted(rows, measure).values())
    match measure.function:
        case "count":
            return len(values)
        case "distinct":
            return len(set(values))
        case "sum":
            return sum(map(Fraction, values))
        case "min" | "max":
            return (min if measure.function == "min" else max)(values, default=None)
    middle = statistics.mean if measure.function == "avg" else statistics.median
    return middle(map(Fraction, values)) if values else None
