"""`query_metrics` against the best query by hand, with a million invoice lines on PostgreSQL.

    python -m benchmarks.metrics_scale [--lines 1000000] [--workers 2] [--rounds 9] [--only TEXT]

The data is that of `sql_scale` and `dashboards`, with a fifth as many notes as lines. A call is
timed whole: permission, compiling, running, the totals, the reading and the audit row. The queries
by hand give the rows alone. Where there are several, the fastest counts. Rounds alternate, and each
side's fastest is taken, since load on the machine only ever adds time. Compiling is the median of
the processor's time. Exits with 1 if a target is missed.
"""

import argparse
import statistics
import sys
import time

from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.sql_scale import CUSTOMERS, LINES, MINE, PRODUCTS, prepare, timed
from tests.support.services import Postgres

RATIO_TARGET, COMPILE_TARGET_MS = 1.3, 5
NOTES = """
INSERT INTO shop_note (id, author_id, customer_id, text)
SELECT n, n / 7 % 4 + 1, n % ({lines} / 200) + 1, 'Note' FROM generate_series(1, {lines} / 5) n;
"""
INVOICES = f"shop_invoice i {CUSTOMERS}"
AMOUNT = {"as": "revenue", "measure": "sum", "of": "quantity * product__price"}


def question(model, measures, by=(), **more):
    return {"model": f"shop.{model}", "measures": measures, "by": list(by), **more}


def each_by(key, *selects):
    """Aggregate first, and join afterwards."""
    first, *rest = (f"({sql}) part{number}" for number, sql in enumerate(selects))
    return f"SELECT * FROM {first} " + " ".join(f"LEFT JOIN {sql} USING ({key})" for sql in rest)


INVOICED = f"SELECT c.country, sum(i.total) FROM {INVOICES} WHERE {MINE} GROUP BY 1"
QUESTIONS = {
    "units by product": (
        question("invoiceline", ["quantity__sum"], ["product"], limit=10),
        f"SELECT p.name, sum(l.quantity) FROM {LINES} {PRODUCTS} {CUSTOMERS} WHERE {MINE} "
        "GROUP BY p.id ORDER BY 2 DESC LIMIT 10",
        f"SELECT p.name, units FROM (SELECT product_id, sum(quantity) units FROM {LINES} "
        f"{CUSTOMERS} WHERE {MINE} GROUP BY 1 ORDER BY 2 DESC LIMIT 10) l {PRODUCTS}",
    ),
    "revenue by country": (
        question("invoiceline", [AMOUNT], ["invoice__customer__country"]),
        f"SELECT c.country, sum(l.quantity * p.price) FROM {LINES} {PRODUCTS} {CUSTOMERS} "
        f"WHERE {MINE} GROUP BY 1",
    ),
    "invoiced by month": (
        question("invoice", ["total__sum"], ["created_at:month"]),
        f"SELECT date_trunc('month', i.created_at), sum(i.total) FROM {INVOICES} WHERE {MINE} "
        "GROUP BY 1 ORDER BY 1",
    ),
    "top customers": (
        question("invoice", ["total__sum"], ["customer"], limit=10),
        f"SELECT c.name, sum(i.total) FROM {INVOICES} WHERE {MINE} "
        "GROUP BY c.id ORDER BY 2 DESC LIMIT 10",
    ),
    "top invoices by units": (
        question("invoice", ["lines__quantity__sum"], ["number"], limit=10),
        f"SELECT i.number, sum(l.quantity) FROM {LINES} {CUSTOMERS} WHERE {MINE} "
        "GROUP BY i.id ORDER BY 2 DESC LIMIT 10",
    ),
    "units in a year": (
        question(
            "invoiceline",
            ["quantity__sum"],
            period={"field": "invoice__due_on", "start": "2025-01-01", "end": "2025-12-31"},
        ),
        f"SELECT sum(l.quantity) FROM {LINES} {CUSTOMERS} WHERE {MINE} "
        "AND i.due_on BETWEEN '2025-01-01' AND '2025-12-31'",
    ),
    "customers by name": (
        question(
            "customer", ["invoices__lines__quantity__sum"], filters={"name__icontains": "er 12"}
        ),
        f"SELECT sum(l.quantity) FROM {LINES} {CUSTOMERS} WHERE {MINE} AND c.name ILIKE '%er 12%'",
    ),
    "invoices with a product": (
        question("invoice", ["total__sum"], ["status"], filters={"lines__product__price__gt": 200}),
        f"SELECT i.status, sum(i.total) FROM {INVOICES} WHERE {MINE} AND EXISTS (SELECT 1 FROM "
        f"shop_invoiceline l {PRODUCTS} WHERE l.invoice_id = i.id AND p.price > 200) GROUP BY 1",
    ),
    "a year against the last": (
        question(
            "invoice",
            ["total__sum"],
            ["customer__country"],
            period={"field": "due_on", "start": "2025-01-01", "end": "2025-12-31"},
            compare="previous_year",
        ),
        "SELECT c.country, sum(i.total) FILTER (WHERE i.due_on >= '2025-01-01'), "
        f"sum(i.total) FILTER (WHERE i.due_on < '2025-01-01') FROM {INVOICES} WHERE {MINE} "
        "AND i.due_on BETWEEN '2024-01-01' AND '2025-12-31' GROUP BY 1",
    ),
    "invoices beside their lines": (
        question("invoice", ["total__sum", "lines__quantity__sum"], ["customer__country"]),
        each_by(
            "country",
            INVOICED,
            f"SELECT c.country, sum(l.quantity) FROM {LINES} {CUSTOMERS} WHERE {MINE} GROUP BY 1",
        ),
        "SELECT country, sum(total), sum(units) FROM (SELECT c.country, i.total, sum(l.quantity) "
        f"units FROM {INVOICES} LEFT JOIN shop_invoiceline l ON l.invoice_id = i.id WHERE {MINE} "
        "GROUP BY c.country, i.id) each GROUP BY 1",
    ),
    "two child tables": (
        question("customer", ["invoices__total__sum", "notes__count"], ["country"]),
        each_by(
            "country",
            INVOICED,
            "SELECT c.country, count(*) FROM shop_note n JOIN shop_customer c "
            f"ON c.id = n.customer_id WHERE {MINE} AND n.author_id = 1 GROUP BY 1",
        ),
        "SELECT country, sum((SELECT sum(total) FROM shop_invoice WHERE customer_id = c.id)), "
        "sum((SELECT count(*) FROM shop_note WHERE customer_id = c.id AND author_id = 1)) "
        f"FROM shop_customer c WHERE {MINE} GROUP BY 1",
    ),
    "lines and notes": (
        question("customer", ["invoices__lines__quantity__sum", "notes__count"], ["country"]),
        each_by(
            "country",
            f"SELECT c.country, sum(l.quantity) FROM {LINES} {CUSTOMERS} WHERE {MINE} GROUP BY 1",
            "SELECT c.country, count(*) FROM shop_note n JOIN shop_customer c "
            f"ON c.id = n.customer_id WHERE {MINE} AND n.author_id = 1 GROUP BY 1",
        ),
    ),
}


def by_hand(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def ask(caller, arguments):
    from mcp_tools.testing import call_tool

    outcome = call_tool(caller, "query_metrics", arguments)
    assert outcome.ok, outcome.result
    return outcome.result["rows"]


def compile_question(caller, arguments):
    """Milliseconds from the arguments to the text of the SQL."""
    from mcp_tools.metrics.arguments import Question
    from mcp_tools.metrics.fetching import Fetcher
    from mcp_tools.metrics.plan import Plan

    start = time.process_time()
    with caller.activated():
        plan = Plan(caller.access, Question.model_validate(arguments))
        fetcher = Fetcher(None, plan, plan.dimensions, plan.conditions, plan.eras)
        fetcher.statement(plan.dimensions, range(len(plan.aggregates)), plan.eras).sql(1)
    return (time.process_time() - start) * 1000


def statement_of(caller, arguments):
    with CaptureQueriesContext(connection) as queries:
        ask(caller, arguments)
    [statement] = [each["sql"] for each in queries if " AS a0" in each["sql"]]
    return statement


def figures(rows, arguments):
    return sorted([float(value or 0) for value in row[len(arguments["by"]) :]] for row in rows)


def compare(caller, name, arguments, queries, count):
    statements = [statement_of(caller, arguments), *queries]
    ways = [(ask, caller, arguments), *((by_hand, sql) for sql in statements)]
    rounds = [[timed(*way) for way in ways] for _ in range(count)]
    (_, asked), _own, *others = rounds[0]
    got, expected = figures(asked, arguments), [figures(rows, arguments) for _, rows in others]
    assert all(got == each for each in expected), name
    ours, alone, *hands = (min(ms for ms, _rows in times) for times in zip(*rounds, strict=True))
    compiling = statistics.median(compile_question(caller, arguments) for _ in range(30))
    print(
        f"{name:28} {min(hands):5.0f} ms by hand {ours:5.0f} ms asked  {ours / min(hands):.2f}x"
        f"  its SQL alone {alone / min(hands):.2f}x  compiled in {compiling:.1f} ms"
    )
    return ours / min(hands) <= RATIO_TARGET and compiling < COMPILE_TARGET_MS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, default=2, help="PostgreSQL's, for both sides")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", default="", help="the questions with this in their name")
    options = parser.parse_args()
    server = Postgres()
    server.start()
    try:
        user = prepare(server.port, options.lines, options.workers)
        from mcp_tools.testing import caller_for

        with connection.cursor() as cursor:
            cursor.execute(NOTES.format(lines=options.lines))
            cursor.execute("VACUUM ANALYZE shop_note")
        caller = caller_for(user)
        met = [
            compare(caller, name, arguments, queries, options.rounds)
            for name, (arguments, *queries) in QUESTIONS.items()
            if options.only in name
        ]
    finally:
        server.remove()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
