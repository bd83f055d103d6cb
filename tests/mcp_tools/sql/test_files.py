"""The tables of attached files in SQL."""

import re
from zoneinfo import ZoneInfo

import pytest
from django.db import connection

from mcp_tools.files import FileColumn, FileTable
from mcp_tools.sql.query import compile_sql
from mcp_tools.testing import call_tool, caller_for, decide
from tests.mcp_tools.sql.asking import column, refusal, result, rows
from tests.shop.models import Customer, Invoice, Product

pytestmark = pytest.mark.usefixtures("shop")
F = "file_list_0a1b2c"


def with_file(user, zone="UTC", **columns):
    """Each column is its type, and then its cells."""
    described = [
        FileColumn(name, kind, 2 * (kind == "decimal"), 0, max(len(c or "") for c in cells))
        for name, (kind, *cells) in columns.items()
    ]
    cells = [cells for _kind, *cells in columns.values()]
    table = FileTable(F, described, len(cells[0]), lambda: cells)
    return caller_for(user, get_files=lambda: {F: table}, time_zone=ZoneInfo(zone))


@pytest.fixture
def prices(ana):
    names = ("text", "Bolt", "gear", "Nut", None)
    return with_file(ana, name=names, price=("decimal", "3.00", "11.50", "0.10", None))


def test_each_type_comes_back_as_itself(ana):
    caller = with_file(
        ana,
        "America/Sao_Paulo",
        code=("text", "007", None),
        n=("integer", "-5", None),
        price=("decimal", "2.5", None),
        ok=("boolean", "1", None),
        day=("date", "2026-02-01", None),
        at=("datetime", "2026-02-01 23:30:00", None),
    )
    found = result(caller, f"SELECT * FROM {F}")
    assert found["columns"] == ["code", "n", "price", "ok", "day", "at"]
    assert found["types"] == ["text", "integer", "decimal", "boolean", "date", "datetime"]
    assert found["rows"] == [
        ["007", -5, "2.50", True, "2026-02-01", "2026-02-01T23:30:00-03:00"],
        [None] * 6,
    ]
    assert rows(caller, f"SELECT count(*), sum(price) / 2 FROM {F} WHERE day < at AND ok") == [
        [1, "1.25"]
    ]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (f"SELECT f.name FROM {F} f LEFT JOIN shop_product p ON p.name = f.name "
         "WHERE p.id IS NULL AND f.price > 0 ORDER BY f.price", ["Nut", "gear"]),
        (f"SELECT name FROM {F} f WHERE price > 1 AND NOT EXISTS "
         "(SELECT 1 FROM shop_product p WHERE p.name = f.name)", ["gear"]),
        (f"SELECT f.price - p.price FROM shop_product p JOIN {F} f "
         "ON lower(trim(f.name)) = lower(p.name) ORDER BY 1", ["0.50", "1.50"]),
        (f"SELECT (SELECT f.price FROM {F} f WHERE f.name = p.name) FROM shop_product p "
         "ORDER BY p.name", ["3.00", None]),
        (f"SELECT name FROM shop_product JOIN {F.upper()} USING (name)", ["Bolt"]),
        (f"SELECT name FROM shop_product WHERE name IN (SELECT name FROM {F})", ["Bolt"]),
        (f"SELECT count(*) FROM {F} a JOIN {F} b ON a.price < b.price AND a.name = 'Nut'", [2]),
        (f"SELECT count(*) FROM {F}", [4]),
        (f"WITH {F} AS (SELECT 1 AS n) SELECT n FROM {F}", [1]),
    ],
)  # fmt: skip
def test_a_file_joins_the_sites_tables(prices, sql, expected):
    assert column(prices, sql) == expected


def test_a_join_finds_only_the_users_rows_and_no_error_tells_of_others(ana):
    caller = with_file(ana, number=("text", "A-1", "C-1"), n=("text", "4", "boom"))
    joined = f"FROM {F} f JOIN shop_invoice i ON i.number = f.number"
    assert column(caller, f"SELECT i.number {joined}") == ["A-1"]
    assert column(
        caller, f"SELECT i.number {joined} WHERE i.total > (f.n || substr(i.number, 3))::int"
    ) == ["A-1"]


def test_a_masked_column_cannot_be_guessed_from_a_file(ana):
    caller = with_file(ana, email=("text", "ana@acme.com"))
    sql = f"SELECT 1 FROM {F} f JOIN shop_customer c ON c.email = f.email"
    assert "masked" in refusal(caller, sql)["message"]


def test_a_file_with_very_long_rows_is_read_behind_a_fence(ana):
    caller = with_file(ana, a=("text", "x" * 30_000))
    context, _ = compile_sql(
        caller.access.tables, f"SELECT a FROM {F}", {}, files=caller.get_files()
    )
    assert context.needs_fence == (connection.vendor == "sqlite")


def test_cells_are_only_ever_values(ana):
    cells = ["'); DROP TABLE shop_product; --", '%s %(a)s ? "', "\\", "{a,b}", "NULL", "日本"]
    caller, before = with_file(ana, a=("text", *cells)), connection.introspection.table_names()
    assert column(caller, f"SELECT a FROM {F}") == cells
    lookup = f"SELECT (SELECT b.a FROM {F} b WHERE b.a = f.a) FROM {F} f"
    assert column(caller, lookup) == cells
    assert connection.introspection.table_names() == before
    if connection.vendor == "sqlite":
        assert not connection.cursor().execute("SELECT * FROM sqlite_temp_master").fetchall()


def test_a_sum_is_refused_exactly_when_the_file_repeats_its_rows(ana):
    sql = f"SELECT sum(p.price) FROM shop_product p JOIN {F} f ON f.name = p.name"
    assert column(with_file(ana, name=("text", "Bolt", "Gear", "Nut", "Nut")), sql) == ["12.50"]
    refused = refusal(with_file(ana, name=("text", "Bolt", "Bolt")), sql)
    assert refused["error"] == "repeated_rows"


def test_a_sum_is_refused_exactly_when_a_join_repeats_the_files_rows(ana):
    sql = (
        f"SELECT sum(f.paid) FROM {F} f JOIN shop_invoice i ON i.number = f.number "
        "JOIN shop_invoiceline l ON l.invoice_id = i.id"
    )
    twins = with_file(ana, number=("text", "A-2", "A-2"), paid=("integer", "5", "5"))
    assert column(twins, sql) == [10]
    of_two_lines = with_file(ana, number=("text", "A-1"), paid=("integer", "5"))
    assert refusal(of_two_lines, sql)["error"] == "repeated_rows"


@pytest.mark.parametrize(
    "test",
    [
        f"name IN (SELECT sku FROM {F})",
        f"EXISTS (SELECT 1 FROM {F} f WHERE f.sku = p.name)",
        f"EXISTS (SELECT 1 FROM (SELECT sku FROM {F}) f WHERE p.name = f.sku)",
    ],
)
def test_codes_of_digits_meet_a_text_column_as_text(ana, test):
    Product.objects.bulk_create(Product(name=name, price=1) for name in ("1001", "01001"))
    caller = with_file(ana, sku=("integer", "1001", "1002"))
    assert column(caller, f"SELECT name FROM shop_product p WHERE {test}") == ["1001"]


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT sum(n) FROM {F}",
        f"SELECT n * 2 FROM (SELECT * FROM {F}) f",
        f"SELECT 1 FROM {F} WHERE n > 9",
        f"SELECT 1 FROM shop_invoice WHERE id IN (SELECT n FROM {F})",
        f"SELECT CAST(n AS numeric) FROM {F}",
    ],
)
def test_text_among_numbers_never_counts_as_zero(ana, sql):
    caller = with_file(ana, n=("text", "10", "n/a"))
    assert refusal(caller, sql)["error"] != "tool_failed"
    assert column(caller, f"SELECT sum(CAST(n AS integer)) FROM {F} WHERE n <> 'n/a'") == [10]


@pytest.mark.parametrize(
    "test",
    [
        "due_on < day",
        "day > '2026-01-01'",
        "day BETWEEN due_on AND current_date",
        f"due_on IN (SELECT day FROM {F})",
        "date(day) = due_on",
        "day::date = due_on",
        "extract(year FROM day) = 2026",
        "date_trunc('month', day) = due_on",
    ],
)
def test_a_number_never_counts_as_a_date(ana, test):
    caller = with_file(ana, day=("integer", "46053"))
    refused = refusal(caller, f"SELECT 1 FROM shop_invoice, {F} WHERE {test}")
    assert re.search("holds numbers, not dates|there must be a number", refused["message"])


def test_a_number_of_days_is_added_to_a_date(ana):
    caller = with_file(ana, days=("integer", "46053"))
    assert column(caller, f"SELECT DATE '1899-12-30' + days FROM {F}") == ["2026-01-31"]


def test_fifty_thousand_rows_join_a_scoped_column_that_has_no_index(ana, bruno):
    Customer.objects.bulk_create(
        Customer(name=f"N{n}", owner=bruno if n % 100 else ana) for n in range(0, 50_000, 25)
    )
    names = [f"N{n}" for n in range(50_000)]
    caller = with_file(ana, name=("text", *names), paid=("integer", *"2" * 50_000))
    missing = "NOT EXISTS (SELECT 1 FROM shop_customer c WHERE c.name = f.name)"
    assert column(caller, f"SELECT count(*) FROM {F} f WHERE {missing}") == [49_500]
    joined = f"SELECT sum(f.paid), count(c.id) FROM {F} f LEFT JOIN shop_customer c USING (name)"
    assert rows(caller, joined) == [[100_000, 500]]


def test_without_the_file_its_name_is_refused_with_the_cause(ana):
    assert "no attached file" in refusal(ana, f"SELECT * FROM {F}")["message"]


def test_the_schema_names_the_files_and_describes_them(prices):
    assert call_tool(prices, "db_schema").result["attached_files"] == [F]
    [described] = call_tool(prices, "db_schema", {"tables": [F]}).result["attached_files"]
    assert described["columns"][1] == {"name": "price", "type": "decimal"}


def test_a_file_feeds_write_rows_and_is_not_needed_to_approve(ana, shop):
    caller = with_file(ana, number=("text", "A-2", "C-1"), total=("decimal", "60.25", "1.00"))
    sql = f"SELECT i.id, f.total FROM shop_invoice i JOIN {F} f USING (number)"
    outcome = call_tool(
        caller, "write_rows", {"model": "shop.invoice", "action": "update", "sql": sql}
    )
    assert decide(ana, outcome.card).ok
    totals = Invoice.objects.filter(number__in=["A-2", "C-1"]).order_by("number")
    assert [str(invoice.total) for invoice in totals] == ["60.25", "900.00"]
