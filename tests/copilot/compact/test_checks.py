"""What the server makes of a draft. The expected rows are those of tests/support/cast.py."""

from datetime import UTC, date, datetime, timedelta

import pytest
from django.db.models import Count, Q, Sum
from django.utils import timezone

import mcp_tools
from copilot.blocks.binding import Binding
from copilot.compact.catalog import Catalog
from copilot.compact.drafts import UnusableDraft, parse
from copilot.compact.prompt import Prompt
from copilot.compact.queries import check_query
from mcp_tools import Caller
from mcp_tools.registry import registry
from mcp_tools.testing import call_tool
from tests.shop.models import Customer, Invoice, Product

METRICS, SQL = "query_metrics", "query_db"


@pytest.fixture
def checked(db, shop, ana, monkeypatch):
    metric = mcp_tools.Metric(Sum("total", filter=Q(status="paid")), label="takings")
    monkeypatch.setattr(type(registry.manifests[Invoice]), "metrics", {"takings": metric})

    def check(draft):
        caller = Caller(ana)
        with caller.activated():
            prompt = Prompt(Catalog(caller), "")
            return check_query(parse(draft), prompt.catalog, prompt.values)

    return check


@pytest.fixture
def rows_of(checked, ana):
    def run(draft, tool):
        source = checked(draft).source
        assert source.tool == tool
        return call_tool(ana, tool, Binding(Caller(ana), source).args).result["rows"]

    return run


@pytest.mark.parametrize(
    ("draft", "rows"),
    [
        ("SELECT COUNT(*) FROM invoice WHERE total > 50", [[2]]),
        ("SELECT COUNT(*) FROM invoice WHERE customer.name = 'acme'", [[2]]),
        ("SELECT COUNT(*) FROM invoice WHERE status = 'Awaiting payment'", [[1]]),
        ("SELECT COUNT(*) FROM invoice WHERE status = 'paid' OR status = 'sent'", [[2]]),
        ("SELECT COUNT(*) FROM invoice WHERE due_on = '2026-02'", [[1]]),
        ("SELECT COUNT(*) FROM invoice WHERE due_on <= '2026-02'", [[2]]),
        ("SELECT COUNT(*) FROM invoice WHERE strftime('%Y', due_on) = '2026'", [[3]]),
        ("SELECT COUNT(*) FROM invoice WHERE created_at = '2026-03-01'", [[1]]),
        ("SELECT COUNT(DISTINCT customer_id) FROM invoice", [[2]]),
        ("SELECT SUM(takings) FROM invoice", [["100.00"]]),
        (
            "SELECT SUM(takings) FROM invoice "
            "WHERE customer_id = (SELECT id FROM customer WHERE name = 'Acme')",
            [["100.00"]],
        ),
        ("SELECT COUNT(*) FROM invoice WHERE due_on = 'Q1 2026'", [[3]]),
        (
            "SELECT country, takings FROM invoice ORDER BY 2 DESC",
            [["Brazil", "100.00"], ["Canada", "0.00"]],
        ),
        (
            "SELECT c.name, SUM(c.total) AS t FROM customer c JOIN invoice i ON i.id = c.id "
            "GROUP BY c.id ORDER BY t LIMIT 1",
            [["Birch & Son", "10.00"]],
        ),
        (
            "SELECT p.name FROM product p JOIN customer c ON c.id = p.customer_id "
            "WHERE c.name = 'Acme' GROUP BY p.name HAVING COUNT(*) > 1",
            [["Bolt", 2]],
        ),
        (
            "SELECT c.name FROM customer c JOIN invoice i ON i.customer_id = c.id "
            "GROUP BY c.name HAVING COUNT(*) > 1",
            [["Acme", 2]],
        ),
    ],
)
def test_figures_run_as_query_metrics(rows_of, draft, rows):
    assert rows_of(draft, METRICS) == rows


@pytest.mark.parametrize(
    ("draft", "rows"),
    [
        ("SELECT total FROM invoice WHERE number = 'a 1'", [["A-1", "100.00"]]),
        ("SELECT name FROM customer WHERE name LIKE '%SON%'", [["Birch & Son"]]),
        ("SELECT name FROM customer JOIN invoice WHERE total > 20", [["Acme"]]),
        (
            "SELECT number, (SELECT name FROM customer WHERE id = invoice.customer_id) "
            "FROM invoice WHERE total > 60",
            [["A-1", "Acme"]],
        ),
        (
            "SELECT number FROM invoice WHERE id NOT IN (SELECT invoice_id FROM invoice_line)",
            [["B-1"]],
        ),
        ("SELECT name FROM product WHERE price > (SELECT AVG(price) FROM product)", [["Gear"]]),
        (
            "SELECT name FROM customer EXCEPT SELECT name FROM customer WHERE country = 'Brazil'",
            [["Birch & Son"]],
        ),
        (
            "SELECT c.name, COUNT(i.id) FROM customer c LEFT JOIN invoice i "
            "ON i.customer_id = c.id AND i.status = 'paid' GROUP BY c.name ORDER BY c.name",
            [["Acme", 1], ["Birch & Son", 0]],
        ),
    ],
)
def test_anything_else_runs_as_sql(rows_of, draft, rows):
    assert rows_of(draft, SQL) == rows


@pytest.mark.parametrize(("order", "first"), [("DESC", "B-1"), ("", "A-2")])
def test_a_row_with_no_value_never_comes_first(rows_of, order, first):
    Invoice.objects.filter(number="A-1").update(due_on=None)
    assert (
        rows_of(f"SELECT number FROM invoice ORDER BY due_on {order} LIMIT 1", SQL)[0][0] == first
    )


def test_whole_numbers_are_divided_exactly(rows_of):
    [[half]] = rows_of("SELECT COUNT(*) / 2 FROM invoice", SQL)
    assert float(half) == 1.5


def test_a_null_does_not_empty_not_in(rows_of):
    Customer.objects.filter(name="Birch & Son").update(referrer=Customer.objects.get(name="Acme"))
    draft = "SELECT name FROM customer WHERE id NOT IN (SELECT referrer_id FROM customer)"
    assert rows_of(draft, SQL) == [["Birch & Son"]]


def test_a_parent_with_no_child_counts_none(rows_of, ana):
    draft = "SELECT number, COUNT(*) FROM invoice LEFT JOIN invoice_line GROUP BY 1 ORDER BY 1"
    own = Invoice.objects.filter(customer__owner=ana).order_by("number")
    counts = own.values_list("number").annotate(Count("lines"))
    assert rows_of(draft, SQL) == list(map(list, counts))


@pytest.mark.parametrize(
    ("test", "numbers"),
    [("< CURRENT_DATE - 30", ["A-1"]), ("BETWEEN CURRENT_DATE AND CURRENT_DATE + 9", ["B-1"])],
)
def test_days_are_counted_from_today(rows_of, test, numbers):
    for number, days in {"A-1": -31, "A-2": -30, "B-1": 9}.items():
        due_on = timezone.localdate() + timedelta(days)
        Invoice.objects.filter(number=number).update(due_on=due_on)
    assert [row[0] for row in rows_of(f"SELECT * FROM invoice WHERE due_on {test}", SQL)] == numbers


def test_the_date_of_a_time_groups_a_whole_day(rows_of):
    for hour, pk in enumerate(Invoice.objects.values_list("pk", flat=True), 10):
        Invoice.objects.filter(pk=pk).update(created_at=datetime(2026, 5, 4, hour, tzinfo=UTC))
    draft = "SELECT DATE(created_at), COUNT(*) FROM invoice GROUP BY 1"
    assert rows_of(draft, METRICS) == [["2026-05-04", 3]]


@pytest.mark.parametrize(("test", "name"), [("IS NULL", "Acme"), ("IS NOT NULL", "Birch & Son")])
def test_a_blank_text_is_a_missing_one(rows_of, test, name):
    Customer.objects.filter(name="Acme").update(country="")
    assert rows_of(f"SELECT name FROM customer WHERE country {test}", SQL) == [[name]]
    assert rows_of(f"SELECT COUNT(*) FROM customer WHERE country {test}", METRICS) == [[1]]


def test_a_pattern_that_is_a_choices_label_finds_its_rows(rows_of):
    draft = "SELECT number FROM invoice WHERE status LIKE '%awaiting payment%'"
    assert rows_of(draft, SQL) == [["A-2"]]


def test_a_relative_date_stays_relative(checked, rows_of):
    Invoice.objects.update(due_on=date(2001, 1, 1))
    figure = checked("SELECT COUNT(*) FROM invoice WHERE due_on = 'last month'")
    assert figure.source.args["period"] == {"field": "due_on", "name": "last_month"}
    draft = "SELECT number FROM invoice WHERE due_on < CURRENT_DATE"
    assert ":today" in checked(draft).source.sql
    assert len(rows_of(draft, SQL)) == 3


@pytest.mark.parametrize(
    ("draft", "reading"),
    [
        (
            "SELECT number FROM invoice WHERE status = 'sent' AND due_on = '2026-02' "
            "ORDER BY total DESC LIMIT 3",
            "Invoices where status is Awaiting payment, due on ≥ 1 Feb 2026 and due on ≤ 28 Feb "
            "2026, showing number and total, highest total first, at most 3",
        ),
        (
            "SELECT name FROM customer WHERE id NOT IN "
            "(SELECT customer_id FROM invoice WHERE total > 9)",
            "Customers where there is no row of invoices where total > 9, showing name",
        ),
        (
            "SELECT COUNT(*) FROM invoice i LEFT JOIN invoice_line l ON l.invoice_id = i.id "
            "WHERE l.id IS NULL",
            "Number of invoices where there is no row of invoice lines",
        ),
        (
            "SELECT a.name FROM customer a JOIN customer b ON a.referrer_id = b.id "
            "WHERE b.name = 'Acme'",
            "Customers where name of referrer is Acme, showing name",
        ),
        (
            "SELECT COUNT(referrer_id) FROM customer WHERE name NOT LIKE 'A%'",
            "Number of values of referrer where not (name starts with A)",
        ),
        (
            "SELECT COUNT(invoice.id) FROM customer LEFT JOIN invoice LEFT JOIN note",
            "Number of values of id of invoice",
        ),
        ("SELECT ROUND(AVG(total)) FROM invoice", "Average of total (rounded) of invoices"),
        ("SELECT AVG(COALESCE(weight, 0)) FROM product", "Average of (weight or 0) of products"),
    ],
)
def test_sql_is_said_in_words(checked, draft, reading):
    assert checked(draft).reading == reading


@pytest.mark.parametrize(
    ("draft", "error"),
    [
        ("SELECT salary FROM payroll", "no table payroll"),
        ("SELECT risk_note FROM customer", "no column risk_note"),
        ("SELECT number FROM invoice WHERE status = 'late'", "It has draft, sent, paid"),
        ("SELECT number FROM invoice WHERE customer.name = 'Cobalt'", "no value 'Cobalt'"),
        ("SELECT number FROM invoice WHERE customer_id = 'Acme'", "is a key"),
        ("SELECT number FROM invoice WHERE due_on = 'soon'", "no date"),
        ("SELECT number FROM invoice WHERE due_on > date('now', '-1 month')", "more simply"),
        ("SELECT number FROM invoice JOIN note ON note.id = invoice.id", "by a key"),
        ("SELECT name FROM customer WHERE id IN (SELECT id FROM invoice)", "not the same key"),
        ("SELECT name, MAX(price) FROM product", "ORDER BY and LIMIT"),
        ("SELECT status FROM invoice GROUP BY status ORDER BY total", "neither grouped"),
        ("SELECT AVG(takings) FROM invoice", "is a total"),
        ("SELECT number FROM invoice WHERE takings > 0", "is a total"),
        ("SELECT SUM(takings) / 2 FROM invoice", "plain SELECT"),
        ("SELECT COUNT(IIF(total > 9, 1, NULL)) FROM invoice", "more simply"),
        ("SELECT number FROM invoice WHERE 'today' > due_on", "column first"),
        ("SELECT number FROM invoice FETCH FIRST 3 ROWS ONLY", "LIMIT in place of FETCH"),
        ("SELECT number FROM invoice WHERE due_on < 'last month' - 30", "with a period"),
        ("SELECT number FROM invoice WHERE due_on < '0001'", "no date"),
        ("SELECT number FROM invoice WHERE status LIKE '%late%'", "It has draft, sent, paid"),
        ('SELECT SUM("margin") FROM invoice', "no column"),
        ("SELECT SUM(status) FROM invoice", "holds no numbers"),
        ("SELECT number, (SELECT quantity FROM invoice_line) FROM invoice", "several rows"),
        (
            "SELECT * FROM invoice WHERE total > (SELECT SUM(total) FROM invoice GROUP BY status)",
            "several rows",
        ),
        ("SELECT COUNT(*) FROM invoice UNION SELECT COUNT(*) FROM customer", "one heading"),
        ("SELECT COUNT(*) FROM invoice LEFT JOIN customer ON country = 'Brazil'", "in WHERE"),
        ("SELECT 1; SELECT 2", "one plain statement"),
        ("DROP TABLE invoice", "one plain SQL statement"),
    ],
)
def test_a_draft_that_could_mislead_is_refused(checked, draft, error):
    with pytest.raises(UnusableDraft, match=error):
        checked(draft)


@pytest.mark.parametrize(
    ("question", "told"),
    [
        ("Rechnungen von ACME?", ["Acme"]),
        ("what does birch owe", ["Birch & Son"]),
        ("customers in brasil or canadaa", ["Canada"]),
        ("invoice a-2", ["A-2"]),
        ("cobalt, delta, ana@acme.com or late payer", ["Acme"]),
    ],
)
def test_the_users_own_values_that_occur_in_a_question_are_found(db, shop, ana, question, told):
    with (caller := Caller(ana)).activated():
        assert [value for _, value in Prompt(Catalog(caller), question).mentioned] == told


def test_on_a_large_site_the_prompt_has_the_tables_that_are_named(db, shop, ana, monkeypatch):
    monkeypatch.setattr("copilot.compact.prompt.MAX_WHOLE_SCHEMA_CHARS", 100)
    with (caller := Caller(ana)).activated():
        assert [e.name for e in Prompt(Catalog(caller), "notes").tables] == ["note", "customer"]


def test_the_table_that_is_nearest_in_meaning_follows_the_one_that_is_named(
    db, shop, ana, monkeypatch
):
    def likenesses(question, texts):
        return [float(text.startswith("products:")) for text in texts]

    monkeypatch.setattr("copilot.compact.prompt.MAX_WHOLE_SCHEMA_CHARS", 100)
    with (caller := Caller(ana)).activated():
        tables = Prompt(Catalog(caller), "notes", likenesses).tables
    assert [entity.name for entity in tables] == ["note", "product", "customer"]


def test_one_table_with_much_to_say_cannot_make_the_prompt_long(db, shop, ana, monkeypatch):
    glossary = {f"term{number}": "a long meaning " * 20 for number in range(200)}
    monkeypatch.setattr(type(registry.manifests[Invoice]), "glossary", glossary)
    with (caller := Caller(ana)).activated():
        prompt = Prompt(Catalog(caller), "invoices").request().unfinished
    assert "invoice(id" in prompt
    assert len(prompt) < 4000


def test_a_value_of_the_next_column_is_compared_with_that_column(db, admin_user):
    with (caller := Caller(admin_user)).activated():
        catalog = Catalog(caller)
        draft = parse("SELECT COUNT(*) FROM task WHERE status = 'high'")
        query = check_query(draft, catalog, Prompt(catalog, "").values)
    assert query.source.args["filters"] == {"priority": "high"}


def test_a_first_word_means_the_name_in_the_shortest_list(db, shop, ana):
    for name in ("Birch Board", "Birch Peg"):
        Product.objects.create(name=name, price=1)
    with (caller := Caller(ana)).activated():
        [(_column, value)] = Prompt(Catalog(caller), "what does birch owe").mentioned
    assert value == "Birch & Son"
