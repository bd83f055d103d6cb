import pytest
from django.db.models import IntegerField
from django.db.models.functions import Cast

import mcp_tools
from mcp_tools.testing import call_tool, temporary_registry
from tests.mcp_tools.sql.asking import column, refusal
from tests.shop.models import Customer

pytestmark = pytest.mark.usefixtures("shop")

REFUSED = {
    "sql_not_allowed": [
        "DELETE FROM shop_note",
        "PRAGMA table_info(shop_note)",
        "EXPLAIN SELECT * FROM shop_note",
        "SELECT 1; SELECT 2",
        "WITH d AS (DELETE FROM shop_note RETURNING id) SELECT * FROM d",
        "WITH d AS (SELECT 1) UPDATE shop_note SET text = ''",
        "SELECT * INTO copy FROM shop_note",
        "SELECT * FROM shop_note FOR UPDATE",
        "SELECT * FROM shop_note TABLESAMPLE SYSTEM (50)",
        "SELECT * FROM pragma_table_info('shop_note')",
        "SELECT count(c.*) FROM shop_customer c",
        "SELECT 'shop_payroll'::regclass",
        "SELECT NULL::shop_payroll",
        "SELECT pg_catalog.lower('A')",
        "SELECT current_user",
        "SELECT ?",
        "SELECT INTERVAL '1.5' DAY",
        "SELECT INTERVAL '1 day 2' HOUR",
        "SELECT INTERVAL '1' \"day\"",
        "SELECT $1",
        "SELECT 1 OPERATOR(pg_catalog.+) 1",
    ],
    "unknown_function": [
        "SELECT row_to_json(c) FROM shop_customer c",
        "SELECT query_to_xml('SELECT * FROM shop_payroll', true, true, '')",
        "SELECT pg_read_file('PG_VERSION')",
        "SELECT load_extension('x')",
        "SELECT set_config('search_path', 'x', false)",
        "SELECT version()",
        "SELECT pg_sleep(1)",
        "SELECT zeroblob(1000000000)",
        "SELECT repeat('x', 1000000000)",
    ],
    "unknown_table": [
        "SELECT * FROM sqlite_master",
        "SELECT * FROM pg_catalog.pg_stats",
        "SELECT * FROM information_schema.tables",
        "SELECT * FROM other_tenant.shop_customer",
        "SELECT * FROM auth_user",
        "SELECT x.name FROM shop_customer",
    ],
    "unknown_column": [
        "SELECT c FROM shop_customer c",
        "SELECT c.row_to_json FROM shop_customer c",
        "SELECT rowid FROM shop_customer",
        "SELECT ctid FROM shop_customer",
        "SELECT country FROM shop_customer GROUP BY 1 HAVING max(risk_note) > ''",
        "SELECT 1 FROM shop_customer a JOIN shop_customer b USING (risk_note)",
        'SELECT "nmae" FROM shop_customer',
        "SELECT id FROM shop_customer WHERE \"nmae\" = 'Acme'",
        'SELECT id FROM shop_customer WHERE "nmae" = "Acme"',
        'SELECT id FROM shop_customer WHERE id = "referer_id"',
        'SELECT id FROM shop_customer ORDER BY "nmae"',
    ],
    "invalid_sql": [
        "",
        "SELECT",
        "SELECT 'open",
        "SELECT * FROM shop_note WHERE",
        "SELECT 1 ORDER BY 2",
        "SELECT round()",
        "SELECT 1 UNION SELECT 1, 2",
    ],
    "invalid_value": [
        "SELECT id FROM shop_invoice WHERE due_on > '03/04/2026'",
        "SELECT id FROM shop_invoice WHERE total > '1,000'",
        "SELECT 1e999999",
    ],
    "missing_parameter": ["SELECT :absent"],
    "query_failed": ["SELECT id FROM shop_invoice WHERE sum(total) > 1"],
}


@pytest.mark.parametrize("code", REFUSED)
def test_refusals_have_stable_codes(ana, code):
    found = {sql: refusal(ana, sql)["error"] for sql in REFUSED[code]}
    assert found == dict.fromkeys(REFUSED[code], code)


def test_an_unknown_column_is_found_in_another_table(ana):
    message = refusal(ana, "SELECT country FROM shop_invoiceline l")["message"]
    assert (
        "There is shop_customer.country: JOIN shop_invoice ON shop_invoice.id = l.invoice_id "
        "JOIN shop_customer ON shop_customer.id = shop_invoice.customer_id."
    ) in message
    assert "shop_invoiceline (l) has: id, invoice_id, product_id, quantity." in message
    assert (
        "shop_customer.name: JOIN"
        in refusal(ana, "SELECT customer_name FROM shop_invoice")["message"]
    )


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("SELECT i.name FROM shop_invoice i, shop_customer c", "Write c.name."),
        ("SELECT totl FROM shop_invoice", "Did you mean “total”?"),
        ("SELECT id FROM shop_invoice i, shop_customer c", "Write i.id or c.id."),
        ("SELECT * FROM invoices", "Did you mean “shop_invoice”? The tables are: shop_customer, "),
        ("SELECT shop_note.id FROM shop_note n", "That table goes by “n” here."),
        ("SELECT id FROM shop_note QUALIFY rank() OVER () = 1", "in a sub-query"),
        ("SELECT 1 AS n UNION SELECT 2 ORDER BY n = 1", "select from this as a sub-query"),
        ("SELECT lenght('a')", "Did you mean “length”?"),
        ("SELECT id FROM shop_note ORDER id", "ORDER id"),
    ],
)
def test_an_error_says_how_to_repair_the_query(ana, sql, advice):
    assert advice in refusal(ana, sql)["message"]


@pytest.mark.skipif("config.getoption('database') != 'sqlite'", reason="PostgreSQL runs these")
@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("SELECT json_agg(id) FROM shop_note", "Use string_agg"),
        ("SELECT 1 FROM shop_note GROUP BY ROLLUP (id)", "with UNION ALL"),
        ("SELECT to_char(total, '999D99') FROM shop_invoice", "Select the number itself"),
        ("SELECT extract(day FROM age(due_on)) FROM shop_invoice", "Subtract one date"),
        ("SELECT 1 FROM shop_product, json_each(details)", "Use -> and ->>"),
        ("SELECT * FROM generate_series(1, 9, 0)", "is a constant, such as 1"),
        ("SELECT 1 FROM shop_invoice WHERE strftime('%m', due_on) = 2", "= '03', or CAST"),
        ("SELECT 1 FROM shop_invoice GROUP BY status HAVING count(*) > '1'", "text with a number"),
        ("SELECT CAST('2026-03-05' AS date)", "Write value::date"),
        ("SELECT '2026-03-05' - 30", "there must be a number"),
        ("SELECT total * '1,5' FROM shop_invoice", "there must be a number"),
        ("SELECT total * 100 || '%' FROM shop_invoice", "Put “total * 100” in brackets"),
        ("SELECT 1 WHERE 2 IN ((SELECT id FROM shop_note))", "a second pair of brackets"),
        ("SELECT max(details) FROM shop_product", "a value from ->>"),
    ],
)
def test_what_sqlite_lacks_or_would_misread_is_refused_with_advice(ana, sql, advice):
    assert advice in refusal(ana, sql)["message"]


@pytest.mark.parametrize(
    ("sql", "hidden", "absent"),
    [
        ("SELECT {} FROM shop_customer", "risk_note", "risk_nota"),
        ("SELECT {} FROM shop_invoice", "salary", "salara"),
        ("SELECT * FROM {}", "shop_payroll", "shop_payrolk"),
    ],
)
def test_a_hidden_name_is_refused_like_an_absent_one(ana, sql, hidden, absent):
    first, second = (str(refusal(ana, sql.format(name))) for name in (hidden, absent))
    assert first.replace(hidden, absent) == second


def test_a_failing_annotation_does_not_quote_a_hidden_column(ana):
    with temporary_registry(replacing=[Customer]):

        @mcp_tools.register(Customer)
        class Tools(mcp_tools.ModelTools):
            fields = ["id", "name"]
            annotations = {"risk": Cast("risk_note", IntegerField())}

        sql = "SELECT risk FROM shop_customer WHERE name = 'Acme'"
        assert "late payer" not in str(call_tool(ana, "query_db", {"sql": sql}).result)


def test_a_failure_tells_nothing_of_the_scope(ana):
    for sql in (
        "SELECT abs(-9223372036854775807 - id / id) FROM shop_invoice",
        "SELECT id FROM shop_invoice WHERE count(*) > 1",
    ):
        message = refusal(ana, sql)["message"]
        assert not any(word in message for word in ("owner", "tenant", "SELECT", "mcp_", "LINE"))
    assert column(ana, "SELECT count(*) FROM shop_invoice") == [3]
