"""`query_db` against the same query scoped by hand, with a million invoice lines on PostgreSQL.

    python -m benchmarks.sql_scale [--lines 1000000] [--workers 2]

The data is generated into the tests' shop. The user owns a quarter of it. A call is timed whole:
permission, compiling, running, converting and the audit row. Rounds alternate between the two
ways, so that load on the machine falls on both alike. Exits with 1 if a target is missed.
"""

import argparse
import os
import statistics
import sys
import time

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection, models

from tests.support.services import Postgres

RATIO_TARGET, LOOKUP_TARGET_MS, SCHEMA_TARGET_MS = 2, 5, 50
FILL = """
INSERT INTO shop_customer (id, tenant, owner_id, name, country, risk_note, api_key)
SELECT n, '', n % 4 + 1, 'Customer ' || n, 'Country ' || n % 30, '', ''
FROM generate_series(1, {lines} / 200) n;
INSERT INTO shop_product (id, name, price, is_active)
SELECT md5(n::text)::uuid, 'Product ' || n, n * 1.25, true FROM generate_series(0, 199) n;
INSERT INTO shop_invoice (id, customer_id, number, status, total, due_on, created_at)
SELECT n, n % ({lines} / 200) + 1, 'N-' || n, (ARRAY['draft', 'sent', 'paid'])[n % 3 + 1],
       n % 9973 / 7.0, DATE '2024-01-01' + n % 1009, TIMESTAMP '2024-01-01' + n * INTERVAL '7 min'
FROM generate_series(1, {lines} / 5) n;
INSERT INTO shop_invoiceline (id, invoice_id, product_id, quantity)
SELECT n, (n + 4) / 5, md5((n % 199)::text)::uuid, n % 9 + 1 FROM generate_series(1, {lines}) n
"""
CUSTOMERS = "JOIN shop_customer c ON c.id = i.customer_id"
LINES = "shop_invoiceline l JOIN shop_invoice i ON i.id = l.invoice_id"
PRODUCTS = "JOIN shop_product p ON p.id = l.product_id"
MINE = "c.owner_id = 1 AND c.tenant = ''"
# By hand, {join} brings in the customer and {mine} keeps the user's. `query_db` needs neither.
QUERIES = {
    "units by product": f"SELECT p.name, sum(l.quantity) FROM {LINES} {PRODUCTS} {{join}} "
    "WHERE {mine} GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
    "revenue by country": f"SELECT c.country, sum(l.quantity * p.price) FROM {LINES} {PRODUCTS} "
    f"{CUSTOMERS} WHERE {{mine}} GROUP BY 1",
    "invoiced by month": "SELECT date_trunc('month', i.created_at), sum(i.total) "
    "FROM shop_invoice i {join} WHERE {mine} GROUP BY 1 ORDER BY 1",
    "top customers": f"SELECT c.name, sum(i.total) FROM shop_invoice i {CUSTOMERS} "
    "WHERE {mine} GROUP BY c.id ORDER BY 2 DESC LIMIT 10",
    "overdue": "SELECT i.number, i.total FROM shop_invoice i {join} WHERE {mine} "
    "AND i.status = 'sent' AND i.due_on < '2024-06-01' ORDER BY i.total DESC LIMIT 50",
    "units in a year": f"SELECT sum(l.quantity) FROM {LINES} {{join}} "
    "WHERE {mine} AND extract(year FROM i.due_on) = 2025",
    "customers by LIKE": f"SELECT sum(l.quantity) FROM {LINES} {CUSTOMERS} "
    "WHERE {mine} AND c.name ILIKE '%er 12%'",
    "large invoices": "SELECT count(*) FROM shop_invoice i {join} "
    "WHERE {mine} AND i.total * 1.2 > 1000",
    "large lines": f"SELECT count(*) FROM {LINES} {PRODUCTS} {{join}} "
    "WHERE {mine} AND l.quantity * p.price > 1000",
}
LOOKUPS = {
    "by key": "SELECT * FROM shop_invoiceline WHERE id = :id",
    "by key (fenced)": "SELECT * FROM shop_invoiceline WHERE id = :id AND abs(quantity) > 0",
}


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return (time.perf_counter() - start) * 1000, result


def by_hand(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql.format(join=CUSTOMERS, mine=MINE))
        return cursor.fetchall()


def scoped(caller, sql, **params):
    from mcp_tools.testing import call_tool

    outcome = call_tool(caller, "query_db", {"sql": sql, "params": params})
    assert outcome.ok, outcome.result
    return outcome.result["rows"]


def prepare(port, lines, workers):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    from config.database import database_from

    url = f"postgres://postgres@127.0.0.1:{port}/postgres"
    settings.DATABASES["default"].update(database_from(url))
    django.setup()
    from django.apps import apps
    from django.contrib.auth.models import Permission, User

    settings.MIGRATION_MODULES = {app.label: None for app in apps.get_app_configs()}
    call_command("migrate", run_syncdb=True, verbosity=0)
    users = [User.objects.create_user(f"rep{number}", is_staff=True) for number in range(4)]
    users[0].user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    with connection.cursor() as cursor:
        cursor.execute("SET session_replication_role = replica")  # the keys need no checking
        cursor.execute(FILL.format(lines=lines))
        cursor.execute("VACUUM ANALYZE")
        cursor.execute(f"SET max_parallel_workers_per_gather = {workers}")
    return users[0]


def compare_queries(caller):
    for name, sql in QUERIES.items():
        own = sql.format(join="", mine="true")
        rounds = [(timed(by_hand, sql), timed(scoped, caller, own)) for _ in range(5)]
        (_, expected), (_, got) = rounds[0]
        assert sorted(float(r[-1]) for r in got) == sorted(float(r[-1]) for r in expected), name
        hand, tool = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
        print(f"{name:28} {hand:6.0f} ms by hand {tool:6.0f} ms scoped  {tool / hand:.2f}x")
        yield tool / hand <= RATIO_TARGET


def time_lookups(caller):
    keys = [key for [key] in scoped(caller, "SELECT id FROM shop_invoiceline LIMIT 200")]
    for name, sql in LOOKUPS.items():
        times = [timed(lambda q, key: scoped(caller, q, id=key), sql, key)[0] for key in keys]
        print(f"{name:28} {statistics.median(times):6.1f} ms (fastest {min(times):.1f})")
        yield statistics.median(times) <= LOOKUP_TARGET_MS


def time_schema(user):
    import mcp_tools
    from mcp_tools.sql.schema import describe_schema
    from mcp_tools.testing import caller_for

    for number in range(100):
        fields = {f"field_{n}": models.IntegerField() for n in range(14)}
        model = type(
            f"Wide{number}", (models.Model,), {"__module__": "tests.shop.models", **fields}
        )
        options = {"fields": "__all__", "has_permission": lambda *arguments: True}
        mcp_tools.register(model)(type("Tools", (mcp_tools.ModelTools,), options))
    median = statistics.median(timed(describe_schema, caller_for(user))[0] for _ in range(15))
    print(f"{'schema of 107 tables':28} {median:6.1f} ms for a new caller")
    yield median <= SCHEMA_TARGET_MS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, default=2, help="for the queries by hand")
    options = parser.parse_args()
    server = Postgres()
    server.start()
    try:
        user = prepare(server.port, options.lines, options.workers)
        from mcp_tools.testing import caller_for

        caller = caller_for(user)
        met = [*compare_queries(caller), *time_lookups(caller), *time_schema(user)]
    finally:
        server.remove()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
