"""Random questions, each in a plain form for the evaluation and as the tool's arguments."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from mcp_tools.encoding import to_json
from tests.mcp_tools.metrics.evaluation import RELATIONS, model_at

NUMBERS = {"invoice": ["total"], "invoiceline": ["quantity"], "product": ["price", "weight"]}
DATES = ["created_at", "due_on"]  # of an invoice
VALUES = {
    "customer": {"country": ["Brazil", "Chile", ""], "name": ["Acme", "Birch"]},
    "invoice": {"status": ["draft", "sent", "paid"], "total": [Decimal("0.10"), Decimal(100)]},
    "invoiceline": {"quantity": [0, 2, 3]},
    "product": {"price": [Decimal("0.20"), Decimal("0.30")], "weight": [0.5, 1.0]},
    "tag": {"name": ["red", "blue"]},
    "note": {"text": ["call", "visit"]},
}
UNITS = ["day", "week", "month", "quarter", "year", "fiscal_quarter", "fiscal_year"]
# Periods, each with the one before it and the same a year earlier.
PERIODS = [
    [("2025-11-01", "2025-11-30"), ("2025-10-01", "2025-10-31"), ("2024-11-01", "2024-11-30")],
    [("2025-10-01", "2025-12-31"), ("2025-07-01", "2025-09-30"), ("2024-10-01", "2024-12-31")],
    [("2025-11-02", "2025-11-02"), ("2025-11-01", "2025-11-01"), ("2024-11-02", "2024-11-02")],
    [("2025-11-03", "2025-11-12"), ("2025-10-24", "2025-11-02"), ("2024-11-03", "2024-11-12")],
    [("2024-10-01", "2025-11-30"), ("2023-08-01", "2024-09-30"), ("2023-10-01", "2024-11-30")],
]


@dataclass
class Measure:
    function: str
    path: tuple  # to its own model
    factors: list  # the (path, field) pairs that are multiplied; none to count rows
    filters: list = field(default_factory=list)

    def as_json(self, name):
        names = [spelt(*factor) for factor in self.factors] or [spelt(self.path)]
        what = {"measure": spelt((names[0],), self.function)}
        if len(names) > 1:
            what = {"measure": self.function, "of": " * ".join(names)}
        return {"as": name, **what, "filters": filters_json(self.filters)}


@dataclass
class Question:
    model: str
    measures: list
    by: list  # (path, field or None for a relation, unit)
    filters: list  # (path, field or None for a relation, lookup, value)
    time: tuple | None = None  # (path, field)
    periods: list = field(default_factory=list)  # (first day, last day), and the earlier one
    compare: str | None = None
    at_least: int | None = None  # of the first measure
    limit: int | None = None
    other: bool = False

    @property
    def paths(self):
        filters = [*self.filters, *(each for m in self.measures for each in m.filters)]
        factors = [each for measure in self.measures for each in measure.factors]
        used = [*self.by, *filters, *factors, *filter(None, [self.time])]
        return {each[0] for each in used} | {measure.path for measure in self.measures}

    def as_json(self):
        found = {
            "model": f"shop.{self.model}",
            "measures": [measure.as_json(f"m{n}") for n, measure in enumerate(self.measures)],
            "by": [spelt(path, name) + (f":{u}" if u else "") for path, name, u in self.by],
            "filters": filters_json(self.filters),
            "compare": self.compare,
            "having": None if self.at_least is None else {"m0__gte": self.at_least},
            "order_by": ["-m0"] if self.limit else None,
            "limit": self.limit,
            "other": self.other,
        }
        if self.time:
            start, end = map(str, self.periods[0])
            found["period"] = {"field": spelt(*self.time), "start": start, "end": end}
        return found


def spelt(path, *rest):
    return "__".join(filter(None, [*path, *rest]))


def filters_json(filters):
    return {spelt(path, name, lookup): to_json(value) for path, name, lookup, value in filters}


def random_question(random):
    model = random.choice([*RELATIONS, "invoice", "customer"])

    def walk():
        path = ()
        for _ in range(random.choice([0, 1, 1, 2, 2, 3])):
            path += (random.choice(list(RELATIONS[model_at(model, path)])),)
        return path

    # A few branches that the parts of the question share, as they do in real questions.
    paths = sorted({path[:n] for path in (walk(), walk(), walk()) for n in range(len(path) + 1)})

    def somewhere():
        path = random.choice(paths)
        return path, model_at(model, path)

    def some_filters(count):
        found = {}
        for _ in range(count):
            path, kind = somewhere()
            name = random.choice(list(VALUES[kind]))
            values = VALUES[kind][name]
            is_text = isinstance(values[0], str)
            lookup = random.choice(["exact", "ne", "in", "isnull", *["gte", "lt"] * (not is_text)])
            value = {"in": values[:2], "isnull": random.random() < 0.4}.get(
                lookup, random.choice(values)
            )
            name = None if lookup == "isnull" and path and random.random() < 0.7 else name
            found[path, name, lookup] = value
        return [(*key, value) for key, value in found.items()]

    def measure(is_number):
        path, kind = somewhere()
        filters = some_filters(random.choice([0, 0, 0, 1, 2]))
        if kind in NUMBERS and random.random() < 0.7:
            factors = [(path, random.choice(NUMBERS[kind]))]
            if kind == "invoiceline" and random.random() < 0.4:
                factors.append(((*path, "product"), "price"))
            functions = ["sum", "sum", "sum", "avg", "min", "max", "median", "count", "distinct"]
            return Measure(random.choice(functions), path, factors, filters)
        if kind == "invoice" and not is_number and random.random() < 0.5:
            factors = [(path, random.choice(DATES))]
            return Measure(random.choice(["min", "max", "count"]), path, factors, filters)
        if random.random() < 0.2:
            return Measure("distinct", path, [(path, next(iter(VALUES[kind])))], filters)
        return Measure("count", path, [], filters)

    measures = [measure(number == 0) for number in range(random.randint(1, 4))]
    question = Question(model, measures, [], some_filters(random.choice([0, 0, 1, 1, 2])))
    invoices = [path for path in paths if model_at(model, path) == "invoice"]
    if invoices and random.random() < 0.5:
        question.time = (random.choice(invoices), random.choice(DATES))
        days = [tuple(map(date.fromisoformat, each)) for each in random.choice(PERIODS)]
        question.compare = random.choice([None, "previous_period", "previous_year"])
        earlier = {"previous_period": days[1:2], "previous_year": days[2:]}
        question.periods = [days[0], *earlier.get(question.compare, [])]
    if invoices and random.random() < 0.5:
        path, name = question.time or (random.choice(invoices), random.choice(DATES))
        is_short = question.time and (question.periods[0][1] - question.periods[0][0]).days < 10
        hours = ["hour"] * 7 if is_short and name == "created_at" else []
        question.by.append(
            (path, name, random.choice([*UNITS[0 if question.time else 1 :], *hours]))
        )
    for _ in range(random.choice([0, 1, 1, 2]) - len(question.by) // 2):
        path, kind = somewhere()
        name = None if path and random.random() < 0.5 else random.choice(list(VALUES[kind]))
        if (path, name, None) not in question.by:
            question.by.append((path, name, None))
    random.shuffle(question.by)
    if question.by and random.random() < 0.4:
        question.at_least = random.choice([None, None, 1, 2])
        question.limit, question.other = random.randint(1, 3), random.random() < 0.5
    return question
