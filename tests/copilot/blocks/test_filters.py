"""A dashboard's filters act on the source's rows, or the block says that they do not."""

from datetime import date
from decimal import Decimal

import pytest
from django.db.models import Max

from tests.mcp_tools.metrics.conftest import declare  # noqa: F401
from tests.shop.models import Customer, Invoice, InvoiceLine

DUE = {"name": "f", "type": "date_range", "field": "shop.invoice.due_on"}
STATUS = {"name": "f", "type": "select", "field": "shop.invoice.status"}
COUNTRY = {"name": "f", "type": "select", "field": "shop.customer.country"}
TOTAL = {"model": "shop.invoice", "measures": ["total__sum"]}
BY_MONTH = """SELECT to_char(due_on, 'YYYY-MM') AS month, SUM(total) FROM shop_invoice
    GROUP BY 1 ORDER BY 1"""


def asking(query):
    return {"source": {"tool": "query_metrics", "args": query}}


def listing(model, **args):
    return {"source": {"tool": f"shop.list_{model}", "args": args}}


@pytest.fixture
def filtered(run):
    """A block's last column under one filter, or None if the block says that it is unfiltered."""

    def filtered(filter, value, **spec):
        block = run(filters=[filter], values={filter["name"]: value}, **spec)
        assert "error" not in block, block
        if "filteredBy" not in block:
            assert block["rows"] == run(**spec)["rows"]
            return None
        return [row[-1] for row in block["rows"]]

    return filtered


def numbers(cells):
    return [Decimal(str(cell)) for cell in cells]


def test_a_period_cuts_into_a_month(filtered, shop):
    for day, total in [(5, 100), (29, 5)]:
        due_on = date(2025, 3, day)
        Invoice.objects.create(customer=shop.acme, number=day, total=total, due_on=due_on)
    week = {"start": "2025-03-25", "end": "2025-03-31"}
    by_column = {"name": "f", "type": "date_range", "column": "month"}

    assert numbers(filtered(DUE, week, sql=BY_MONTH)) == [5]
    assert numbers(filtered(by_column, week, sql=BY_MONTH)) == [5]
    assert numbers(filtered(DUE, week, **asking({**TOTAL, "by": ["due_on:month"]}))) == [5]


def test_sql_that_reads_a_lifetime_figure_is_not_filtered_on_its_rows(filtered, declare):  # noqa: F811
    declare(Invoice, time_field="due_on", annotations={"largest": Max("customer__invoices__total")})
    declare(InvoiceLine, time_field="invoice__due_on")
    period, january = {"name": "f", "type": "date_range"}, {"end": "2026-01-31"}
    lines = "FROM shop_invoiceline l JOIN shop_invoice i ON i.id = l.invoice_id"

    assert filtered(period, january, sql=f"SELECT SUM(quantity) {lines}") == [25]
    assert filtered(period, january, sql="SELECT number, largest FROM shop_invoice") is None


def test_a_range_on_another_date_of_the_same_rows_ends_the_comparison(run):
    year = {"start": "2026-01-01", "end": "2026-12-31"}
    query = TOTAL | {"period": {"field": "created_at", **year}, "compare": "previous_year"}

    block = run(filters=[DUE], values={"f": year}, query=query)

    assert block["columns"] == ["total__sum"]


def test_a_lists_reading_names_the_filters_on_it(run):
    block = run(filters=[COUNTRY], values={"f": "Brazil"}, **listing("invoice"))

    assert block["reading"] == "Invoices where country of customer is Brazil"


def test_a_named_day_is_bound_in_a_measures_filters_and_in_a_period(run):
    past = {"as": "past", "measure": "count", "filters": {"due_on__lt": ":days_ahead_3650"}}
    period = {"field": "due_on", "start": "2026-02-01", "end": ":days_ahead_3650"}

    assert run(query=TOTAL | {"measures": [past], "period": period})["rows"] == [[2]]


def test_a_filter_acts_before_the_limit(filtered):
    top = {"by": ["number"], "order_by": ["-total__sum"], "limit": 1}
    sources = [
        {"sql": "SELECT number, status, total FROM shop_invoice ORDER BY total DESC LIMIT 1"},
        asking(TOTAL | top),
        listing("invoice", fields=["total"], order_by=["-total"], limit=1),
    ]
    for source in sources:
        assert numbers(filtered(STATUS, "draft", **source)) == [10]


def test_a_search_finds_a_row_past_the_cut(filtered, settings):
    settings.MCP_TOOLS_MAX_ROWS = 2
    search = {"name": "number", "type": "search"}

    assert filtered(search, "b-1", sql="SELECT number FROM shop_invoice ORDER BY 1") == ["B-1"]


def test_shares_and_running_totals_are_of_the_filtered_rows(filtered):
    later = {"start": "2026-02-01"}
    running = "SELECT SUM(total) OVER (ORDER BY due_on) FROM shop_invoice ORDER BY due_on"
    share = {"as": "share", "measure": "count", "show": "share"}

    assert numbers(filtered(DUE, later, sql=running)) == [50.5, 60.5]
    by_number = {**TOTAL, "measures": [share], "by": ["number"]}
    assert numbers(filtered(DUE, later, **asking(by_number))) == [0.5, 0.5]


def test_another_models_field_of_the_same_name_is_left_alone(filtered):
    names = "SELECT name FROM shop_customer"
    choices = f'SELECT DISTINCT "name" FROM (\n{names}\n) AS shown ORDER BY 1'
    filters = [
        {"name": "name", "type": "search", "field": "shop.customer.name"},
        {"name": "name", "type": "select", "column": "name", "sql": choices},
    ]
    for filter in filters:
        assert filtered(filter, "Acme", sql=names) == ["Acme"]
        assert filtered(filter, "Acme", sql="SELECT name FROM shop_product ORDER BY 1") is None
        assert filtered(filter, "Acme", **listing("product")) is None


def test_a_search_by_a_column_that_two_models_have_narrows_neither(api, ana, shop):
    tables = ["shop_customer", "shop_product"]
    body = {
        "blocks": [{"type": "table", "sql": f"SELECT name FROM {table}"} for table in tables],
        "filters": [{"name": "name", "type": "search", "default": "Acme"}],
    }
    results = api(ana).post("/embed/v1/blocks/run-all", body).json()["results"]

    assert [(len(r["block"]["rows"]), "filteredBy" in r["block"]) for r in results] == [
        (2, False)
    ] * 2


def test_a_filter_follows_relations_to_one_row_and_never_to_many(filtered):
    units = {"model": "shop.invoiceline", "measures": ["quantity__sum"]}

    assert numbers(filtered(COUNTRY, "Brazil", **asking(units))) == [26]
    assert numbers(filtered(COUNTRY, "Canada", **asking(units))) == [0]
    assert filtered(COUNTRY, "Canada", **listing("invoice", fields=["number"])) == ["B-1"]
    assert (
        filtered(STATUS, "paid", **asking({"model": "shop.customer", "measures": ["count"]}))
        is None
    )


def test_a_filter_adds_to_the_sources_own_on_the_same_field(filtered):
    paid = {"filters": {"status": "paid"}}

    assert numbers(filtered(STATUS, "sent", **asking(TOTAL | paid))) == [0]
    assert filtered(STATUS, "sent", **listing("invoice", **paid)) == []


def test_a_period_with_no_field_replaces_the_querys_own_and_moves_its_comparison(run):
    own = {"field": "due_on", "start": "2020-01-01", "end": "2020-01-31"}
    period = {"name": "p", "type": "date_range"}
    february = {"start": "2026-02-01", "end": "2026-02-28"}
    query = {**TOTAL, "period": own, "compare": "previous_period"}

    [row] = run(filters=[period], values={"p": february}, **asking(query))["rows"]

    assert numbers(row) == [50.5, 100]


@pytest.mark.parametrize("kind", ["kpis", "bar"])
def test_a_cleared_default_or_an_open_range_leaves_nothing_to_compare_with(run, kind):
    own = {"field": "due_on", "start": "2026-02-01", "end": "2026-02-28"}
    by = {"by": ["customer__country"]} if kind == "bar" else {}
    shown = run(type=kind, **asking({**TOTAL, **by, "period": own, "compare": "previous_period"}))

    def total(value, **default):
        period = {"name": "p", "type": "date_range", **default}
        block = run(filters=[period], values={"p": value}, **shown)
        assert "error" not in block, block
        return sum(numbers(row[block["columns"].index("total__sum")] for row in block["rows"]))

    assert total(None) == 50.5
    assert total(None, default="this_year") == 160.5
    assert total({"start": "2026-02-01"}) == 60.5


def test_sql_is_not_narrowed_where_that_would_change_its_meaning(filtered):
    without = """SELECT name FROM shop_customer c
        WHERE NOT EXISTS (SELECT 1 FROM shop_invoice i WHERE i.customer_id = c.id)"""

    assert filtered(STATUS, "paid", sql=without) is None
    latest = "SELECT MAX(due_on) AS f FROM shop_invoice"
    assert filtered({"name": "f", "type": "date_range"}, "today", sql=latest) is None


def test_a_field_that_the_viewer_cannot_read_narrows_nothing(filtered):
    for field in ("email", "risk_note", "absent"):
        search = {"name": "f", "type": "search", "field": f"shop.customer.{field}"}

        assert filtered(search, "late", sql="SELECT name FROM shop_customer ORDER BY 1") is None


def test_a_list_is_searched_among_all_of_the_viewers_choices(api, ana, shop, settings):
    settings.MCP_TOOLS_MAX_ROWS = 2
    zoe = Customer.objects.create(name="Zoë", owner=ana)
    Invoice.objects.create(customer=zoe, number="Z-1", total=1)

    def choices(field, search):
        body = {"filter": {"name": "f", "type": "select", "field": field}, "search": search}
        found = api(ana).post("/embed/v1/blocks/choices", body).json()["choices"]
        return {each["value"]: each["label"] for each in found}

    assert choices("shop.invoice.status", "awaiting") == {"sent": "Awaiting payment"}
    assert choices("shop.invoice.customer", "zoe") == {zoe.pk: "Zoë"}
    assert choices("shop.customer.id", "zoe") == {zoe.pk: "Zoë"}
    assert choices("shop.customer.country", "c") == {"Canada": "Canada"}


def test_an_export_obeys_the_filters(api, ana, shop):
    block = {"type": "table", "sql": "SELECT SUM(total) AS total FROM shop_invoice"}
    body = {"block": block, "filters": [STATUS], "values": {"f": "sent"}}

    exported = api(ana).post("/embed/v1/blocks/export", body).getvalue().decode()

    assert Decimal(exported.split()[-1]) == Decimal("50.50")
