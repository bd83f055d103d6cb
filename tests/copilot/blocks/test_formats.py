"""What a block is told of its columns. A wrong unit is a wrong figure."""

from datetime import timedelta
from functools import partial

import pytest

import mcp_tools
from copilot.blocks.data import tabulate
from copilot.blocks.export import as_csv
from mcp_tools.registry import registry as site
from tests.copilot.blocks.making import block_for
from tests.shop.models import Invoice, Product

GBP = {"unit": "GBP"}
BARE = {"unit": "", "format": "number"}
LINES = "FROM shop_invoiceline l JOIN shop_product p ON p.id = l.product_id"


@pytest.fixture(autouse=True)
def _turns_and_tools_run_on_other_threads(db):
    """These run on the test's own thread."""


@pytest.fixture
def block(ana, shop):
    return partial(block_for, ana)


@pytest.fixture
def units(monkeypatch):
    for model, units in {Invoice: {"total": "USD"}, Product: {"price": "EUR"}}.items():
        manifest = site.tools[f"shop.list_{model._meta.model_name}"].manifest
        monkeypatch.setattr(manifest, "units", units)
        monkeypatch.setattr(manifest, "_columns", {})


def hint(block, column, key):
    return block.get("hints", {}).get(column, {}).get(key)


@pytest.mark.parametrize(
    "other",
    [
        "SUM(total) / SUM(total + 1)",
        "ROUND(100.0 * COUNT(due_on) / COUNT(*), 1)",
        "COUNT(*)",
        "AVG(units)",
    ],
)
def test_a_currency_goes_on_money_and_not_on_the_figures_beside_it(block, other):
    sql = f"WITH t AS (SELECT SUM(total) AS a, {other} AS b FROM shop_invoice) SELECT * FROM t"

    shown = block("kpis", sql=sql, style=GBP)

    assert (hint(shown, "a", "style"), hint(shown, "b", "style")) == (None, BARE)


def test_a_percentage_goes_on_the_ratio_and_not_on_the_money_beside_it(block):
    sql = "SELECT SUM(total) AS a, SUM(total) / SUM(total + 1) AS b FROM shop_invoice"

    shown = block("kpis", sql=sql, style={"format": "percent"})

    assert hint(shown, "a", "style") == BARE
    assert hint(shown, "b", "style") == {"unit": "", "format": "percent"}


@pytest.mark.parametrize(
    ("output", "unit"),
    [
        ("MAX(i.total)", "USD"),
        ("COALESCE(SUM(CASE WHEN status = 'paid' THEN total ELSE 0 END), 0)", "USD"),
        ("ROUND(SUM(total) / COUNT(*), 2)", "USD"),
        ("MAX(total) - MIN(total)", "USD"),
        ("(SELECT AVG(price) FROM shop_product)", "EUR"),
        ("SUM(total) / 1000", None),
        ("SUM(total * 5.2)", None),
        ("SUM(total) + (SELECT MAX(price) FROM shop_product)", None),
    ],
)
def test_sql_keeps_a_fields_unit_wherever_its_arithmetic_does(block, units, output, unit):
    shown = block(sql=f"SELECT x AS y FROM (SELECT {output} AS x FROM shop_invoice i) t", style=GBP)

    assert hint(shown, "y", "style") == (unit and {"unit": unit})


@pytest.mark.parametrize(
    "output", ["SUM(l.quantity * p.price)", "SUM(p.price * l.quantity) / SUM(l.quantity)"]
)
def test_a_price_keeps_its_currency_through_a_quantity(block, units, output):
    shown = block("kpis", sql=f"SELECT {output} AS x {LINES}", style=GBP)

    assert hint(shown, "x", "style") == {"unit": "EUR"}


@pytest.mark.parametrize(
    ("figure", "is_fraction"),
    [
        ("MIN(total) / MAX(total)", True),
        ("(MAX(total) - MIN(total)) * 1.0 / NULLIF(SUM(total), 0)", True),
        ("AVG(CASE WHEN status = 'paid' THEN 1.0 ELSE 0 END)", True),
        ("ROUND(100.0 * SUM(CASE WHEN status = 'paid' THEN 1 END) / COUNT(*), 1)", False),
        ("100 - MIN(total) / MAX(total) * 100", False),
        ({"formula": "total__min / total__max"}, True),
        ({"formula": "100 * due_on__count / count"}, False),
    ],
)
def test_a_lone_ratio_is_never_money_and_is_a_percentage_on_its_own_scale(
    block, figure, is_fraction
):
    source = {"sql": f"SELECT {figure} AS x FROM shop_invoice"}
    if isinstance(figure, dict):
        source = {"query": {"model": "shop.invoice", "measures": [{"as": "x", **figure}]}}

    assert hint(block("kpis", style=GBP, **source), "x", "style") == BARE
    for style in ({"unit": "%"}, {"format": "percent"}):
        shown = style | hint(block("kpis", style=style, **source), "x", "style")
        assert shown["unit"] == ("" if is_fraction else "%")
        assert (shown.get("format") == "percent") == is_fraction


def test_a_count_of_the_earlier_period_is_not_money_either(block):
    period = {"field": "due_on", "name": "this_year"}
    query = {"model": "shop.invoice", "measures": ["count"], "period": period}

    shown = block("kpis", query=query | {"compare": "previous_year"}, style=GBP)

    assert hint(shown, "count:previous", "style") == BARE


def test_a_union_of_two_currencies_claims_neither(block, units):
    shown = block(sql="SELECT total FROM shop_invoice UNION ALL SELECT price FROM shop_product")

    assert hint(shown, "total", "style") is None


def test_a_list_has_its_fields_units_and_places_and_says_what_it_lists(block, units):
    fields = ["quantity", "invoice__total", "product__price"]
    args = {"fields": fields, "filters": {"invoice__status": "sent", "quantity__gte": 1}}

    shown = block(source={"tool": "shop.list_invoiceline", "args": args})

    assert [hint(shown, name, "style") for name in fields] == [
        None,
        {"unit": "USD"},
        {"unit": "EUR"},
    ]
    assert hint(shown, "invoice__total", "places") == 2
    assert shown["reading"] == (
        "Invoice lines where status of invoice is Awaiting payment and quantity ≥ 1"
    )


@pytest.mark.parametrize("bucket", ["week", "quarter", "year"])
def test_a_truncated_date_names_its_period_and_its_field(block, bucket):
    sql = f"SELECT date_trunc('{bucket}', created_at) AS t, COUNT(*) FROM shop_invoice GROUP BY 1"

    shown = block("bar", sql=sql)

    assert hint(shown, "t", "bucket") == bucket
    assert hint(shown, "t", "field") == "shop.invoice.created_at"


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT status, AVG(total) AS x FROM shop_invoice GROUP BY 1", "do not add up to a whole"),
        ("SELECT status, COUNT(DISTINCT customer_id) FROM shop_invoice GROUP BY 1", "do not add"),
        ("SELECT number, SUM(total) OVER (ORDER BY id) AS x FROM shop_invoice", "do not add"),
        ("SELECT number, total FROM shop_invoice ORDER BY 2 DESC LIMIT 2", "left out"),
    ],
)
def test_figures_that_make_no_whole_are_not_drawn_or_offered_as_a_donut(block, sql, cause):
    assert cause in block("donut", sql=sql)["notAdded"]
    assert "donut" not in [each["type"] for each in block("bar", sql=sql).get("alternatives", [])]


def test_sums_within_their_limit_make_a_donut(block):
    sql = "SELECT status, SUM(total) AS x FROM shop_invoice GROUP BY 1 LIMIT 50"

    assert "notAdded" not in block("donut", sql=sql)


def test_amounts_in_two_currencies_are_not_stacked(block, units):
    sql = f"SELECT l.id, p.price, i.total {LINES} JOIN shop_invoice i ON i.id = l.invoice_id"

    assert "different units" in block("bar", sql=sql, style={"stacked": True})["notAdded"]


def test_rows_are_not_joined_by_a_masked_label(block):
    args = {"fields": ["customer__email", "number", "total"]}
    mapping = {"label": "customer__email", "series": "number"}

    with pytest.raises(mcp_tools.ToolError, match="is masked"):
        block("bar", source={"tool": "shop.list_invoice", "args": args}, map=mapping)


def test_a_hosts_durations_are_charted_and_its_notes_shown(block, registry):
    @mcp_tools.tool(risk="read", namespace="shop", permission="shop.view_invoice")
    def hours(caller) -> dict:
        """Time spent."""
        return {"rows": [{"who": "Ana", "spent": timedelta(hours=8)}], "notes": ["Up to Friday."]}

    shown = block("bar", source={"tool": "shop.hours"})

    assert (shown["types"], shown["map"]["value"]) == (["text", "duration"], "spent")
    assert shown["notes"] == ["Up to Friday."]


def test_a_duration_is_exported_as_a_spreadsheet_reads_one():
    data = tabulate([{"spent": "P1DT12H05M09S"}])

    assert as_csv(data, "en").decode("utf-8-sig").split() == ["spent", "36:05:09"]


@pytest.mark.parametrize(
    ("rest", "column", "unit"),
    [
        ("price AS x, price_currency AS c FROM market_listing", "c", ""),
        ("SUM(price * 2) AS x, price_currency AS c FROM market_listing GROUP BY 2", "c", ""),
        ("SUM(price) AS x FROM market_listing WHERE price_currency = 'EUR'", None, "EUR"),
    ],
)
def test_money_takes_its_own_rows_currency_and_never_the_specs(block, market, rest, column, unit):
    shown = block(sql=f"SELECT {rest}", style=GBP)

    assert hint(shown, "x", "currencyColumn") == column
    assert hint(shown, "x", "style") == {"unit": unit}


def test_a_ratio_of_two_amounts_is_in_no_currency(block, market):
    sql = """SELECT SUM(price) AS x, MIN(price) / MAX(price) AS ratio, COUNT(price) AS n
        FROM market_listing WHERE price_currency = 'USD'"""

    shown = block("kpis", sql=sql, style=GBP)

    assert [hint(shown, name, "style")["unit"] for name in shown["columns"]] == ["USD", "", ""]


def test_a_list_gives_an_amount_its_currency(block, market):
    shown = block(source={"tool": "market.list_order", "args": {"fields": ["listing__price"]}})

    assert hint(shown, "listing__price", "currencyColumn") == "listing__price_currency"
