"""Seeded analyst's queries, from the files in `grammar/`.

Under each `[name]` there stand the ways to write that part of a query, one on a line. In a line:

- `{a|b}` is one of these, and `<name>` is one of that name's lines or a column of that kind;
- `<name#1>` is the same text wherever the query repeats it;
- `<:name>` is a constant that is sometimes passed as a parameter;
- `<from>` has a row for each invoice, `<lines>` has one for each line, and `<key>` is that row's.
"""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random

from django.db import connection

# A choice has a bar. It may hold braces that have none, as an array's constant does.
_OPTION = r"(?:[^{}|]|\{[^{}|]*\})*"
CHOICE = re.compile(rf"\{{({_OPTION}(?:\|{_OPTION})+)\}}")
PART = re.compile(r"<(:?)([a-z_]+)(#\d)?>")

INVOICE = {
    "int": ["i.id", "i.customer_id"],
    "decimal": ["i.total"],
    "float": ["CAST(i.total AS double precision)"],
    "text": ["i.number", "i.status"],
    "date": ["i.due_on"],
    "moment": ["i.created_at"],
}
CUSTOMER = {"int": ["c.referrer_id"], "text": ["c.name", "c.country", "c.email"]}
LINE = {"int": ["l.quantity"], "decimal": ["p.price"], "float": ["p.weight"], "text": ["p.name"]}
INVOICES = [
    ("shop_invoice i", [INVOICE]),
    ("shop_invoice i JOIN shop_customer c ON c.id = i.customer_id", [INVOICE, CUSTOMER]),
    (
        "shop_invoice i LEFT JOIN shop_customer c ON c.id = i.customer_id AND c.country <> 'Chile'",
        [INVOICE, CUSTOMER],
    ),
]
LINES = (
    "shop_invoiceline l JOIN shop_invoice i ON i.id = l.invoice_id "
    "JOIN shop_product p ON p.id = l.product_id",
    [INVOICE, LINE, LINE],
)
# The chance that an expression is only a column, by how many expressions it is inside.
COLUMN_CHANCE = [0.2, 0.75, 1]


@dataclass(frozen=True)
class Query:
    sql: str
    params: dict
    plain_sql: str  # with the parameters written out
    repeats_rows: bool = False


def with_help(sql):
    """On SQLite a decimal stays one under a cast, and a parameter's backslash escapes in LIKE."""
    if connection.vendor != "sqlite":
        return sql
    sql = re.sub(r"LIKE :p\d+\b(?! ESCAPE)", lambda found: f"{found[0]} ESCAPE '\\'", sql)
    return re.sub(r"(\.total|\.price) AS numeric\(12, 1\)", r"\1 AS real", sql)


def read_grammar(vendor):
    grammar = defaultdict(list)
    for name in ("common", vendor):
        text = (Path(__file__).parent / "grammar" / f"{name}.txt").read_text()
        for line in text.splitlines():
            if heading := re.fullmatch(r"\[(\w+)\]", line):
                lines = grammar[heading[1]]
            elif line and not line.startswith("#"):
                lines.append(line)
    return dict(grammar)


class Queries:
    def __init__(self, seed, vendor):
        self.random = Random(seed)
        self.pick = self.random.choice
        self.grammar = read_grammar(vendor)

    def query(self):
        repeats_rows = self.random.random() < 0.01
        line = self.pick(self.grammar["repeating_query" if repeats_rows else "query"])
        clause, tables = LINES if "<lines>" in line else self.pick(INVOICES)
        self.known = {"from": clause, "lines": clause, "key": "l.id" if LINE in tables else "i.id"}
        self.constants = {}
        sql = " ".join(self.expand(line, tables, depth=0).split())
        plain_sql = re.sub(r":(p\d+)", lambda found: self.constants[found[1]], with_help(sql))
        params = {name: read_constant(text) for name, text in self.constants.items()}
        return Query(sql, params, plain_sql, repeats_rows)

    def expand(self, line, tables, depth):
        def replace(found):
            may_be_parameter, name, label = found.groups("")
            if name + label in self.known:
                return self.known[name + label]
            text = self.part(name, tables, depth)
            if label:
                self.known[name + label] = text
            if may_be_parameter and self.random.random() < 0.2:
                parameter = f"p{len(self.constants)}"
                self.constants[parameter] = text
                return f":{parameter}"
            return text

        return PART.sub(replace, CHOICE.sub(lambda found: self.pick(found[1].split("|")), line))

    def part(self, name, tables, depth):
        if name.startswith("aggregate"):
            tables = [INVOICE]  # A customer's columns are repeated for each invoice.
        if name in INVOICE:
            if self.random.random() < COLUMN_CHANCE[min(depth, 2)]:
                return self.pick([column for table in tables for column in table.get(name, [])])
            depth += 1
        return self.expand(self.pick(self.grammar[name]), tables, depth)


def read_constant(text):
    return text[1:-1] if text.startswith("'") else ast.literal_eval(text)
