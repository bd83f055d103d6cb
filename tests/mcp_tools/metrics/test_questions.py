"""What the generated questions of `test_definition` do not cover."""

from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.db import connection
from django.db.models import F, Sum, Value
from django.test.utils import CaptureQueriesContext

import mcp_tools
from mcp_tools.metrics import catalog, fetching
from mcp_tools.metrics.arguments import Question
from mcp_tools.metrics.tools import MetricsTool
from mcp_tools.testing import call_tool, caller_for, tool_names
from mcp_tools.tools.base import Call
from tests.mcp_tools.derived.hosts import OwnCustomers
from tests.mcp_tools.metrics.asking import refusal, result, rows
from tests.shop.models import Customer, Invoice, InvoiceLine, Product

pytestmark = pytest.mark.usefixtures("shop")
SHARE = {"as": "share", "measure": "total__sum", "show": "share"}
RUNNING = {"as": "running", "measure": "total__sum", "show": "running"}


def test_an_invoice_counts_once_beside_its_lines(ana, shop):
    answer = result(ana, "invoice", "total__sum", "lines__quantity__sum", by=["customer"])
    assert answer["columns"] == ["customer", "total__sum", "lines__quantity__sum"]
    assert answer["types"] == ["text", "decimal", "integer"]
    assert answer["rows"] == [["Acme", "150.50", 26], ["Birch & Son", "10.00", 0]]
    assert answer["keys"] == [[shop.acme.pk], [shop.birch.pk]]
    assert answer["totals"] == {"total__sum": "160.50", "lines__quantity__sum": 26}


def test_formulas_divide_exactly_and_by_zero_give_null(ana):
    sent = {"as": "sent", "measure": "count", "filters": {"status": "sent"}}
    formulas = [{"as": "rate", "formula": "sent / count"}, {"as": "per", "formula": "count / sent"}]
    assert rows(ana, "invoice", sent, *formulas, by=["customer"]) == [
        ["Acme", 1, "0.5", "2"],
        ["Birch & Son", 0, "0", None],
    ]
    halves = {"as": "halves", "measure": "sum", "of": "quantity / 2"}
    none = {"as": "none", "measure": "max", "of": "1 / (quantity - quantity)"}
    assert rows(ana, "invoiceline", halves, none) == [["13", None]]


def test_decimals_are_exact_where_floats_are_not(ana, shop):
    Invoice.objects.bulk_create(
        Invoice(customer=shop.birch, number=f"X-{n}", status="sent", total=total)
        for n, total in enumerate(["9999999999.99"] * 1500 + ["0.10", "0.20"])
    )
    less = {"as": "less", "measure": "sum", "of": "total - 0.01"}
    assert rows(ana, "invoice", "total__sum", less, filters={"number__startswith": "X"}) == [
        ["14999999999985.30", "14999999999970.28"]
    ]
    cents = {"total__lt": 1}
    having = {"total__sum": 0.3}
    assert rows(ana, "invoice", "total__sum", by=["status"], filters=cents, having=having) == [
        ["sent", "0.30"]
    ]


def test_two_dates_give_a_duration(ana, declare):
    start = datetime(2025, 12, 31, 23, 30, tzinfo=UTC)
    declare(Invoice, annotations={"opened_on": Value(start.date()), "opened_at": Value(start)})
    days = {"as": "days", "measure": "avg", "of": "due_on - opened_on"}
    soonest = {"as": "soonest", "measure": "min", "of": "created_at - opened_at"}
    answer = result(ana, "invoice", days, soonest)
    assert answer["types"] == ["duration"] * 2
    assert answer["rows"] == [["P60DT00H00M00S", "P0DT01H30M00S"]]
    mixed = {"as": "mixed", "measure": "avg", "of": "due_on - created_at"}
    assert "cannot be computed" in refusal(ana, "invoice", mixed)["message"]


def test_arithmetic_across_two_to_many_paths_is_refused(ana):
    both = {"as": "both", "measure": "sum", "of": "invoices__total * notes__id"}
    assert "many rows" in refusal(ana, "customer", both)["message"]


def test_shares_and_running_totals_are_of_all_matching_rows(ana):
    answer = result(
        ana, "invoice", SHARE, RUNNING, by=["due_on:month"], having={"running__gt": 100}
    )
    assert [row[::2] for row in answer["rows"]] == [
        ["2026-02-01", "150.50"],
        ["2026-03-01", "160.50"],
    ]
    assert Decimal(answer["rows"][1][1]) == round(Decimal(10) / Decimal("160.50"), 15)
    assert answer["formats"]["share"]["kind"] == "percent"
    assert answer["partial"]
    ranked = rows(ana, "invoice", "total__sum", RUNNING, by=["status"], limit=2)
    assert ranked == [["paid", "100.00", "100.00"], ["sent", "50.50", "150.50"]]


@pytest.mark.parametrize("show", ["share", "running"])
@pytest.mark.parametrize(
    ("measure", "by"),
    [("total__sum", "lines__product"), ("total__avg", "status"), ("customer__count", "status")],
)
def test_what_does_not_add_up_is_no_share_or_running_total(ana, measure, by, show):
    asked = {"as": "x", "measure": measure, "show": show}
    assert refusal(ana, "invoice", asked, by=[by])["error"] == "not_additive"
    assert not result(ana, "invoice", measure, by=[by])["formats"][measure]["additive"]


def test_the_reading_and_the_formats_say_what_was_computed(ana, shop, declare):
    declare(Invoice, units={"total": "USD"}, time_field="due_on")
    each = {"as": "per_invoice", "formula": "total__sum / count"}
    question = {
        "by": ["due_on:quarter", "status"],
        "filters": {"status__ne": "sent", "customer": shop.acme.pk},
        "period": {"start": "2026-01-01", "end": "2026-03-31"},
    }
    answer = result(ana, "invoice", "total__sum", **question)
    assert answer["reading"] == (
        "Sum of total of invoices by quarter of due on and status where status is not "
        "Awaiting payment and customer is Acme, 1 Jan to 31 Mar 2026"
    )
    formats = result(ana, "invoice", "count", each, **question)["formats"]
    assert formats["due_on:quarter"]["bucket"] == "quarter"
    assert formats["status"]["choices"]["sent"] == "Awaiting payment"
    assert (formats["count"]["kind"], formats["count"]["additive"]) == ("number", True)
    assert (formats["per_invoice"]["kind"], formats["per_invoice"]["currency"]) == ("money", "USD")
    reading = result(caller_for(ana, language="pt-br"), "invoice", "count", **question)["reading"]
    assert reading.startswith("Número de invoices por trimestre")
    assert reading.endswith("1 de jan a 31 de mar de 2026")


@pytest.mark.parametrize(
    ("model", "measure", "by", "date"),
    [
        ("invoice", "lines__quantity__sum", "due_on:month", ", "),
        ("invoice", "count", "created_at:month", "due on of invoices: "),
        ("invoiceline", "invoice__total__sum", "product", ", "),
        ("invoice", "customer__invoices__total__sum", "status", "due on of invoices: "),
    ],
)
def test_the_reading_names_the_periods_date_if_another_could_be_meant(
    ana, shop, declare, model, measure, by, date
):
    declare(Invoice, time_field="due_on")
    declare(InvoiceLine, time_field="invoice__due_on")
    period = {"start": "2026-01-01", "end": "2026-03-31"}
    reading = result(ana, model, measure, by=[by], period=period)["reading"]
    assert reading.endswith(f"{date}1 Jan to 31 Mar 2026")


@pytest.mark.parametrize(
    ("by", "order", "words"),
    [
        ("number", "total__sum", "bottom 2 by sum of total"),
        ("number", "-so_far", "top 2 by sum of total"),
        ("due_on:month", "-due_on:month", "last 2 by month of due on"),
    ],
)
def test_the_reading_says_which_end_a_limit_keeps(ana, shop, by, order, words):
    running = {"as": "so_far", "measure": "total__sum", "show": "running"}
    answer = result(ana, "invoice", "total__sum", running, by=[by], order_by=[order], limit=2)
    assert answer["reading"].endswith(words)


def test_a_metrics_name_heads_no_other_figure_and_its_synonym_leads_to_it(ana, shop, declare):
    declare(Invoice, metrics={"revenue": mcp_tools.Metric(Sum("total"), synonyms=["net sales"])})
    formats = result(ana, "invoice", {"as": "revenue", "measure": "count"})["formats"]
    assert formats["revenue"]["label"] == "Number of invoices"
    assert "the metric “revenue”" in refusal(ana, "invoice", "net_sales")["message"]


@pytest.mark.django_db(transaction=True)
def test_totals_are_of_the_same_moment_as_their_groups(ana, shop):
    if connection.vendor == "sqlite" and connection.is_in_memory_db():
        pytest.skip("Nothing can write to a database in memory while it is read.")
    before = Invoice.objects.filter(customer__owner=ana, customer__tenant="").aggregate(
        Sum("total")
    )

    def write_meanwhile(execute, sql, params, many, context):
        found = execute(sql, params, many, context)
        if "GROUP BY" in sql:
            with closing(connection.copy()) as other, other.cursor() as cursor:
                cursor.execute("UPDATE shop_invoice SET total = 1")
        return found

    call = Call(caller_for(ana), "query_metrics", {})
    question = Question(model="shop.invoice", measures=["total__sum"], by=["lines__product"])
    with call.caller.activated(), connection.execute_wrapper(write_meanwhile):
        totals = MetricsTool().run(call, question)["totals"]

    assert totals == before
    assert {invoice.total for invoice in Invoice.objects.all()} == {1}


def test_the_reading_does_not_name_a_hidden_record(ana, shop):
    reading = result(ana, "note", "count", filters={"customer": shop.cobalt.pk})["reading"]
    assert reading == f"Number of notes where customer is #{shop.cobalt.pk}"


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ({"model": "shop.invoices"}, "Did you mean “shop.invoice”?"),
        ({"measures": ["totl__sum"]}, "Did you mean “total”?"),
        ({"measures": ["total__mean"]}, "Choose from: sum, avg, min, max, median"),
        ({"measures": ["total"]}, "Did you mean “total__sum”?"),
        ({"measures": ["status__sum"]}, "does not suit “status”"),
        ({"measures": ["count", "count"]}, "Two columns are named “count”"),
        ({"measures": [{"as": "x", "formula": "__import__('os')"}]}, "is not arithmetic"),
        ({"measures": [{"as": "x", "formula": "count ** 9"}]}, "is not arithmetic"),
        ({"measures": [{"as": "x", "formula": "1e999 * count"}]}, "is not arithmetic"),
        ({"measures": [{"as": "x", "formula": "x + 1"}]}, "no measure “x”"),
        ({"measures": [{"as": "x", "formula": "1 + 1"}]}, "uses no measure"),
        ({"measures": [{"as": "x", "measure": "total__sum", "of": "total"}]}, "is an aggregate"),
        ({"measures": [{"as": "x"}]}, "give either `measure`"),
        ({"by": ["due_on:hour"]}, "Choose from: day, week, month, quarter, year."),
        ({"by": ["due_on:fiscal_year"]}, "has no bucket"),
        ({"by": ["due_on__month"]}, "“due_on:month”"),
        ({"by": ["lines__product__details"]}, "cannot be grouped"),
        ({"filters": {"status": "payed"}}, "Did you mean “paid”? Choose from: draft, sent, paid."),
        ({"filters": {"status__in": ["paid", "void"]}}, "“void” is not a choice"),
        ({"period": "last_month"}, "Choose from: due_on, created_at."),
        ({"period": {"field": "due_on", "name": "last_mnth"}}, "Did you mean “last_month”?"),
        ({"period": {"field": "due_on", "start": "03/04/2026"}}, "such as 2026-03-31"),
        ({"period": {"field": "due_on", "start": "today", "end": "yesterday"}}, "ends before"),
        ({"compare": "previous_year"}, "needs a period"),
        ({"having": {"cont__gte": 2}}, "Choose from: count."),
        ({"having": {"count__gte": "many"}}, "takes a value such as"),
        ({"order_by": ["-total"]}, "no column “total”"),
        ({"drill": {"group": [1], "measure": "count"}}, "one key for each column"),
    ],
)
def test_an_error_says_how_to_mend_the_question(ana, question, words):
    outcome = call_tool(
        ana, "query_metrics", {"model": "shop.invoice", "measures": ["count"]} | question
    )
    assert words in outcome.result["message"]


def test_names_in_a_question_never_reach_the_sql(ana):
    name = "x\" FROM t; --%s {} '"
    answer = result(ana, "invoice", {"as": name, "measure": "count"}, filters={"number__ne": name})
    assert answer["totals"] == {name: 3}


def test_what_is_hidden_is_answered_as_what_does_not_exist(ana, olga):
    def message(model, **question):
        text = refusal(ana, model, "count", **question)["message"]
        return text[text.index("”") :]

    assert message("customer", by=["risk_note"]) == message("customer", by=["zzzz_zzzz"])
    assert "payroll" not in message("payroll").lower()
    assert "query_metrics" not in tool_names(olga)


def test_a_mask_is_no_value(ana):
    for question in ({"by": ["email"]}, {"filters": {"email": "ana@acme.com"}}):
        assert refusal(ana, "customer", "count", **question)["error"] == "masked_field"
    for measure in ("email__distinct", "phone__max"):
        assert refusal(ana, "customer", measure)["error"] == "masked_field"
    assert rows(ana, "customer", "email__count") == [[1]]
    assert rows(ana, "customer", "count", filters={"email__isnull": True}) == [[1]]


def test_a_lifetime_figure_is_refused_where_it_cannot_obey(ana, declare, shop):
    declare(
        Customer, annotations={"revenue": Sum("invoices__total")}, time_field="invoices__due_on"
    )
    assert rows(ana, "customer", "revenue__sum", by=["country"])[0] == ["Brazil", "150.50"]
    assert rows(ana, "customer", "revenue__sum", filters={"tags__name": "key account"}) == [
        ["150.50"]
    ]
    assert rows(ana, "invoice", "units__sum", filters={"status": "paid"}) == [[25]]
    for model, measure, question in [
        ("customer", "revenue__sum", {"period": "last_month"}),
        ("customer", "revenue__sum", {"filters": {"invoices__status": "paid"}}),
        ("invoice", "customer__revenue__sum", {"by": ["status"]}),
        ("invoice", "units__sum", {"filters": {"lines__product": str(shop.bolt.pk)}}),
    ]:
        assert refusal(ana, model, measure, **question)["error"] == "lifetime_figure"


def test_a_text_that_nearly_matches_is_noted(ana):
    [note] = result(ana, "customer", "count", filters={"country": "brazil"})["notes"]
    assert '"Brazil"' in note


@pytest.mark.parametrize(
    ("order_by", "limit", "is_tied"),
    [(["-count"], 2, True), (["-count"], 3, False), (["-count", "-total__sum"], 2, False)],
)
def test_a_limit_that_cuts_through_a_tie_is_noted(ana, order_by, limit, is_tied):
    question = {"by": ["status"], "order_by": order_by, "limit": limit}
    found = result(ana, "invoice", "count", "total__sum", **question)
    assert len(found["rows"]) == limit
    assert ("notes" in found) is is_tied


def test_too_many_groups_are_refused_unless_the_database_can_choose(ana, monkeypatch, settings):
    monkeypatch.setattr(fetching, "MAX_GROUPS", 2)
    assert refusal(ana, "invoice", "total__avg", by=["number"])["error"] == "result_too_large"
    settings.MCP_TOOLS_MAX_ROWS = 1
    answer = result(ana, "invoice", "total__sum", by=["number"])
    assert (answer["rows"], answer["truncated"]) == ([["A-1", "100.00"]], True)
    assert answer["totals"] == {"total__sum": "160.50"}


def test_a_scope_that_another_ensures_is_left_out(ana):
    caller = caller_for(ana)
    with CaptureQueriesContext(connection) as queries:
        rows(caller, "invoiceline", "quantity__sum", by=["invoice__customer__country"])
    [statement] = [each["sql"] for each in queries if "shop_invoiceline" in each["sql"]]
    assert statement.count('"owner_id"') == 1


def test_narrowing_adds_to_a_filter_of_the_same_name(ana):
    question = Question(
        model="shop.invoice", measures=["count"], filters={"status__in": ["paid", "sent"]}
    )
    period = {"field": "due_on", "end": "2026-12-31"}
    narrowed = question.narrowed({"status__in": ["sent", "draft"]}, period)
    assert call_tool(ana, "query_metrics", narrowed.as_json()).result["rows"] == [[1]]


def test_the_rows_behind_a_formula_a_share_and_a_running_total_add_up(ana, shop):
    net = {"as": "net", "formula": "total__sum - 2 * lines__quantity__sum"}

    def behind(name, by, key):
        drill = {"group": [key], "measure": name}
        answer = result(ana, "invoice", net, SHARE, RUNNING, by=[by], drill=drill)
        return [(row[0], round(Decimal(row[-1]), 4)) for row in answer["rows"]]

    assert behind("net", "customer", shop.acme.pk) == [("A-1", 50), ("A-2", Decimal("48.50"))]
    assert behind("share", "status", "paid") == [("A-1", Decimal("0.6231"))]
    assert behind("running", "due_on:month", "2026-02-01") == [("A-1", 100), ("A-2", 50.5)]


def test_a_hidden_key_is_not_among_the_rows_behind_a_figure(ana, declare):
    declare(InvoiceLine, fields=["invoice", "quantity"], verbs=["list"])
    answer = result(ana, "invoiceline", "count", drill={"group": [], "measure": "count"})
    assert answer["columns"] == ["invoice", "quantity", "count"]
    assert answer["rows"] == [["A-1", 5, 1], ["A-1", 20, 1], ["A-2", 1, 1]]
    assert "cannot be grouped" in refusal(ana, "invoice", "count", by=["lines"])["message"]


def test_models_from_the_admin_answer_too(host, ana):
    host.register(Customer, OwnCustomers)
    host.register(Invoice, date_hierarchy="due_on")
    period = {"start": "2026-02-01", "end": "2026-02-28"}
    assert rows(ana, "invoice", "total__sum", by=["customer"], period=period) == [
        [None, "900.00"],
        ["Acme", "50.50"],
    ]


def test_the_catalog_finds_the_shortest_to_one_path(ana):
    access = caller_for(ana).access
    line, customer, product = map(access.table, (InvoiceLine, Customer, Product))
    assert catalog.path_to(access, line, customer) == "invoice__customer"
    assert catalog.path_to(access, customer, customer) == ""
    assert catalog.path_to(access, customer, product) is None
    described = catalog.describe(access, customer)
    assert [field["name"] for field in described["fields"]] == ["id", "name", "country", "owner"]


@pytest.mark.parametrize(
    "question",
    [
        {"model": "shop.invoice", "filters": {"inverse__gt": 0}},
        {"model": "shop.customer", "filters": {"invoices__inverse__gt": 0}},
        {"model": "shop.customer", "by": ["invoices__inverse"]},
    ],
)
def test_an_annotation_that_fails_on_a_hidden_row_tells_nothing(ana, shop, declare, question):
    declare(Invoice, annotations={"inverse": Value(Decimal(9)) / F("total")})
    before = call_tool(ana, "query_metrics", {"measures": ["count"], **question})
    Invoice.objects.bulk_create(
        Invoice(customer=shop.cobalt, number=f"Z-{n}", total=0) for n in range(5)
    )
    after = call_tool(ana, "query_metrics", {"measures": ["count"], **question})
    assert before.ok
    assert after.result == before.result


def test_a_row_without_a_value_is_not_behind_a_figure(ana, shop):
    Product.objects.filter(pk=shop.gear.pk).update(weight=2.5)
    answer = result(ana, "product", "weight__sum", drill={"group": [], "measure": "weight__sum"})
    assert [(row[0], row[-1]) for row in answer["rows"]] == [("Gear", 2.5)]


def test_the_reading_of_a_drill_down_names_the_group(ana, shop):
    answer = result(
        ana,
        "invoice",
        "count",
        by=["customer", "due_on:month"],
        filters={"lines__product__id": str(shop.bolt.pk), "created_at__gte": "2026-01-01"},
        drill={"group": [shop.acme.pk, "2026-02-01"], "measure": "count"},
    )
    assert answer["reading"] == (
        "Number of invoices where customer is Acme, due on: 1 Feb to 28 Feb 2026, "
        "product is Bolt and created at ≥ 1 Jan 2026"
    )
