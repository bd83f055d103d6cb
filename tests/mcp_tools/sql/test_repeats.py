"""A sum, an average or a count over rows that a join repeats. Invoice A-1 has two lines."""

import pytest
from django.db.models import Sum

from mcp_tools.sql.query import compile_sql
from mcp_tools.testing import call_tool, caller_for
from tests.mcp_tools.sql.asking import column, refusal
from tests.shop.models import Invoice, InvoiceLine, Note

pytestmark = pytest.mark.usefixtures("shop")
LINES = "shop_invoice i JOIN shop_invoiceline l ON l.invoice_id = i.id"
SALES = "shop_invoiceline l JOIN shop_product p ON p.id = l.product_id"
CUSTOMERS = "shop_customer c JOIN shop_invoice i ON i.customer_id = c.id"
QUANTITY = "(SELECT sum(quantity) AS n FROM shop_invoiceline WHERE invoice_id = i.id)"

REPEATED = [
    f"SELECT sum(i.total) FROM {LINES}",
    f"SELECT avg(total) FROM {LINES}",
    f"SELECT count(i.id) FROM {LINES} GROUP BY i.status",
    f"SELECT sum(i.total - l.quantity) FROM {LINES}",
    f"SELECT sum(CASE WHEN l.quantity > 0 THEN i.total END) FROM {LINES}",
    f"SELECT sum(i.total) OVER () FROM {LINES}",
    f"SELECT i.status FROM {LINES} GROUP BY 1 HAVING sum(i.total) > 150",
    f"SELECT sum(p.price) FROM {SALES}",
    f"SELECT median(i.total) FROM {LINES}",
    "SELECT sum(total) FROM shop_invoice i, shop_invoiceline l WHERE l.invoice_id = i.id",
    "SELECT sum(total) FROM shop_invoice i LEFT JOIN shop_invoiceline l ON l.invoice_id = i.id",
    "SELECT sum(total) FROM shop_invoiceline l RIGHT JOIN shop_invoice i ON l.invoice_id = i.id",
    f"WITH j AS (SELECT i.total, l.quantity FROM {LINES}) SELECT sum(total) FROM j",
    f"SELECT sum(t) FROM (SELECT * FROM (SELECT total * 2 AS t FROM {LINES}) a) b",
    f"SELECT sum(total) FROM (SELECT total FROM {LINES} UNION ALL SELECT 1) u",
    f"SELECT sum(total) FROM (SELECT i.id, i.total FROM {LINES} GROUP BY i.id, l.product_id) g",
    f"SELECT (SELECT sum(i.total) FROM {LINES} WHERE i.customer_id = c.id) FROM shop_customer c",
    "SELECT sum(s.owed) FROM shop_invoice i JOIN (SELECT customer_id, sum(total) AS owed "
    "FROM shop_invoice GROUP BY 1) s USING (customer_id)",
    f"SELECT count(*) FROM {CUSTOMERS} JOIN shop_note n ON n.customer_id = c.id",
    f"SELECT sum({QUANTITY}) FROM {LINES}",
    f"SELECT sum(i.total) OVER () FROM {LINES} GROUP BY i.id, l.product_id",
    f"SELECT sum(max(i.total)) OVER () FROM {LINES} GROUP BY i.id, l.product_id",
    f"SELECT sum(t) FROM (SELECT max(i.total) AS t FROM {LINES} GROUP BY i.id, l.product_id) g",
    f"SELECT avg(n) FROM (SELECT {QUANTITY} AS n FROM {LINES}) j",
]
# The keys show that nothing can repeat.
BY_THE_KEYS = {
    f"SELECT sum(l.quantity) FROM {LINES}": [26],
    f"SELECT sum(l.quantity * p.price) FROM {SALES}": ["102.50"],
    f"SELECT count(*) FROM {LINES}": [3],
    f"SELECT sum(abs(i.total - l.quantity)) > 0 FROM {LINES}": [True],
    f"SELECT sum(t) FROM (SELECT max(i.total) AS t FROM {LINES} GROUP BY i.id) g": ["150.50"],
    f"SELECT sum({QUANTITY}) FROM {CUSTOMERS}": [26],
    f"SELECT count(DISTINCT i.id) FROM {LINES}": [2],
    f"SELECT max(i.total) FROM {LINES}": ["100.00"],
    f"SELECT sum(i.total) FROM {CUSTOMERS}": ["160.50"],
    f"SELECT sum(CASE WHEN c.country = 'Brazil' THEN 1 ELSE 0 END) FROM {CUSTOMERS}": [2],
    "SELECT count(i.id) FROM shop_customer c LEFT JOIN shop_invoice i ON i.customer_id = c.id": [3],
    "SELECT sum(i.total) FROM shop_invoice i JOIN (SELECT invoice_id, sum(quantity) AS n "
    "FROM shop_invoiceline GROUP BY 1) l ON l.invoice_id = i.id": ["150.50"],
    "SELECT sum(i.total) FROM shop_invoice i, (SELECT avg(total) AS mean FROM shop_invoice) a "
    "WHERE i.total > a.mean": ["100.00"],
    f"WITH j AS (SELECT price, quantity FROM {SALES}) SELECT sum(price * quantity) FROM j": [
        "102.50"
    ],
    "SELECT sum(i.total) FROM shop_invoice i JOIN shop_customer_tags t "
    "ON t.customer_id = i.customer_id GROUP BY t.tag_id": ["150.50"],
    "SELECT count(i.id) FROM generate_series(1, 2) m LEFT JOIN shop_invoice i "
    "ON extract(month FROM i.due_on) = m": [2],
}
# Only the rows show it.
BY_THE_ROWS = {
    f"SELECT DISTINCT sum(max(i.total)) OVER () FROM {LINES} GROUP BY i.id": ["150.50"],
    f"SELECT sum(i.total) FROM {LINES} WHERE l.quantity <> 5": ["150.50"],
    f"SELECT sum(i.total) FILTER (WHERE l.quantity <> 5) FROM {LINES}": ["150.50"],
    f"SELECT sum(CASE WHEN l.quantity <> 5 THEN i.total ELSE 0 END) FROM {LINES}": ["150.50"],
    f"SELECT sum(i.total) FROM {LINES} GROUP BY l.product_id ORDER BY 1": ["100.00", "150.50"],
    f"SELECT sum(total) FROM (SELECT total, row_number() OVER (PARTITION BY i.id) AS n "
    f"FROM {LINES}) j WHERE n = 1": ["150.50"],
    f"SELECT count(id) FROM (SELECT DISTINCT c.id, i.status FROM {CUSTOMERS}) d GROUP BY status": [
        1,
        1,
        1,
    ],
}


@pytest.mark.parametrize("sql", REPEATED)
def test_a_figure_over_repeated_rows_is_refused(ana, shop, sql):
    Note.objects.bulk_create(Note(author=ana, customer=shop.acme, text=text) for text in "ab")
    assert refusal(ana, sql)["error"] == "repeated_rows"


def test_the_message_names_the_join_and_both_ways_on(ana):
    message = refusal(ana, REPEATED[0])["message"]
    assert "the join to shop_invoiceline (l) repeats rows of shop_invoice (i)" in message
    assert "sub-query" in message and "allow_repeats" in message


def test_a_repetition_that_is_meant_can_be_asked_for(ana):
    sold = InvoiceLine.objects.filter(invoice__customer__owner=ana)
    answer = call_tool(ana, "query_db", {"sql": REPEATED[7], "allow_repeats": True}).result
    assert answer["rows"] == [[f"{sold.aggregate(sum=Sum('product__price'))['sum']:.2f}"]]


def test_no_alarm_is_raised_where_nothing_repeats(ana):
    expected = BY_THE_KEYS | BY_THE_ROWS
    assert {sql: column(ana, sql) for sql in expected} == expected


def test_where_the_keys_suffice_the_rows_are_not_counted(ana):
    tables = caller_for(ana).access.tables
    assert [sql for sql in BY_THE_KEYS if compile_sql(tables, sql, {})[0].alarms] == []
    assert [sql for sql in BY_THE_ROWS if not compile_sql(tables, sql, {})[0].alarms] == []


@pytest.mark.skipif("config.getoption('database') != 'postgresql'", reason="its SQL")
def test_a_lateral_source_has_its_own_rows_for_each_row_that_it_reads(ana):
    assert column(ana, f"SELECT sum(q.n) FROM {CUSTOMERS}, LATERAL {QUANTITY} q") == [26]
    assert column(ana, f"SELECT sum(n) FROM {CUSTOMERS}, unnest(ARRAY[i.total, 1]) n") == ["163.5"]
    repeated = f"SELECT sum(q.n) FROM {LINES}, LATERAL {QUANTITY} q"
    assert refusal(ana, repeated)["error"] == "repeated_rows"


def test_another_users_repeated_rows_raise_no_alarm(ana, shop):
    Invoice.objects.filter(number="A-1").delete()
    InvoiceLine.objects.create(invoice=shop.brunos, product=shop.bolt, quantity=1)
    assert column(ana, REPEATED[0]) == ["50.50"]
