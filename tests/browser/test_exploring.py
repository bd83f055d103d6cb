"""The demo's home dashboard, explored with no model. Every expected figure is the ORM's."""

import json
import re
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal

import pytest
from playwright.sync_api import expect

from tests.browser.driver import PHONE
from tests.browser.test_dashboards import Dashboards, choose, submit
from tests.support.fake_providers import Call

FROM_THE_ORM = """
import json
from datetime import date
from django.utils import timezone
today = timezone.localdate()
year, month = divmod(today.year * 12 + today.month - 12, 12)
fields = ["number", "status", "issue_date", "total", "customer__name", "customer__industry"]
lines = InvoiceLine.objects.values_list("invoice__number", "product__category", "amount")
payments = Payment.objects.values_list("invoice__number", "method", "amount", "payment_date")
print(json.dumps({
    "today": today,
    "start": date(year, month + 1, 1),
    "invoices": list(Invoice.objects.values(*fields, "customer__rep__name")),
    "lines": list(lines),
    "payments": list(payments),
}, default=str))
"""
_MARK = """async ([title, index]) => {
    const { Chart } = await import("copilot/vendor/chart.js");
    const canvas = document.querySelector(`canvas[aria-label*="${title}"]`);
    const chart = Chart.getChart(canvas);
    const bar = chart.getDatasetMeta(0).data.at(index);
    const body = canvas.closest(".block-body");
    return {
        ...bar.getCenterPoint(),
        labels: chart.data.labels,
        values: chart.data.datasets.map(({ data }) => data),
        isClipped: body.scrollHeight > body.clientHeight,
    };
}"""


@pytest.fixture(scope="module")
def books(site):
    return json.loads(site.python(FROM_THE_ORM))


@pytest.fixture
def billed(books):
    """The invoices that count as revenue, by default in the last twelve months."""

    def billed(start=books["start"], end=books["today"], **equal):
        return [
            invoice
            for invoice in books["invoices"]
            if invoice["status"] != "void"
            and start <= invoice["issue_date"] <= end
            and all(invoice[name] == value for name, value in equal.items())
        ]

    return billed


@pytest.fixture
def home(visitor, model):
    view = Dashboards(visitor, "manager", "Sales")
    expect(view.frame.locator("canvas[width]")).to_have_count(4)
    yield view
    assert model.requests == []


def total(invoices):
    return sum(Decimal(invoice["total"]) for invoice in invoices)


def dollars(invoices):
    return f"${total(invoices):,.2f}"


def widget(view, title):
    return view.frame.locator("figure").filter(has=view.frame.get_by_title(title, exact=True))


def mark(view, title, index=0):
    expect(view.frame.locator(f"canvas[width][aria-label*='{title}']").last).to_be_visible()
    return view.evaluate(_MARK, [title, index])


def rows_behind(view, count):
    """The name and figure of each row in the open dialog, over the pages that `count` rows fill."""
    dialog, found = view.frame.get_by_role("dialog"), {}
    expect(dialog.locator("tfoot")).to_be_visible()
    for first in range(0, count, 10):
        if first:
            dialog.get_by_role("button", name="Next page").click()
            expect(dialog.locator(".block-pager")).to_contain_text(f"{first + 1}\N{EN DASH}")
        for line in dialog.locator("tbody tr").all_inner_texts():
            name, *_others, figure = line.split("\t")
            found[name.strip()] = Decimal(figure.strip("$ \n").replace(",", ""))
    # A void invoice is listed too, with no revenue.
    return {name: figure for name, figure in found.items() if figure}


def sums(pairs):
    found = Counter()
    for key, amount in pairs:
        found[key] += Decimal(amount)
    return found


def quarter(invoice):
    year, month, _day = invoice["issue_date"].split("-")
    return year, (int(month) - 1) // 3


def by_number(invoices):
    return {invoice["number"]: Decimal(invoice["total"]) for invoice in invoices}


def test_the_home_dashboard_says_what_each_figure_is_and_how_it_changed(home, books, billed):
    a_year_earlier = [f"{int(books[e][:4]) - 1}{books[e][4:]}" for e in ("start", "today")]
    now, before = billed(), billed(*a_year_earlier)
    change = (100 * (total(now) / total(before) - 1)).quantize(Decimal("0.1"), ROUND_HALF_UP)

    revenue = widget(home, "Invoiced").locator("dl > div").first
    expect(revenue.locator("dd")).to_have_text(
        [dollars(now), f"{change.normalize():+f}% against {dollars(before)}"]
    )
    assert len((top := mark(home, "Top customers"))["labels"]) == 10
    assert not top["isClipped"]
    expect(widget(home, "Payments by method").locator(".block-reading")).to_have_text("Written SQL")
    home.audit("explore-home", themes=("dark", "light"))

    reading = widget(home, "Revenue by month").locator(".block-reading")
    expect(reading).to_contain_text("Revenue by month of issue date")
    reading.click()
    expect(home.frame.get_by_role("dialog")).to_contain_text("invoices that are not void")
    home.audit("explore-definition")
    submit(home, "Close")
    widget(home, "Payments by method").locator(".block-reading").click()
    expect(home.frame.get_by_role("dialog")).to_contain_text(f':period_start"{books["start"]}"')


def test_beside_the_docked_chat_the_figures_are_level_and_whole(home, visitor):
    visitor.open_chat()
    body = widget(home, "Invoiced").locator(".block-body")
    expect(body.locator(".block-change")).to_have_count(4)
    assert body.evaluate("(body) => body.scrollHeight <= body.clientHeight")
    first, second, *_others = body.locator("dt + dd").all()
    assert first.bounding_box()["y"] == second.bounding_box()["y"]


def test_every_widget_equals_the_orm_under_the_filters(home, books, billed):
    start, end = f"{int(books['today'][:4]) - 1}-02-11", books["today"]
    whose = {"customer__rep__name": "Ana Souza"}
    found = [each for each in billed(start, end, **whose) if "e" in each["customer__name"].lower()]
    numbers = by_number(found)
    ever = by_number(e for e in billed("", end, **whose) if "e" in e["customer__name"].lower())
    paid = sums((number, amount) for number, _method, amount, _day in books["payments"])
    owed = sums(
        (each["customer__name"], numbers[each["number"]] - paid.get(each["number"], 0))
        for each in found
        if each["status"] == "overdue"
    )

    def totals(key):
        return sums((key(each), each["total"]) for each in found).values()

    home.field("Period").select_option("custom")
    home.field("From").fill(start)
    home.field("To").fill(end)
    home.field("Sales rep").select_option(label="Ana Souza")
    home.field("Customer").fill("e")
    expect(widget(home, "Invoiced").locator("dd:not(.block-change)")).to_have_text(
        [
            dollars(found),
            f"${total(found) / len(found):,.2f}",
            f"${sum(owed.values()):,.2f}",
            f"{float(100 * sum(paid.get(n, 0) for n in numbers) / total(found)):.1f}%".replace(
                ".0", ""
            ),
        ]
    )
    expect(home.frame.locator("[aria-busy=true]")).to_have_count(0)
    expect(home.text("Not filtered")).to_have_count(0)

    charts = {
        "Revenue by month": totals(lambda each: each["issue_date"][:7]),
        "Top customers": sorted(totals(lambda each: each["customer__name"]))[-10:],
        "Revenue by product category": sums(
            line[1:] for line in books["lines"] if line[0] in numbers
        ).values(),
        "Payments by method": sums(
            each[1:3] for each in books["payments"] if each[0] in ever and start <= each[3] <= end
        ).values(),
    }
    for title, expected in charts.items():
        [drawn] = mark(home, title)["values"]
        assert sorted(filter(None, drawn)) == sorted(map(float, expected)), title
    cells = widget(home, "Revenue by industry and quarter").locator("td[title]")
    written = set(cells.evaluate_all("cells => cells.map((cell) => cell.title)")) - {"$0.00"}
    assert written == {
        f"${n:,.2f}" for n in totals(lambda e: (quarter(e), e["customer__industry"]))
    }
    expect(widget(home, "Most overdue").locator(".amount")).to_have_text(
        [f"${amount:,.2f}" for amount in sorted(owed.values(), reverse=True)[:6]]
    )


def test_a_click_on_a_bar_opens_rows_that_add_up_to_it_under_the_filters(home, books, billed):
    home.field("Sales rep").select_option(label="Ana Souza")
    hers = billed(customer__rep__name="Ana Souza")
    expect(widget(home, "Invoiced").locator("dd").first).to_have_text(dollars(hers))
    expect(home.frame.locator("[aria-busy=true]")).to_have_count(0)
    month = [each for each in hers if each["issue_date"][:7] == books["start"][:7]]

    bar = mark(home, "Revenue by month")
    widget(home, "Revenue by month").locator("canvas").click(
        position={"x": bar["x"], "y": bar["y"]}
    )

    assert rows_behind(home, len(month)) == by_number(month)
    assert bar["values"][0][0] == float(total(month)) > 0
    expect(home.frame.get_by_role("dialog").locator("tfoot")).to_contain_text(dollars(month))
    home.audit("explore-rows", themes=("dark", "light"))


def test_the_keyboard_opens_the_rows_behind_a_bar_and_a_cell(home, page, billed):
    second = mark(home, "Top customers")["labels"][1]
    cursor = widget(home, "Top customers").locator(".block-cursor")
    cursor.focus()
    page.keyboard.press("ArrowDown")
    theirs = billed(customer__name=second)
    expect(cursor).to_have_accessible_name(f"{second}, Revenue: {dollars(theirs)}")
    page.keyboard.press("Enter")
    assert rows_behind(home, len(theirs)) == by_number(theirs)
    page.keyboard.press("Escape")
    expect(cursor).to_be_focused()

    widget(home, "Revenue by industry and quarter").locator("tbody button").first.focus()
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    second_quarter = sorted(set(map(quarter, billed())))[1]
    cell = [each for each in billed(customer__industry="energy") if quarter(each) == second_quarter]
    assert rows_behind(home, len(cell)) == by_number(cell)

    submit(home, "Filter the dashboard by Energy")
    expect(home.field("Industry")).to_have_value("energy")
    expect(widget(home, "Invoiced").locator("dd").first).to_have_text(
        dollars(billed(customer__industry="energy"))
    )


def test_a_blocks_menu_changes_its_period_and_bucket_and_breaks_it_down(
    chat, visitor, model, books, billed
):
    query = {"model": "demo.invoice", "measures": ["revenue"], "by": ["issue_date:month"]}
    arguments = {"title": "Monthly", "query": {**query, "period": "this_year"}}
    model.queue(Call("show_bar_chart", arguments), "There.")
    chat.ask("Revenue by month")
    year = int(books["today"][:4]) - 1
    hers = billed(f"{year}-01-01", f"{year}-12-31", customer__rep__name="Ana Souza")

    choose(chat, "Options", "Change the period…")
    expect(chat.field("Period")).to_be_focused()
    chat.field("Period").select_option("last_year")
    chat.field("Interval").select_option("year")
    chat.field("Break down by").select_option("status")
    chat.field("Show as").select_option("stacked")
    expect(chat.frame.locator(".block-preview[aria-busy=false] canvas[width]")).to_be_visible()

    drawn = mark(chat, "Revenue by year")
    statuses = {each["status"] for each in hers}
    sums = [float(total(each for each in hers if each["status"] == status)) for status in statuses]
    assert drawn["labels"] == [str(year)]
    assert sorted(value for [value] in drawn["values"] if value) == sorted(sums)
    assert len(model.requests) == 2
    chat.audit("explore-controls", themes=("dark", "light"))

    visitor.expect_error("400.*blocks/run")
    chat.field("Break down by").select_option("lines__product__category")
    expect(chat.frame.get_by_role("alert")).to_contain_text("do not add up")


def test_a_ranking_at_the_foot_of_the_window_is_broken_down_whole(home, billed):
    options = widget(home, "Top customers").get_by_role("button", name="Options")
    options.evaluate("button => button.scrollIntoView({ block: 'end' })")
    options.click()

    expect(home.frame.get_by_role("menu")).to_be_in_viewport(ratio=0.99)
    home.frame.get_by_role("menuitem", name="Break down by…").click()
    home.field("Break down by").select_option("status")

    drawn = mark(home, "Revenue by customer and status")["values"]
    parts = sums(((each["customer__name"], each["status"]), each["total"]) for each in billed())
    assert sorted(n for line in drawn for n in line if n) == sorted(map(float, parts.values()))


def test_a_click_outside_the_frame_closes_a_menu(home, visitor):
    widget(home, "Top customers").get_by_role("button", name="Options").click()
    expect(home.frame.get_by_role("menu")).to_be_visible()

    visitor.page.locator("body").click(position={"x": 1, "y": 1})

    expect(home.frame.get_by_role("menu")).to_be_hidden()


def test_a_figure_with_nothing_to_compare_it_with_says_so(chat, model, books):
    period = {"field": "issue_date", "start": "2000-01-01", "end": books["today"]}
    query = {"model": "demo.invoice", "measures": ["total__avg"], "period": period}
    arguments = {"title": "Ever", "query": {**query, "compare": "previous_period"}}
    model.queue(Call("show_kpis", arguments), "There.")

    chat.ask("The average invoice, against the time before")

    expect(chat.frame.locator(".block-change")).to_have_text("No earlier figure")


def test_exploring_a_widget_starts_from_the_dashboards_filters(home, billed):
    home.field("Industry").select_option("energy")
    theirs = billed(customer__industry="energy")
    expect(widget(home, "Invoiced").locator("dd").first).to_have_text(dollars(theirs))
    expect(home.frame.locator("[aria-busy=true]")).to_have_count(0)

    widget(home, "Revenue by month").get_by_role("button", name="Options").click()
    home.frame.get_by_role("menuitem", name="Change the interval…").click()
    home.field("Interval").select_option("quarter")

    [drawn] = mark(home, "Revenue by quarter of")["values"]
    quarters = sums((quarter(each), each["total"]) for each in theirs)
    assert list(filter(None, drawn)) == [float(quarters[key]) for key in sorted(quarters)]
    assert home.frame.locator(".block-preview canvas").bounding_box()["height"] > 200
    home.audit("explore-widget")


def test_a_widget_is_made_from_the_controls_on_a_phone(visitor, site, model, books, billed):
    headers = {"Authorization": f"Bearer {site.token('bruno')}"}
    url = f"{visitor.url}/embed/v1/dashboards"
    visitor.page.request.post(url, data={"title": "Built"}, headers=headers)
    view = Dashboards(visitor, "bruno", "Built")
    visitor.page.set_viewport_size(PHONE)

    view.button("Add widget").click()
    view.button("New widget").click()
    view.field("Records").select_option(label="Invoices")
    view.field("Figure").select_option(label="Revenue")
    view.field("Group by").select_option("customer")
    view.field("Only").select_option(label="Paid")
    view.field("Period").select_option("last_12_months")
    view.field("Groups").select_option("5")
    view.field("Show as").select_option("list")
    expect(view.frame.locator(".block-preview[aria-busy=false] li")).to_have_count(5)
    dialog = view.frame.get_by_role("dialog", name="New widget")
    assert dialog.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
    view.audit("explore-builder")
    submit(view, "Add")

    expect(view.frame.get_by_role("dialog")).to_have_count(0)
    paid = billed(status="paid", customer__rep__name="Bruno Lima")
    names = {each["customer__name"] for each in paid}
    best = sorted(([e for e in paid if e["customer__name"] == n] for n in names), key=total)[::-1]
    expect(widget(view, "Revenue by customer").locator("li .amount")).to_have_text(
        [dollars(invoices) for invoices in best[:5]]
    )
    assert model.requests == []


def test_the_docked_chat_shows_every_cell_of_the_rows_behind_a_bar(chat, model):
    query = {"model": "demo.invoice", "measures": ["revenue"], "by": ["customer"], "limit": 5}
    model.queue(Call("show_bar_chart", {"title": "Best", "query": query}), "Here.")
    chat.ask("Who are my best customers?")
    chat.frame.locator(".block-cursor").press("Enter")
    table = chat.frame.get_by_role("dialog").locator(".block-table")
    expect(table.get_by_role("columnheader", name="Status")).to_be_in_viewport(ratio=1)
    assert table.evaluate("(table) => table.scrollWidth <= table.clientWidth")
    chat.audit("rows-behind-docked")


def test_in_portuguese_the_readings_periods_and_figures_are_too(visitor, billed):
    visitor.set_cookies(django_language="pt-br")
    view = Dashboards(visitor, "carla", path="/")
    hers = dollars(billed(customer__rep__name="Carla Mendes")).translate(str.maketrans(",.", ".,"))

    figure = widget(view, "Invoiced").locator("dd").first
    expect(figure).to_have_text(f"US$ {hers[1:]}")
    expect(widget(view, "Revenue by month").locator(".block-reading")).to_contain_text(
        "Receita por"
    )
    expect(view.frame.locator(".block-heatmap th").first).to_have_text(re.compile(r"T\d \d{4}"))
    view.audit("explore-portuguese")

    figure.get_by_role("button").click()
    expect(view.frame.get_by_role("dialog").locator("tfoot")).to_have_text(f"GeralUS$ {hers[1:]}")
