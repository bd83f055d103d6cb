"""The field that a filter finds behind a column of written SQL."""

import pytest

from copilot.blocks.reach import SqlTarget
from mcp_tools import Caller

BOTH = "FROM shop_invoice i JOIN shop_customer c ON c.id = i.customer_id"


@pytest.fixture(autouse=True)
def _turns_and_tools_run_on_other_threads(db):
    """These run on the test's own thread."""


def test_a_columns_lineage_is_certain_or_absent(ana):
    cases = {
        f"SELECT name AS x {BOTH}": "customer.name",
        f"SELECT id AS x {BOTH}": None,
        f"SELECT (c.id) AS x {BOTH}": "customer.id",
        "SELECT status AS x, number AS x FROM shop_invoice": None,
        "SELECT upper(status) AS x FROM shop_invoice": None,
        "SELECT MAX(due_on) AS x FROM shop_invoice": None,
        "SELECT date(due_on, '+1 month') AS x FROM shop_invoice": None,
        "SELECT to_char(total, '999') AS x FROM shop_invoice": None,
        "SELECT date_trunc('month', due_on)::date AS x FROM shop_invoice": "invoice.due_on period",
        "WITH a AS (SELECT number AS x FROM shop_invoice) SELECT * FROM a": "invoice.number",
        "WITH a(y, x) AS (SELECT number AS x, id FROM shop_invoice) SELECT x FROM a": "invoice.id",
        "SELECT x FROM (SELECT number AS x, id AS y FROM shop_invoice) AS a(y, x)": "invoice.id",
        "SELECT number AS x FROM shop_invoice UNION SELECT name FROM shop_customer": None,
        "SELECT date(MAX(created_at)) AS x FROM shop_invoice": None,
        "SELECT MAX(date(created_at)) AS x FROM shop_invoice": None,
        "SELECT EXTRACT(year FROM due_on) AS x FROM shop_invoice": "invoice.due_on period",
        "SELECT * FROM (SELECT number AS x FROM shop_invoice) i, shop_tag": "invoice.number",
        "SELECT (SELECT number FROM shop_invoice LIMIT 1) AS x FROM shop_tag": None,
    }
    for sql, expected in cases.items():
        target = SqlTarget(Caller(ana).access, sql)
        found, is_period = target.column("x", "date_range"), not target.column("x", "select")
        name = found and found.name.removeprefix("shop.")

        assert (name and name + " period" * is_period) == expected, sql
