"""The SQL of a version 1 spec keeps its result. The expected values are release 0.1's."""

from decimal import Decimal

import pytest
from django.db import connection

from mcp_tools.sql.upgrade import upgrade_sql
from tests.mcp_tools.sql import test_language
from tests.mcp_tools.sql.asking import column, refusal, result
from tests.shop.models import Invoice, Product

pytestmark = pytest.mark.usefixtures("shop")
NUMBERS = "SELECT number FROM shop_invoice"
A2 = "FROM shop_invoice WHERE number = 'A-2'"
MONTHS = ["2026-01-01", "2026-02-01"]

AS_BEFORE = {
    "SELECT name FROM shop_customer WHERE name LIKE '%son%'": ["Birch & Son"],
    "SELECT 'É' LIKE 'é' AND 'a_' LIKE 'A\\_' AND 'ab' NOT LIKE 'A\\_'": [True],
    f"{NUMBERS} ORDER BY due_on LIMIT 1": ["A-1"],
    f"{NUMBERS} ORDER BY due_on DESC": ["B-1", "A-2", "A-1"],
    f"{NUMBERS} ORDER BY due_on NULLS LAST LIMIT 1": ["A-2"],
    "SELECT rank() OVER (ORDER BY due_on) FROM shop_invoice ORDER BY number": [1, 2, 3],
    "SELECT string_agg(number, ',' ORDER BY due_on) FROM shop_invoice": ["A-1,A-2,B-1"],
    f"SELECT CAST(total AS integer) + total::int + CAST(total > 1 AS int) {A2}": [101],
    "SELECT 0.1 + 0.2": ["0.3"],
    "SELECT 10.00 / 4": ["2.50"],
    "SELECT round(2.675, 2)": ["2.68"],
    "SELECT CAST(7 AS numeric) / 2": ["3.5"],
    "SELECT DATE '2026-01-31' + INTERVAL '1 month'": ["2026-02-28"],
    "SELECT date('2026-01-31', '+1 month')": ["2026-02-28"],
    "SELECT CAST('2026-03-05' AS date)": ["2026-03-05"],
    f"SELECT due_on + INTERVAL '1 month' - due_on {A2}": [28],
    f"WITH m AS (SELECT date_trunc('month', due_on) AS start {A2}) "
    "SELECT start + INTERVAL '1 month' FROM m": ["2026-03-01"],
    f"{NUMBERS} WHERE strftime('%m', due_on) = 2": ["A-2"],
    f"SELECT 'Q' || (strftime('%m', due_on) + 2) / 3 {A2}": ["Q1"],
    f"SELECT strftime('%b %y', due_on) {A2}": ["Feb 26"],
    "SELECT name FROM shop_product WHERE details ->> '$.stock' = '9'": ["Bolt"],
    "SELECT name FROM shop_product WHERE details ->> '$.stock' IN ('8', '9')": ["Bolt"],
    f"SELECT CASE strftime('%m', due_on) WHEN 2 THEN 'February' END {A2}": ["February"],
    "SELECT count(*) FROM shop_invoice HAVING count(*) > '2'": [3],
    f"SELECT INTERVAL '1 day' + date_trunc('month', due_on) + '1 month' {A2}": ["2026-03-02"],
    f"SELECT date_trunc('month', (SELECT CASE WHEN total > 0 THEN due_on END {A2}))": [
        "2026-02-01"
    ],
    "SELECT m FROM generate_series('2026-01-01', '2026-02-01', '1 month') m": MONTHS,
    "WITH RECURSIVE t(m) AS (SELECT DATE '2026-01-01' UNION ALL "
    "SELECT m + INTERVAL '1 month' FROM t WHERE m < '2026-02-01') SELECT m FROM t": MONTHS,
    "SELECT 1 UNION SELECT 2 EXCEPT SELECT 1": [2],
}


def upgraded(sql):
    return upgrade_sql(sql, connection.vendor)


def test_a_result_that_relied_on_the_one_meaning_is_kept(ana):
    Invoice.objects.filter(number="A-1").update(due_on=None)
    Product.objects.filter(name="Bolt").update(details={"stock": 9})
    assert {sql: column(ana, upgraded(sql)) for sql in AS_BEFORE} == AS_BEFORE


def test_no_other_result_changes(ana):
    queries = [
        *test_language.QUERIES,
        *(f"SELECT {value} {A2}" for value, *_ in test_language.VALUES if "::" not in value),
        *(f"SELECT {value} FROM shop_invoice" for value, *_ in test_language.AGGREGATES),
    ]
    # Written anew, each of them goes through the rewriting even if it needs none.
    wrapped = [f"SELECT *, 'a' LIKE 'A' FROM ({sql.rstrip(';')}) q" for sql in queries]
    changed = [
        sql
        for sql, whole in zip(queries, wrapped, strict=True)
        if [row[0] for row in result(ana, upgraded(whole))["rows"]] != column(ana, sql)
    ]
    assert changed == []


def test_columns_keep_the_names_that_a_blocks_map_knows_them_by(ana):
    sql = """SELECT count(*), sum(CASE WHEN number LIKE 'a%' THEN total END),
             CAST(max(total) AS int), rank() OVER (ORDER BY max(due_on)) FROM shop_invoice"""
    answer = result(ana, upgraded(sql))
    assert answer["columns"] == [
        "COUNT(*)",
        "SUM(CASE WHEN number LIKE 'a%' THEN total END)",
        "CAST(MAX(total) AS INT)",
        "RANK() OVER (ORDER BY MAX(due_on))",
    ]
    assert Decimal(answer["rows"][0][1]) == Decimal("150.50")


def test_parameters_stay_parameters(ana):
    sql = (
        f"{NUMBERS} WHERE number LIKE :text AND status IN :all AND (:day IS NULL OR due_on > :day)"
    )
    assert column(ana, upgraded(sql), text="%a-1%", all=["paid"], day=None) == ["A-1"]


def test_a_query_that_was_refused_does_not_stop_a_migration(ana):
    assert "error" in refusal(ana, upgraded("SELECT 'shop_invoice'::regclass"))


@pytest.mark.parametrize("sql", ["select  total\nfrom shop_invoice -- all", "SELECT (", "DROP x"])
def test_what_needs_no_change_or_never_ran_stays_as_it_was_written(sql):
    assert upgraded(sql) == sql
