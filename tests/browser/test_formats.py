"""How figures are written. The server's own blocks, of the market's rows, are drawn on a page."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.test_blocks_gallery import typed
from tests.copilot.blocks.making import block_for
from tests.market.models import Listing

pytestmark = pytest.mark.django_db

LISTINGS = {"model": "market.listing"}
_DRAW = """async (block) => {
    const { Block } = await import("copilot/blocks/index.js");
    const { html, render } = await import("copilot/vendor/preact.js");
    const holder = document.createElement("section");
    document.querySelector("#drawn")?.remove();
    document.body.prepend(Object.assign(holder, { id: "drawn" }));
    render(html`<${Block} block=${block} />`, holder);
}"""
_CHART = """async () => {
    const { Chart } = await import("copilot/vendor/chart.js");
    const { config, data, scales } = Chart.getChart(document.querySelector("canvas"));
    const ticks = (scale) => scale.ticks.map(({ label }) => label);
    return {
        type: config.type,
        labels: data.labels,
        isStacked: scales.y.options.stacked,
        axes: Object.values(scales).filter(({ type }) => type === "linear").map(ticks),
    };
}"""


@pytest.fixture
def draw(chat, admin_user, market):
    def draw(type, **spec):
        chat.evaluate(_DRAW, block_for(admin_user, type, **spec))
        expect(chat.frame.locator("#drawn .block-body > *").first).to_be_visible()
        return chat.frame.locator("#drawn")

    return draw


def chart(chat):
    expect(chat.frame.locator("canvas[width]")).to_be_visible()
    return chat.evaluate(_CHART)


def test_each_value_has_its_currency_its_places_and_its_length_of_time(draw, chat, market):
    fields = ["name", "price", "price_currency", "rate", "lead_time"]
    listed = {"tool": "market.list_listing", "args": {"fields": fields, "limit": 2}}
    sql = f"SELECT {', '.join(fields)} FROM market_listing ORDER BY id LIMIT 2"

    for source in ({"source": listed}, {"sql": sql}):
        amounts = draw("table", style={"unit": "GBP"}, map={"value": "price"}, **source)
        expect(amounts.locator("td.amount")).to_have_text(
            ["$10.00", str(market.lamp.rate), "8 h", "€10.00", "0.5000", "2 d 30 min"]
        )

    draw(
        "bar",
        query={
            **LISTINGS,
            "measures": ["lead_time__sum"],
            "by": ["name"],
            "filters": {"name": "lamp"},
        },
    )
    assert "8\xa0h" in chart(chat)["axes"][0]


def test_amounts_in_two_currencies_are_neither_added_nor_given_one_sign(draw, chat):
    sql = "SELECT name, price, price_currency FROM market_listing"

    shown = draw("donut", sql=sql, style={"unit": "USD"})

    drawn = chart(chat)
    assert drawn["type"] == "bar"
    assert not any(sign in "".join(drawn["axes"][0]) for sign in "$€")
    expect(shown).to_contain_text("may be in different currencies")

    by_currency = {**LISTINGS, "measures": ["price__sum"], "by": ["price_currency"]}
    dollars = sum(each.price for each in Listing.objects.filter(price_currency="USD")).amount
    table = draw("table", query=by_currency)
    expect(table.locator("td.amount")).to_have_text([f"${dollars}", "€10.00", ""])


def test_a_ratio_beside_money_is_no_money(draw):
    sql = "SELECT SUM(total) AS sales, MIN(total) / MAX(total) AS ratio FROM market_order"

    expect(draw("kpis", sql=sql, style={"unit": "GBP"}).locator("dd")).to_have_text(
        ["£105.00", "0.05"]
    )


def test_years_and_quarters_are_labelled_as_such(draw, chat, market):
    for at, listing in enumerate([market.lamp, market.desk, market.safe]):
        day = datetime(2025, 11, 5, tzinfo=UTC) + at * timedelta(days=90)
        Listing.objects.filter(pk=listing.pk).update(listed_at=day)
    labels = {"year": ["2025", "2026"], "quarter": ["Q4 2025", "Q1 2026", "Q2 2026"]}

    for bucket, expected in labels.items():
        sql = f"SELECT date_trunc('{bucket}', listed_at), COUNT(*) FROM market_listing GROUP BY 1"
        query = {**LISTINGS, "measures": ["count"], "by": [f"listed_at:{bucket}"]}
        for source in ({"sql": sql}, {"query": query}):
            draw("line", **source)
            assert chart(chat)["labels"] == expected


def test_a_heatmaps_axes_are_in_natural_order_whatever_the_rows_order(draw):
    by_size = typed("hour day n", (14, "Wed", 9), (9, "Fri", 7), (10, "Mon", 5), (9, "Wed", 1))
    as_written = typed(
        "size aisle n",
        ("S", "A10", 1),
        ("M", "A10", 1),
        ("M", "A2", 1),
        ("L", "A2", 1),
        ("S", "B", 1),
        ("L", "B", 1),
        ("L", "A10", 1),
    )
    orders = {by_size: "9 10 14 Mon Wed Fri", as_written: "S M L A2 A10 B"}

    for sql, order in orders.items():
        label, series = ("hour", "day") if sql == by_size else ("size", "aisle")
        shown = draw("heatmap", sql=sql, map={"label": label, "series": series})
        expect(shown.locator("th")).to_have_text(order.split())
