"""Blocks whose source is a `query`: what they say, what they refuse, and what is behind them."""

import pytest

from copilot.testing import ask, call, scripted_model
from tests.shop.models import Customer, Invoice, InvoiceLine

TOTALS = {"model": "shop.invoice", "measures": ["total__sum"]}
STACKED = {"stacked": True}


def test_one_call_asks_and_draws_and_a_later_turn_can_draw_it_again(ana, shop):
    query = {**TOTALS, "by": ["status"]}
    with scripted_model(call("show_bar_chart", query=query), "There."):
        [bars] = ask(ana, "Show me", conversation="one").blocks
    with scripted_model(call("show_table"), "There."):
        [table] = ask(ana, "As a table", conversation="one").blocks

    assert bars["source"] == table["source"] == {"tool": "query_metrics", "args": query}
    assert bars["map"] == {"label": "status", "value": "total__sum"}
    assert sorted(bars["rows"]) == [["draft", "10.00"], ["paid", "100.00"], ["sent", "50.50"]]
    assert bars["reading"] == "Sum of total of invoices by status"


@pytest.mark.parametrize(
    ("type", "style", "query", "cause"),
    [
        ("donut", {}, {"by": ["lines__product"]}, "do not add up"),
        ("donut", {}, {"by": ["status"], "measures": ["total__avg"]}, "do not add up"),
        ("donut", {}, {"by": ["status"], "limit": 2}, "left out"),
        ("bar", STACKED, {"by": ["status", "lines__product"]}, "do not add up"),
        (
            "area",
            STACKED,
            {"by": ["status"], "period": "this_year", "compare": "previous_year"},
            "do not add up",
        ),
        ("donut", {}, {"by": ["status", "customer"]}, "cannot show the groups"),
    ],
    ids=["overlap", "average", "cut", "overlapping stack", "two periods", "a group left out"],
)
def test_what_makes_no_whole_is_refused(run, type, style, query, cause):
    period = {"period": {"field": "due_on", "start": "2026-01-01", "end": "2026-12-31"}}
    query = {**TOTALS, **query, **(period if "period" in query else {})}

    answer = run(type=type, style=style, query=query)

    assert answer["error"] == "invalid_mapping"
    assert cause in answer["message"]


def test_the_group_other_makes_a_limited_donut_whole(run):
    query = {**TOTALS, "by": ["status"], "order_by": ["-total__sum"], "limit": 1, "other": True}

    assert [row[1] for row in run(type="donut", query=query)["rows"]] == ["100.00", "60.50"]


def test_two_customers_of_one_name_stay_two(run, shop):
    Customer.objects.filter(pk=shop.birch.pk).update(name="Acme")
    Invoice.objects.update(status="paid")

    block = run(type="bar", style=STACKED, query={**TOTALS, "by": ["customer", "status"]})

    assert block["map"] == {"label": "customer", "series": "status", "value": "total__sum"}
    assert block["keys"] == [[shop.acme.pk, "paid"], [shop.birch.pk, "paid"]]
    assert block["hints"]["customer"]["hasKeys"]


def test_a_specs_currency_goes_on_no_count_or_ratio(run):
    ratio = {"as": "ratio", "formula": "total__min / total__max"}
    measures = ["total__sum", "count", "lines__quantity__avg", ratio]

    block = run(type="kpis", style={"unit": "GBP"}, query={**TOTALS, "measures": measures})

    units = [block["hints"][name].get("style", block["style"])["unit"] for name in block["columns"]]
    assert units == ["GBP", "", "", ""]


def test_a_block_carries_the_values_that_its_parameters_had(run):
    sql = "SELECT COUNT(*) AS n FROM shop_invoice WHERE status = :status"
    status = {"name": "status", "type": "select", "sql": "SELECT 'paid'"}

    block = run(sql=sql, filters=[status], values={"status": "paid"})

    assert (block["reading"], block["ran"]["params"]) == ("Written SQL", {"status": "paid"})


def test_the_rows_behind_a_figure_obey_the_filters_even_for_one_who_sees_no_query(api, cleo, shop):
    Customer.objects.update(owner=cleo)
    query = {"model": "shop.invoiceline", "measures": ["quantity__sum"], "by": ["product"]}
    country = {"name": "country", "type": "select", "field": "shop.customer.country"}
    under = {"filters": [country], "values": {"country": "Brazil"}}

    def run(block, **more):
        answer = api(cleo).post("/embed/v1/blocks/run", {"block": block, **under, **more})
        return answer.json()["block"]

    bars = run({"type": "bar", "query": query})
    gear = [row[0] for row in bars["rows"]].index("Gear")
    behind = run(bars, drill={"group": bars["keys"][gear], "measure": "quantity__sum"})

    lines = InvoiceLine.objects.filter(product=shop.gear, invoice__customer__country="Brazil")
    assert bars["source"]["tool"] == "sealed"
    assert (behind["type"], behind["isDrilled"]) == ("table", True)
    assert behind["keys"][0][0] == lines.get().pk
    assert [row[-1] for row in behind["rows"]] == [bars["rows"][gear][1]] == [lines.get().quantity]


def test_only_a_query_has_rows_behind_it(api, ana, shop):
    block = {"type": "table", "sql": "SELECT 1"}
    body = {"block": block, "drill": {"group": [], "measure": "count"}}

    answer = api(ana).post("/embed/v1/blocks/run", body)

    assert (answer.status_code, answer.json()["error"]) == (400, "invalid_source")


def test_the_controls_offer_only_what_the_user_may_ask_and_all_of_it_runs(api, ana, run):
    models = [each["name"] for each in api(ana).get("/embed/v1/blocks/models").json()["models"]]
    invoice = api(ana).get("/embed/v1/blocks/models/shop.invoice").json()
    fields = {each["name"]: each for each in invoice["fields"]}

    assert "shop.invoice" in models
    assert "shop.payroll" not in models
    assert api(ana).get("/embed/v1/blocks/models/shop.payroll").status_code == 404
    assert {"customer", "customer__country", "lines__product__name"} <= fields.keys()
    assert not {"customer__email", "customer__risk_note", "total", "id"} & fields.keys()
    assert fields["status"]["choices"][1] == {"value": "sent", "label": "Awaiting payment"}
    queries = [{"measures": ["count"], "by": [name]} for name in fields]
    queries += [{"measures": [each["name"]]} for each in invoice["measures"]]
    answers = [run(query={"model": "shop.invoice", **query}) for query in queries]
    assert [answer for answer in answers if "error" in answer] == []
