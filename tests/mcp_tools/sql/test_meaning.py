"""SQL means what its database says. `tests/mcp_tools/differential` tries thousands more."""

from datetime import date

import pytest

from tests.mcp_tools.sql.asking import column, refusal, result, rows
from tests.shop.models import Invoice, Product

pytestmark = pytest.mark.usefixtures("shop")
on_postgresql = pytest.mark.skipif("config.getoption('database') != 'postgresql'", reason="its SQL")
on_sqlite = pytest.mark.skipif("config.getoption('database') != 'sqlite'", reason="its SQL")
NUMBERS = "SELECT number FROM shop_invoice"

POSTGRESQL = {
    "SELECT COUNT(*) / SUM(COUNT(*)) OVER () * 100 FROM shop_invoice WHERE number LIKE 'A%' "
    "GROUP BY status": [50, 50],
    "SELECT EXTRACT(DAY FROM DATE '2026-03-05') / 2": ["2.5"],
    "SELECT SUM(n) / 2 FROM (VALUES (3::bigint), (4)) v(n)": ["3.5"],
    "SELECT SUM(n) / 2 FROM (VALUES (3), (4)) v(n)": [3],
    f"{NUMBERS} WHERE status = ANY('{{paid,sent}}') ORDER BY 1": ["A-1", "A-2"],
    f"{NUMBERS} WHERE status <> ALL('{{paid,sent}}')": ["B-1"],
    "SELECT CAST(name AS varchar(7)) FROM shop_customer WHERE country = 'Canada'": ["Birch &"],
    "SELECT CAST(2.7 AS int)": [3],
    f"{NUMBERS} ORDER BY due_on LIMIT 1": ["A-2"],
    "SELECT DISTINCT ON (customer_id) number FROM shop_invoice ORDER BY customer_id, due_on": [
        "A-2",
        "B-1",
    ],
    "SELECT RANK() OVER (ORDER BY due_on) FROM shop_invoice ORDER BY number": [3, 1, 2],
    "SELECT name FROM shop_customer WHERE name LIKE 'acme'": [],
    "SELECT total::text FROM shop_invoice ORDER BY total": ["10.00", "100.00", "50.50"],
    'SELECT -total AS "Total" FROM shop_invoice ORDER BY total LIMIT 1': ["-10.00"],
    "SELECT count FROM (SELECT count(*) FROM shop_invoice) t": [3],
    "SELECT 1 UNION SELECT 2 INTERSECT SELECT 3": [1],
    "SELECT age(DATE '2026-03-05', DATE '2025-01-01')": ["1 year 2 mons 4 days"],
    "SELECT sum(total) FROM shop_invoice GROUP BY ROLLUP (customer_id) ORDER BY 1": [
        "10.00",
        "150.50",
        "160.50",
    ],
    "SELECT grouping(status) FROM shop_invoice GROUP BY GROUPING SETS (()), CUBE (status) "
    "ORDER BY 1 DESC FETCH FIRST 1 ROW WITH TIES": [1],
    "SELECT number FROM shop_invoice WHERE total = 10 GROUP BY id, ROLLUP (number) ORDER BY 1": [
        "B-1",
        None,
    ],
    "SELECT x || n FROM unnest(ARRAY['a', 'b']) WITH ORDINALITY u(x, n)": ["a1", "b2"],
    "SELECT array_agg(total ORDER BY total) FROM shop_invoice": [["10.00", "50.50", "100.00"]],
    "SELECT created_at AT TIME ZONE 'Asia/Tokyo' FROM shop_invoice WHERE number = 'A-2'": [
        "2026-02-01T10:00:00"
    ],
    "SELECT corr(n, -n) + regr_slope(2 * n, n) FROM generate_series(1, 3) n": [1.0],
    "SELECT to_date('05/03/2026', 'DD/MM/YYYY')": ["2026-03-05"],
    "SELECT width_bucket(total, 0, 200, 4) FROM shop_invoice ORDER BY 1": [1, 2, 3],
    "SELECT count(*) OVER (ORDER BY created_at RANGE INTERVAL '28 days' PRECEDING) "
    "FROM shop_invoice ORDER BY created_at": [1, 1, 2],
    "SELECT regexp_replace(number, '\\d', '#') FROM shop_invoice WHERE number ~ '^B'": ["B-#"],
}
SQLITE = {
    f"{NUMBERS} ORDER BY due_on LIMIT 1": ["A-1"],
    "SELECT CAST(2.7 AS int)": [2],
    "SELECT CAST(name AS varchar(7)) FROM shop_customer WHERE country = 'Canada'": ["Birch & Son"],
    "SELECT name FROM shop_customer WHERE name LIKE 'acme' AND 'É' NOT LIKE 'é'": ["Acme"],
    "SELECT date('2026-01-31', '+1 month')": ["2026-03-03"],
    "SELECT 1 UNION SELECT 2 INTERSECT SELECT 3": [],
    "SELECT max(1, NULL)": [None],
    "SELECT sum((SELECT column1 FROM (VALUES (quantity)))) FROM shop_invoiceline": [26],
    "SELECT status AS number FROM shop_invoice ORDER BY number COLLATE NOCASE LIMIT 1": ["draft"],
    "SELECT total FROM shop_invoice UNION ALL SELECT 'n/a' ORDER BY 1": [10, 50.5, 100, "n/a"],
    "SELECT 0.1 + 0.2 = 0.3": [False],
    "SELECT max(details ->> 'stock' * 1) FROM shop_product": [10],
    # These hold Django's decimals, which SQLite would divide as integers and add as floats.
    "SELECT total / 4 FROM shop_invoice WHERE number = 'B-1'": ["2.50"],
    "SELECT total * 0.01 + 0.2 = 0.3 FROM shop_invoice WHERE number = 'B-1'": [True],
}


@pytest.fixture(autouse=True)
def _a_null_date_and_json_numbers(shop):
    Invoice.objects.filter(number="A-1").update(due_on=None)
    for name, stock in [("Bolt", 9), ("Gear", 10)]:
        Product.objects.filter(name=name).update(details={"stock": stock})


@on_postgresql
def test_postgresqls_meanings(ana):
    assert {sql: column(ana, sql) for sql in POSTGRESQL} == POSTGRESQL


@on_sqlite
def test_sqlites_meanings(ana):
    assert {sql: column(ana, sql) for sql in SQLITE} == SQLITE


@on_postgresql
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT status FROM shop_invoice GROUP BY DISTINCT ROLLUP (status), ROLLUP (status)",
        "SELECT id FROM (SELECT * FROM shop_invoice, shop_invoiceline) t",
        "SELECT round(power(10::numeric, 5000))",
        """SELECT '"\\ud800"'::json""",
        f"SELECT '{'[' * 500}{']' * 500}'::jsonb",
    ],
    ids=lambda sql: sql[:40],
)
def test_what_cannot_be_given_as_postgresql_gives_it_is_refused(ana, sql):
    assert refusal(ana, sql)["error"] != "tool_failed"


@on_sqlite
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT name FROM shop_product WHERE details -> 'stock' > 9",
        "SELECT printf('%.1s', 'é')",
        f"SELECT '{'[' * 900}{']' * 900}' -> '$'",
    ],
    ids=lambda sql: sql[:40],
)
def test_what_cannot_be_given_as_sqlite_gives_it_is_refused(ana, sql):
    assert refusal(ana, sql)["error"] != "tool_failed"


@on_postgresql
def test_postgresql_types_the_result_even_without_rows(ana):
    sql = """SELECT avg(id), extract(year FROM min(due_on)), min(due_on) + INTERVAL '1 day',
             max(created_at - due_on), array_agg(id) FROM shop_invoice HAVING false"""
    assert result(ana, sql)["types"] == ["decimal", "integer", "datetime", "duration", "json"]


@on_postgresql
def test_a_total_is_sorted_last_although_the_scope_fixes_its_column(ana):
    sql = "SELECT country, owner_id FROM shop_customer GROUP BY ROLLUP (1, 2) ORDER BY 1, 2"
    assert [owner for _country, owner in rows(ana, sql)] == [ana.pk, None, ana.pk, None, None]


def test_a_parameter_can_be_a_date_wherever_one_is_needed(ana):
    sql = """SELECT date(date_trunc('month', :day)), date(:day + INTERVAL '1 day'),
             extract(year FROM :day), strftime('%m', :day)"""
    assert rows(ana, sql, day=str(date(2026, 3, 5))) == [["2026-03-01", "2026-03-06", 2026, "03"]]


def test_an_escape_in_a_parameter_means_the_same_on_both_databases(ana):
    sql = "SELECT '5%' LIKE :typed, '50' LIKE :typed, '5%' ILIKE :typed"
    assert rows(ana, sql, typed="%5\\%%") == [[True, False, True]]


def test_a_constant_that_nearly_matches_a_value_is_noted(ana):
    answer = result(ana, "SELECT count(*) FROM shop_customer WHERE country <> 'brazil'")
    assert answer["rows"] == [[2]]
    assert "Brazil" in answer["notes"][0]
