"""Anti-joins and correlated sub-queries, against the same queries scoped by hand.

    python -m benchmarks.sql_correlated [--database postgresql] [--scale 100] [--url URL]

The data is the demo's, and the user is the rep Ana. Each query comes twice: as it is usually
written, and with a filter that could fail, which makes `query_db` fence every table. Rounds
alternate between the two ways, and the fastest of each counts. A query by hand takes only
milliseconds, so the target is for the time in the database, and the whole call is shown beside it.
Exits with 1 if a target is missed.
"""

import argparse
import os
import sys
import tempfile
from contextlib import ExitStack

import django
from django.core.management import call_command
from django.db import connection

from benchmarks.sql_scale import scoped, timed
from tests.support.services import Postgres

RATIO_TARGET = 3
# By hand, {mine} keeps the user's customers, and {also} their invoices where nothing else does.
MINE = "c.rep_id IN (SELECT id FROM demo_rep WHERE user_id = {user})"
ALSO = f"AND i.customer_id IN (SELECT id FROM demo_customer c WHERE {MINE})"
INVOICES = "FROM demo_invoice i WHERE i.customer_id = c.id"
LINES = "FROM demo_invoiceline l JOIN demo_invoice i ON i.id = l.invoice_id"
CUSTOMERS = "FROM demo_customer c WHERE {mine} AND"
QUERIES = {
    "no recent invoice": f"SELECT count(*) {CUSTOMERS} NOT EXISTS "
    f"(SELECT 1 {INVOICES} AND i.issue_date > '2026-10-01' {{test}})",
    "NOT IN": f"SELECT count(*) {CUSTOMERS} c.id NOT IN "
    "(SELECT i.customer_id FROM demo_invoice i WHERE i.status = 'overdue' {also} {test})",
    "LEFT JOIN, IS NULL": "SELECT count(*) FROM demo_customer c LEFT JOIN demo_invoice i "
    "ON i.customer_id = c.id AND i.status = 'overdue' {test} WHERE {mine} AND i.id IS NULL",
    "no large line": f"SELECT count(*) {CUSTOMERS} NOT EXISTS "
    f"(SELECT 1 {LINES} WHERE i.customer_id = c.id AND l.quantity > 9 {{test}})",
    "products not sold": "SELECT count(*) FROM demo_product p WHERE NOT EXISTS "
    f"(SELECT 1 {LINES} WHERE l.product_id = p.id AND i.status = 'void' {{also}} {{test}})",
    "a sum for each": f"SELECT count(*) {CUSTOMERS} "
    f"(SELECT sum(i.total) {INVOICES} {{test}}) > 50000",
    "units for each": f"SELECT count(*) {CUSTOMERS} "
    f"(SELECT sum(l.quantity) {LINES} WHERE i.customer_id = c.id {{test}}) > 100",
    "above own average": "SELECT count(*) FROM demo_invoice o JOIN demo_customer c "
    "ON c.id = o.customer_id WHERE {mine} AND o.status = 'overdue' AND o.total > "
    "(SELECT avg(i.total) FROM demo_invoice i WHERE i.customer_id = o.customer_id {test})",
}
TESTS = {"": "", ", fenced": "AND abs(i.id) > 10"}


def by_hand(sql, params=None):
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return [list(row) for row in cursor.fetchall()]


def in_the_database(caller, sql):
    """The milliseconds that the statements of one call take, planning and all."""
    from mcp_tools.sql.engines import sqlite_functions
    from mcp_tools.sql.query import compile_sql, run_query
    from mcp_tools.sql.scoping import BoundSql
    from mcp_tools.tools.base import Call

    if connection.vendor == "sqlite":  # whose queries run on a connection of their own
        context, relation = compile_sql(caller.access.tables, sql, {})
        statement = BoundSql(relation.text, context, connection)
        sqlite_functions.register(connection.connection)
        return timed(by_hand, statement.sql, statement.params)[0]
    times = []

    def time_statement(execute, *arguments):
        times.append(timed(execute, *arguments)[0])

    with connection.execute_wrapper(time_statement):
        run_query(Call(caller, "query_db", {}), sql, {})
    return sum(times)


def compare(user):
    from mcp_tools.testing import caller_for

    caller = caller_for(user)
    scope = {"mine": MINE.format(user=user.pk), "also": ALSO.format(user=user.pk)}
    for name, sql in QUERIES.items():
        for suffix, test in TESTS.items():
            raw, own = sql.format(test=test, **scope), sql.format(test=test, mine="true", also="")
            assert scoped(caller, own) == by_hand(raw), name
            rounds = [
                (
                    timed(by_hand, raw)[0],
                    in_the_database(caller, own),
                    timed(scoped, caller, own)[0],
                )
                for _ in range(7)
            ]
            hand, ours, whole = map(min, zip(*rounds, strict=True))
            print(
                f"{name + suffix:28} {hand:6.1f} ms by hand {ours:6.1f} ms scoped "
                f"{ours / hand:5.2f}x, {whole:6.1f} ms as a call"
            )
            yield ours / hand <= RATIO_TARGET


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="postgresql")
    parser.add_argument("--scale", type=int, default=100)
    parser.add_argument("--url", help="a database that an earlier run or seed_demo has filled")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        url = options.url or f"sqlite:///{folder}/demo.sqlite3"
        if options.database == "postgresql" and not options.url:
            server = Postgres()
            server.start()
            stack.callback(server.remove)
            url = server.url()
        os.environ.update(
            DJANGO_SETTINGS_MODULE="config.settings", DATABASE_URL=url, VAR_DIR=folder
        )
        django.setup()
        from django.contrib.auth.models import User

        call_command("migrate", verbosity=0)
        call_command("seed_demo", scale=options.scale, verbosity=0)
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE" if connection.vendor == "sqlite" else "VACUUM ANALYZE")
        met = list(compare(User.objects.get(username="ana")))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
