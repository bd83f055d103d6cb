from io import BytesIO
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.browser.test_blocks_gallery import MONTHLY, USD, show, typed
from tests.support.fake_providers import Call

HOSTILE = '<img src="//example.invalid/x" onerror="alert(1)">'
NUMBERS = "SELECT id, number, total FROM demo_invoice ORDER BY id"

_CHART = """async () => {
    const { Chart } = await import("copilot/vendor/chart.js");
    const { config, data } = Chart.getChart(document.querySelector("canvas"));
    return { type: config.type, labels: data.labels, values: data.datasets[0].data };
}"""


@pytest.fixture
def page(browser):
    """Well to the west of the server."""
    with browser.new_context(locale="en-GB", timezone_id="Pacific/Honolulu") as context:
        yield context.new_page()


@pytest.fixture
def shown(chat, model):
    def shown(*calls):
        model.queue(list(calls), "There.")
        chat.ask("Show me")
        return chat.answer

    return shown


def drawn(chat):
    expect(chat.answer.locator("canvas[width]")).to_be_visible()
    return chat.evaluate(_CHART)


def choose(chat, item):
    chat.button("Options").click()
    chat.frame.get_by_role("menuitem", name=item).click()


def test_a_table_pages_sorts_and_links_without_loading_charts(shown, chat, visitor):
    answer = shown(show("table", "Invoices", NUMBERS, style=USD))
    expect(answer.locator("tbody tr")).to_have_count(10)

    chat.button("Next page").click()
    expect(answer).to_contain_text("11\N{EN DASH}20 of")
    chat.button("Total").click()
    expect(answer.locator("th[aria-sort=descending]")).to_have_text("Total")

    totals = answer.locator("td.amount").all_inner_texts()
    amounts = [float(text.strip("US$ ").replace(",", "")) for text in totals]
    assert amounts == sorted(amounts, reverse=True)
    assert not [request for request in visitor.requests if "chart" in request.url]

    link = answer.locator("tbody a").nth(1)
    number = link.inner_text()
    link.click()
    expect(visitor.page.locator("body")).to_contain_text(number)
    assert "invoice" in visitor.page.url


def test_dates_keep_their_day_and_missing_days_their_place(shown, chat):
    days = typed("day sales", ("2026-03-04", 3), ("2026-03-01", 1), ("2026-03-02", -2))
    shown(show("line_chart", "Sales", f"SELECT date(day) AS day, sales FROM ({days}) t"))

    chart = drawn(chat)

    assert chart["labels"] == [f"{day} Mar 2026" for day in (1, 2, 3, 4)]
    assert chart["values"] == [1, -2, None, 3]


def test_markup_stays_text_and_long_numbers_keep_their_digits(shown):
    rows = typed("id name amount", (2**53 + 1, HOSTILE, 2**53 + 3))
    tools = ["table", "list", "kpis", "donut_chart", "funnel", "detail"]
    callout = Call("show_callout", {"title": HOSTILE, "text": HOSTILE})

    answer = shown(*(show(tool, HOSTILE, rows) for tool in tools), callout)

    expect(answer.locator(".block-body", has_text=HOSTILE)).to_have_count(len(tools))
    expect(answer.locator("td")).to_have_text(
        ["9007199254740993", HOSTILE, "9,007,199,254,740,995"]
    )
    expect(answer.locator("img")).to_have_count(0)


def test_a_chart_offers_its_table_its_query_other_types_and_a_file(shown, chat, page, model):
    answer = shown(show("bar_chart", "Revenue by month", MONTHLY, style=USD))
    bars = drawn(chat)

    chat.button("Show as a table").click()
    expect(answer.locator("tbody tr").first).to_contain_text(bars["labels"][0])
    choose(chat, "Show as a line")
    assert drawn(chat) == {**bars, "type": "line"}

    choose(chat, "Show the query")
    expect(chat.frame.get_by_role("dialog")).to_contain_text(MONTHLY)
    chat.frame.get_by_role("dialog").get_by_role("button", name="Close").click()

    with page.expect_download() as download:
        choose(chat, "Export as CSV")
    assert download.value.suggested_filename == "revenue-by-month.csv"
    lines = Path(download.value.path()).read_text(encoding="utf-8-sig").splitlines()
    assert [float(line.split(",")[1]) for line in lines[1:]] == list(filter(None, bars["values"]))
    with page.expect_download() as download:
        choose(chat, "Export as XLSX")
    assert download.value.suggested_filename == "revenue-by-month.xlsx"
    sheet = openpyxl.load_workbook(BytesIO(Path(download.value.path()).read_bytes())).active
    assert [cell.value for cell in sheet["B"][1:]] == list(filter(None, bars["values"]))
    assert len(model.requests) == 2


def test_a_cut_result_says_so_and_is_given_no_total(shown, chat):
    many = "SELECT a.number, b.total FROM demo_invoice a, demo_invoice b"

    answer = shown(show("donut_chart", "Too many", many))

    expect(answer).to_contain_text("Cut short at 1,000 rows")
    assert drawn(chat)["type"] == "bar"


def test_a_dashboards_filters_run_its_blocks_again_with_no_model(shown, chat, model):
    rows = typed(
        "region day sales",
        ("North", "2026-01-10", 1),
        ("South", "2026-02-10", 20),
        ("Southeast", "2026-03-10", 300),
    )
    total = f"""SELECT SUM(sales) AS sales FROM ({rows}) t WHERE (:area IS NULL OR region = :area)
        AND (:q IS NULL OR region ILIKE :q) AND (:when_start IS NULL OR day >= :when_start)"""
    filters = [
        {"name": "area", "type": "select", "sql": f"SELECT region FROM ({rows}) t"},
        {"name": "q", "type": "search", "label": "Find"},
        {"name": "when", "type": "date_range"},
    ]
    blocks = show("kpis", "Sales", total), show("table", "Invoices", NUMBERS)
    answer = shown(*blocks, Call("show_dashboard", {"filters": filters}))
    figure = answer.locator("dd")
    expect(figure).to_have_text(["321"])

    chat.field("Area").select_option("South")
    expect(figure).to_have_text("20")
    expect(answer.get_by_text("Not filtered by")).to_have_text(["Not filtered by: Area"])
    chat.field("Area").select_option(label="All")
    chat.field("Find").fill("south")
    expect(figure).to_have_text("320")
    chat.field("When").select_option(label="Choose dates…")
    chat.field("From").fill("2026-03-01")
    expect(figure).to_have_text("300")

    assert len(model.requests) == 2
    chat.audit("blocks-dashboard")
