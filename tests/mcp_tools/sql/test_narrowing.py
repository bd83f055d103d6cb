"""Which tables of a query a dashboard's filter may narrow."""

import pytest

from mcp_tools import Caller
from mcp_tools.sql.narrowing import ParsedQuery

ON = "ON c.id = i.customer_id"
BOTH = f"FROM shop_invoice i JOIN shop_customer c {ON}"
SUMS = "SELECT customer_id, SUM(total) AS total FROM shop_invoice GROUP BY 1"


@pytest.fixture
def statement(ana):
    return lambda sql: ParsedQuery(sql, Caller(ana).access.tables)


def test_only_a_table_whose_narrowing_equals_a_where_can_be_narrowed(statement):
    cases = {
        f"SELECT 1 {BOTH}": "invoice customer",
        "SELECT 1 FROM public.SHOP_INVOICE i, shop_customer c": "invoice customer",
        f"SELECT 1 FROM shop_customer c LEFT JOIN shop_invoice i {ON}": "customer",
        f"SELECT 1 FROM shop_customer c RIGHT JOIN shop_invoice i {ON}": "invoice",
        f"SELECT 1 FROM shop_customer c FULL JOIN shop_invoice i {ON}": "",
        f"SELECT 1 {BOTH} JOIN shop_customer r ON r.id = c.referrer_id": "invoice",
        "SELECT total / (SELECT SUM(total) FROM shop_invoice) FROM shop_invoice": "",
        "SELECT 1 FROM shop_customer WHERE NOT EXISTS (SELECT 1 FROM shop_invoice)": "customer",
        "SELECT 1 FROM shop_customer WHERE id NOT IN (SELECT 1 FROM shop_invoice)": "customer",
        "SELECT id FROM shop_customer EXCEPT SELECT customer_id FROM shop_invoice": "",
        "SELECT id FROM shop_customer UNION ALL SELECT id FROM shop_invoice": "",
        f"SELECT MAX(total) FROM ({SUMS}) AS i": "invoice",
        f"WITH i AS ({SUMS}) SELECT 1 FROM i JOIN shop_customer c {ON}": "invoice customer",
        f"WITH i AS ({SUMS}) SELECT 1 FROM shop_customer c LEFT JOIN i {ON}": "customer",
        f"WITH i AS ({SUMS}) SELECT total / (SELECT MAX(total) FROM i) FROM i": "",
        f"WITH unused AS ({SUMS}) SELECT 1 FROM shop_customer": "customer",
        "WITH shop_invoice AS (SELECT 1 AS total) SELECT total FROM shop_invoice": "",
        f"SELECT * FROM ({SUMS}) i, (SELECT COUNT(*) FROM shop_customer) c": "",
    }
    for sql, expected in cases.items():
        names = [table.model._meta.model_name for table in statement(sql).narrowable()]

        assert " ".join(names) == expected, sql
