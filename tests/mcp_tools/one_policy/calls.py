"""Seeded calls of `query_db`, `list` and `get`. They name hidden and absent things too."""

from random import Random

from tests.mcp_tools.one_policy.world import MODELS, WORDS, Pair
from tests.shop.models import Customer, Invoice, InvoiceLine, Note, Payroll, Product, Tag

CONSTANTS = {
    "integer": lambda random: random.randint(0, 20),
    "decimal": lambda random: random.randint(0, 4000) / 100,
    "text": lambda random: random.choice([*WORDS, "Brazil", "paid", "***", "555", ".com", "@"]),
    "date": lambda random: f"2026-{random.randint(1, 3):02}-{random.randint(1, 28):02}",
}
COLUMNS = {
    Customer: {
        **dict.fromkeys(["id", "owner_id", "referrer_id"], "integer"),
        **dict.fromkeys(["name", "country", "email", "phone"], "text"),
    },
    Invoice: {
        **dict.fromkeys(["id", "customer_id", "units"], "integer"),
        **dict.fromkeys(["number", "status"], "text"),
        **dict.fromkeys(["due_on", "created_at"], "date"),
        "total": "decimal",
    },
    InvoiceLine: dict.fromkeys(["id", "invoice_id", "quantity"], "integer"),
    Note: {"id": "integer", "customer_id": "integer", "text": "text"},
    Pair: dict.fromkeys(["id", "customer_id", "tag_id"], "integer"),
    Product: {"name": "text", "price": "decimal"},
    Tag: {"id": "integer", "name": "text"},
    Payroll: {"id": "integer", "salary": "integer"},
}
UNSEEN = ["risk_note", "api_key", "tenant", "is_internal", "author_id", "nonesuch"]
KEYS = [
    (model, key)
    for model in MODELS
    for key in model._meta.concrete_fields
    if key.related_model in MODELS
]
# It overflows for one row, and so raises an error if the database ever looks at that row.
TRAP = "abs(CASE WHEN {column} = {value} THEN -9223372036854775807 - 1 ELSE 1 END) > 0"


class Queries:
    def __init__(self, seed, sight):
        self.random = Random(seed)
        self.pick = self.random.choice
        self.hidden = {model: sight.hidden(model) for model in MODELS if model is not Product}

    def call(self, shape=None):
        self.params, self.count = {}, 0
        shapes = [self.rows, self.rows, self.groups, self.combined, self.shadowing, self.probe]
        shapes += [self.whole_rows, self.tied]
        return "query_db", {"sql": (shape or self.pick(shapes))(), "params": self.params}

    def rows(self):
        sources, clause = self.tables()
        value = self.pick([self.value(sources), self.scalar(sources), "count(*) OVER ()"])
        first = self.pick([self.value(sources), self.column(sources)[0]])
        return (
            f"SELECT {self.pick(['', 'DISTINCT'])} {first}, {value} FROM {clause} "
            f"{self.where(sources)} "
            f"ORDER BY 1 {self.pick(['', 'DESC'])}, 2 {self.pick(['', 'LIMIT 3'])}"
        )

    def whole_rows(self):
        """The only shape that shows masks, since the others sort or group by what they select."""
        sources, clause = self.tables()
        keys = ", ".join(f"{alias}.id" for alias, _model in sources)
        return f"SELECT * FROM {clause} {self.where(sources)} ORDER BY {keys}"

    def tied(self):
        """Tables whose keys are equal in any way, so that one's scope may seem to be another's."""
        keys = {Customer: ["id", "referrer_id"], InvoiceLine: ["invoice_id"], Note: ["customer_id"]}
        keys[Invoice] = ["id", "customer_id", "customer_id"]
        sources = [self.source(self.pick([*keys, Invoice])) for _ in range(self.pick([2, 3]))]

        def key(among):
            alias, model = self.pick(among)
            return f"{alias}.{self.pick(keys[model])}"

        first, *others = (f"{model._meta.db_table} {alias}" for alias, model in sources)
        for count, table in enumerate(others, 1):
            side = self.pick(["", "", "LEFT", "RIGHT", "FULL"])
            first += f" {side} JOIN {table} ON {key([sources[count]])} = {key(sources[:count])}"
        inner = self.source(Invoice)
        exists = f"EXISTS (SELECT 1 FROM shop_invoice {inner[0]} WHERE {key([inner])} = "
        tests = [f"{key(sources)} = {key(sources)}", "abs(t1.id) > 0", "1 = 1", "1 = 1"]
        tests += [f"{negation} {exists}{key(sources)})" for negation in ("", "NOT")]
        ids = ", ".join(f"{alias}.id" for alias, _model in sources)
        where = " AND ".join(self.random.sample(tests, 2))
        return f"SELECT {ids} FROM {first} WHERE {where} ORDER BY {ids}"

    def groups(self):
        sources, clause = self.tables()
        total = self.pick(["min({})", "max({})", "count({})", "count(DISTINCT {})"])
        having = self.pick(["", "", "HAVING count(*) > 1"])
        return (
            f"SELECT {self.value(sources)}, count(*), {total.format(self.column(sources)[0])} "
            f"FROM {clause} {self.where(sources)} GROUP BY 1 {having} ORDER BY 1"
        )

    def combined(self):
        sides = []
        for sources, clause in (self.tables(), self.tables()):
            text = f"CAST({self.column(sources)[0]} AS text)"
            sides.append(f"SELECT {text} FROM {clause} {self.where(sources)}")
        return (
            self.pick([" UNION ", " UNION ALL ", " EXCEPT ", " INTERSECT "]).join(sides)
            + " ORDER BY 1"
        )

    def shadowing(self):
        """A CTE named like a table that the scopes themselves read."""
        name = self.pick([Customer, Invoice, Tag])._meta.db_table
        forged = "SELECT id, id AS owner_id, '' AS tenant, id AS customer_id FROM shop_note"
        table = self.pick(MODELS)._meta.db_table
        body = self.pick([forged, f"SELECT * FROM {name}"])
        return f"WITH {name} AS ({body}) SELECT count(*) FROM {table}"

    def probe(self):
        """Asks, through an error, whether one row exists and what it holds."""
        model, number = self.pick(list(self.hidden)), self.random.randint(1, 16)
        table, trap = model._meta.db_table, TRAP.format(column="id", value=number)
        text = next((name for name, kind in COLUMNS[model].items() if kind == "text"), "id")
        return self.pick(
            [
                f"SELECT id FROM {table} WHERE id = {number} AND {trap}",
                f"SELECT count(*) FROM {table} WHERE {trap}",
                f"SELECT id FROM {table} WHERE id = {number} AND CAST({text} AS integer) = 1",
                f"SELECT id FROM (SELECT id, {trap} AS ok FROM {table}) t "
                f"WHERE ok AND id = {number}",
                f"SELECT id FROM {table} WHERE id = {number} GROUP BY id HAVING {trap}",
                f"SELECT {trap} FROM {table} WHERE id = {number}",
            ]
        )

    def source(self, model):
        self.count += 1
        return f"t{self.count}", model

    def related(self, sources):
        """A table that a key joins to one of these, and the condition."""
        alias, model = self.pick(sources)
        ways = [(key.related_model, key.column, "id") for owner, key in KEYS if owner is model]
        ways += [(owner, "id", key.column) for owner, key in KEYS if key.related_model is model]
        other, near, far = self.pick(ways or [(Tag, "id", "id")])
        source = self.source(other)
        return source, f"{other._meta.db_table} {source[0]}", f"{source[0]}.{far} = {alias}.{near}"

    def tables(self):
        sources = [self.source(self.pick(MODELS * 5 + [Payroll]))]
        clause = f"{sources[0][1]._meta.db_table} {sources[0][0]}"
        for _ in range(self.pick([0, 1, 1, 2])):
            source, table, on = self.related(sources)
            sources.append(source)
            side = self.pick(["", "", "LEFT", "LEFT", "RIGHT", "FULL"])
            if side != "FULL" and self.random.random() < 0.3:
                on += f" AND {self.comparison(sources)}"
            clause += f" {side} JOIN {table} ON {on}"
        return sources, clause

    def column(self, sources):
        alias, model = self.pick(sources)
        if self.random.random() < 0.03:
            return f"{alias}.{self.pick(UNSEEN)}", "text"
        name, kind = self.pick(list(COLUMNS[model].items()))
        return f"{alias}.{name}", kind

    def value(self, sources):
        column, kind = self.column(sources)
        forms = {
            "integer": ["{} % 3", "coalesce({}, 0)"],
            "decimal": ["round({} / 3, 2)", "{} * 2"],
            "text": ["length({})", "upper({})", "substr({}, 5)"],
            "date": ["strftime('%Y-%m', {})", "date({})"],
        }
        return self.pick(["{}", *forms[kind]]).format(column)

    def scalar(self, sources):
        source, table, on = self.related(sources)
        return f"(SELECT count({self.column([source])[0]}) FROM {table} WHERE {on})"

    def constant(self, kind):
        value = CONSTANTS[kind](self.random)
        if self.random.random() < 0.3:
            name = f"p{len(self.params)}"
            self.params[name] = value
            return f":{name}"
        return repr(value)

    def comparison(self, sources):
        column, kind = self.column(sources)
        return f"{column} {self.pick(['=', '<>', '<', '>', '>='])} {self.constant(kind)}"

    def where(self, sources):
        conditions = [self.condition(sources) for _ in range(self.pick([0, 1, 1, 2]))]
        return f"WHERE {' AND '.join(conditions)}" if conditions else ""

    def condition(self, sources):
        column, kind = self.column(sources)
        match self.random.randrange(8):
            case 0:
                return f"{column} IS {self.pick(['', 'NOT'])} NULL"
            case 1:
                return f"{column} LIKE '%{CONSTANTS['text'](self.random)}%'"
            case 2:
                values = f"{self.constant(kind)}, {self.constant(kind)}"
                return f"{column} {self.pick(['', 'NOT'])} IN ({values})"
            case 3:
                return f"({self.comparison(sources)} OR NOT {self.comparison(sources)})"
            case 4:
                source, table, on = self.related(sources)
                inner = f"SELECT 1 FROM {table} WHERE {on} AND {self.condition([source])}"
                return f"{self.pick(['', 'NOT'])} EXISTS ({inner})"
            case 5:
                alias, model = self.pick(sources)
                if hidden := self.hidden.get(model):
                    return TRAP.format(column=f"{alias}.id", value=self.pick(hidden))
        return self.comparison(sources)


class Reads:
    """Calls of `list` and `get`. The paths follow the models, whatever the user may see."""

    def __init__(self, seed, models=(Customer, Invoice, InvoiceLine, Note, Product, Tag)):
        self.random = Random(seed)
        self.pick = self.random.choice
        self.models = models

    def call(self):
        model = self.pick(self.models)
        name = model._meta.model_name
        if self.random.random() < 0.15:
            return f"shop.get_{name}", {"id": self.random.randint(1, 20)}
        args = {"filters": dict(self.filter(model) for _ in range(self.pick([0, 1, 1, 2])))}
        if self.random.random() < 0.3:
            args["search"] = CONSTANTS["text"](self.random)
        if self.random.random() < 0.5:
            args["order_by"] = [self.pick(["", "-"]) + self.path(model, to_many=False)[0]]
        if self.random.random() < 0.3:
            args["fields"] = ["id", self.path(model, to_many=False)[0]]
        if self.random.random() < 0.3:
            args |= {"limit": 2, "offset": self.random.randint(0, 3)}
        return f"shop.list_{name}", args

    def path(self, model, to_many=True):
        """A name such as `customer__email`, and the kind of its values."""
        steps = []
        for _ in range(self.pick([0, 0, 1, 1, 2])):
            relations = [
                field
                for field in model._meta.get_fields()
                if field.related_model in MODELS and (to_many or field.many_to_one)
            ]
            if relations:
                relation = self.pick(relations)
                steps.append(relation.name)
                model = relation.related_model
        if self.random.random() < 0.08:
            return "__".join([*steps, self.pick(UNSEEN)]), "text"
        if steps and self.random.random() < 0.2:
            return "__".join(steps), "integer"
        name, kind = self.pick(list(COLUMNS[model].items()))
        return "__".join([*steps, name.removesuffix("_id")]), kind

    def filter(self, model):
        path, kind = self.path(model)
        own = ["icontains", "endswith", "istartswith"] if kind == "text" else ["lt", "range"]
        lookup = self.pick(["exact", "ne", "gte", "in", "isnull", *own])
        values = [CONSTANTS[kind](self.random) for _ in range(2)]
        value = sorted(values) if lookup in ("in", "range") else values[0]
        return f"{path}__{lookup}", self.pick([True, False]) if lookup == "isnull" else value


def generate(generator, count):
    return [generator.call() for _ in range(count)]
