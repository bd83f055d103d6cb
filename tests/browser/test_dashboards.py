import json
from functools import cache

import pytest
from playwright.sync_api import expect

from tests.browser.driver import PHONE, Chat, Visitor
from tests.browser.test_blocks_gallery import show, typed
from tests.support.fake_providers import Call

BY_STATUS = "SELECT status, COUNT(*) AS invoices FROM demo_invoice GROUP BY 1 ORDER BY 1"
AREAS = typed("area sales", ("North", 1), ("South", 20))
COUNT_BY_HAND = """
import json
from collections import Counter
def count(**scope):
    counts = Counter(Invoice.objects.filter(**scope).values_list("status", flat=True))
    return [counts[status] for status in sorted(counts)]
print(json.dumps([count(), count(customer__rep__user__username="bruno")]))
"""
LAST_CUSTOMER = """
import json
last = Customer.objects.filter(rep__user__username="bruno", invoices__isnull=False).latest("name")
print(json.dumps([last.name, last.invoices.count()]))
"""
SAVE_REPEATING = """
from dashboards.models import Widget
widget = Widget.objects.get(pk=ID)
widget.spec["source"]["args"]["sql"] = (
    "SELECT COUNT(i.number) AS n FROM demo_invoice i JOIN demo_invoiceline l ON l.invoice_id = i.id"
)
widget.save()
print(InvoiceLine.objects.filter(invoice__customer__rep__user__username="bruno").count())
"""
_DRAWN = """async () => {
    const { Chart } = await import("copilot/vendor/chart.js");
    return Chart.getChart(document.querySelector("canvas")).data.datasets[0].data;
}"""


class Dashboards(Chat):
    """The frame on the demo's page."""

    def __init__(self, visitor, username, title=None, path="/dashboards/"):
        super().__init__(visitor.page, "#content iframe, main iframe")
        visitor.sign_in(username)
        visitor.go(path)
        if title:
            self.frame.get_by_role("link", name=title, exact=True).click()
            expect(self.heading).to_have_text(title)

    def audit(self, state, **options):
        """The frame is transparent, and axe-core cannot see the page behind it."""
        self.evaluate("() => { document.body.style.background = 'var(--copilot-background)' }")
        super().audit(state, **options)

    @property
    def heading(self):
        return self.frame.locator("h1")

    @property
    def titles(self):
        return self.frame.locator("figcaption h3")


def choose(view, menu, item):
    view.button(menu).click()
    view.frame.get_by_role("menuitem", name=item, exact=True).click()


def submit(view, action):
    view.frame.get_by_role("dialog").get_by_role("button", name=action, exact=True).click()


def drawn(view):
    expect(view.frame.locator("canvas[width]")).to_be_visible()
    return view.evaluate(_DRAWN)


@pytest.fixture(scope="module")
def token_of(site):
    return cache(site.token)


@pytest.fixture
def call(visitor, token_of):
    """The API, as Bruno."""

    def call(method, path, body=None):
        headers = {"Authorization": f"Bearer {token_of('bruno')}"}
        url = f"{visitor.url}/embed/v1/{path}"
        response = visitor.page.request.fetch(url, method=method, data=body, headers=headers)
        assert response.ok, response.text()
        return response.json()

    return call


@pytest.fixture
def board(call, request):
    """Bruno's, with A and B side by side, and C under A."""
    specs = [{"type": "table", "title": title, "sql": AREAS} for title in "ABC"]
    layout = [{"widgetId": call("POST", "widgets", s)["id"], "w": 6, "h": 2} for s in specs]
    return call("POST", "dashboards", {"title": request.node.name[5:25], "layout": layout})


def test_from_an_answer_to_a_shared_dashboard_with_each_viewers_numbers(visitor, model, site):
    everyones, brunos = json.loads(site.python(COUNT_BY_HAND))
    assert everyones != brunos
    visitor.sign_in("manager")
    visitor.go("/admin/")
    chat = visitor.open_chat()
    model.queue(show("bar_chart", "Invoices by status", BY_STATUS), "Most are paid.")
    chat.ask("How many invoices are there in each status?")
    assert drawn(chat) == everyones
    first_turn = len(model.requests)

    choose(chat, "Options", "Add to a dashboard")
    chat.field("Dashboard").select_option(label="New dashboard…")
    chat.field("The new dashboard's title").fill("Billing")
    chat.audit("dashboard-pin")
    submit(chat, "Add")
    submit(chat, "Done")

    view = Dashboards(visitor, "manager", "Billing")
    view.button("Share").click()
    expect(view.text("titles, filters and queries")).to_be_visible()
    view.field("Sales reps").check()
    view.audit("dashboard-share")
    submit(view, "Save")
    expect(view.text("Shared by you")).to_be_visible()
    view.button("Edit").click()
    view.button("Add widget").click()
    expect(view.text("will see the widget's title and query")).to_be_visible()
    view.audit("dashboard-add-widget")
    assert view.evaluate("() => document.documentElement.scrollWidth <= innerWidth")

    view = Dashboards(visitor, "bruno", "Billing")
    assert drawn(view) == brunos
    expect(view.text("Shared by Marta Reis")).to_be_visible()
    expect(view.button("Edit")).to_have_count(0)
    assert len(model.requests) == first_turn


def test_the_start_page_shows_the_shared_sales_dashboard_and_filters_it(visitor, model):
    view = Dashboards(visitor, "ana", path="/")
    expect(view.frame.locator("canvas[width]")).to_have_count(4)
    expect(view.frame.get_by_role("alert")).to_have_count(0)
    expect(view.field("Sales rep").locator("option")).to_have_text(["All", "Ana Souza"])
    view.audit("dashboard-home", themes=("dark", "light"))

    view.field("Customer").fill("acme")
    top = view.frame.locator("figure", has_text="Top customers")
    top.get_by_role("button", name="Show as a table").click()
    expect(top.locator("tbody tr")).to_have_count(1)
    expect(top).to_contain_text("Acme")

    visitor.page.set_viewport_size(PHONE)
    expect(view.frame.locator(".board-column figure")).to_have_count(7)
    visitor.page.wait_for_function("""() => {
        const page = document.querySelector("main iframe").contentDocument.documentElement;
        return page.scrollWidth <= page.clientWidth && page.scrollHeight <= page.clientHeight;
    }""")
    assert model.requests == []


def test_widgets_move_and_resize_by_keyboard_and_by_pointer(visitor, board, call, page):
    view = Dashboards(visitor, "bruno", board["title"])
    view.button("Edit").click()
    names = {widget["id"]: widget["title"] for widget in board["widgets"]}

    def after(change, *arguments):
        with page.expect_response(lambda response: response.request.method == "PATCH"):
            change(*arguments)
        layout = call("GET", f"dashboards/{board['id']}")["layout"]
        return {names[cell["widgetId"]]: [cell[key] for key in "xywh"] for cell in layout}

    def drag(target, across):
        target.hover()  # which waits until it has stopped moving
        box = target.bounding_box()
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] / 2 + across, box["y"] + box["height"] / 2, steps=6)
        page.mouse.up()

    handle, press = view.frame.get_by_role("application", name="A"), page.keyboard.press
    handle.focus()
    assert after(press, "ArrowDown") == {"C": [0, 0, 6, 2], "B": [6, 0, 6, 2], "A": [0, 2, 6, 2]}
    assert after(press, "Shift+ArrowLeft")["A"] == [0, 2, 5, 2]
    assert after(press, "ArrowUp")["A"] == [0, 0, 5, 2]
    assert after(press, "ArrowRight")["A"] == [1, 0, 5, 2]
    assert after(press, "ArrowRight") == {"B": [1, 0, 6, 2], "A": [7, 0, 5, 2], "C": [0, 2, 6, 2]}
    view.audit("dashboard-editing")

    column = view.frame.locator(".grid-stack").bounding_box()["width"] / 12
    last = view.frame.locator(".grid-stack-item", has=view.button("Actions for C"))
    assert after(drag, last.locator(".board-handle"), 2 * column)["C"] == [2, 2, 6, 2]
    assert after(drag, last.locator(".ui-resizable-se"), 3 * column)["C"] == [2, 2, 9, 2]

    assert after(choose, view, "Actions for B", "Remove").keys() == {"A", "C"}
    view.button("Add widget").click()
    assert after(view.button("B").first.click).keys() == {"A", "B", "C"}
    expect(view.frame.locator(".grid-stack-item table")).to_have_count(3)
    view.button("Done").click()
    expect(view.titles).to_have_text(["A", "C", "B"])


def test_a_stale_page_loses_no_widget_and_trying_again_keeps_its_move(visitor, board, call, page):
    view = Dashboards(visitor, "bruno", board["title"])
    view.button("Edit").click()
    view.frame.get_by_role("application", name="A").focus()
    path = f"dashboards/{board['id']}"
    call("POST", f"{path}/widgets", {"type": "table", "title": "Pinned", "sql": AREAS})
    visitor.expect_error("ERR_FAILED")
    visitor.expect_error("409")
    page.route(f"**/{path}?*", lambda route: route.abort(), times=1)

    page.keyboard.press("Shift+ArrowLeft")
    view.button("Try again").click()

    expect(view.titles).to_have_count(4)
    saved = call("GET", path)
    cells = zip(saved["widgets"], saved["layout"], strict=True)
    assert {w["title"]: cell["w"] for w, cell in cells} == {"A": 5, "B": 6, "C": 6, "Pinned": 12}


@pytest.mark.parametrize("path", ["/", "/dashboards/"])
def test_the_open_dashboard_and_its_filters_survive_a_reload_of_the_hosts_page(visitor, page, path):
    view = Dashboards(visitor, "ana", path=path)
    expect(view.heading).to_have_text("Sales")
    assert "#" not in page.url
    view.field("Period").select_option("custom")
    view.field("From").fill("2020-03-25")
    view.field("Customer").fill("acme & 100%")
    page.wait_for_url("**#dashboard/*?period=2020-03-25..&customer=acme+%26+100%25")

    page.reload()

    expect(view.field("Customer")).to_have_value("acme & 100%")
    expect(view.field("From")).to_have_value("2020-03-25")
    expect(view.frame.locator("figure", has_text="Top customers")).to_contain_text("No data")


def test_an_owner_adds_a_filter_picks_its_field_for_a_widget_and_searches_it(visitor, call, site):
    name, count = json.loads(site.python(LAST_CUSTOMER))
    specs = [
        {"title": "Asked", "query": {"model": "demo.invoice", "measures": ["count"]}},
        {"title": "Written", "sql": "SELECT COUNT(*) AS n FROM demo_invoice"},
    ]
    layout = [{"widgetId": call("POST", "widgets", {"type": "table", **s})["id"]} for s in specs]
    call("POST", "dashboards", {"title": "Counts", "layout": [c | {"h": 3} for c in layout]})
    view = Dashboards(visitor, "bruno", "Counts")
    view.button("Edit").click()
    view.button("Filters").click()
    view.field("Add a filter").select_option("select:demo.customer.id")
    view.audit("dashboard-filters")
    submit(view, "Save")
    view.button("Done").click()

    view.button("Search the choices of Customer").click()
    view.field("Search").fill(name.upper())
    expect(view.frame.locator(".filter-choices button")).to_have_count(1)
    view.audit("dashboard-choices")
    view.button(name).click()
    asked, written = (view.frame.locator("figure", has_text=spec["title"]) for spec in specs)
    expect(asked.locator("tbody td")).to_have_text(str(count))
    expect(written).to_contain_text("Not filtered by: Customer")
    view.audit("dashboard-unfiltered")

    view.button("Choose a field…").click()
    dialog = view.frame.get_by_role("dialog")
    dialog.get_by_label("Customer").select_option("demo.invoice.customer")
    view.audit("dashboard-widget-fields")
    submit(view, "Save")
    expect(written.locator("tbody td")).to_have_text(str(count))
    expect(written).not_to_contain_text("Not filtered")


def test_an_owner_confirms_with_one_click_that_repeated_rows_are_meant(visitor, board, site):
    expected = site.python(SAVE_REPEATING.replace("ID", str(board["widgets"][0]["id"]))).strip()
    view = Dashboards(visitor, "bruno", board["title"])
    expect(view.frame.get_by_role("alert")).to_contain_text("some rows more than once")
    view.audit("dashboard-repeats")

    view.button("The repetition is meant").click()

    expect(view.frame.locator("tbody").first).to_have_text(expected)


def test_an_owner_duplicates_renames_and_deletes(visitor, board):
    view = Dashboards(visitor, "bruno", board["title"])
    choose(view, "Dashboard options", "Duplicate")
    expect(view.heading).to_have_text(f"Copy of {board['title']}")
    choose(view, "Dashboard options", "Rename")
    view.field("Title").fill("<b>Mine</b>")
    submit(view, "Save")
    expect(view.heading).to_have_text("<b>Mine</b>")
    choose(view, "Dashboard options", "Delete")
    submit(view, "Delete")
    expect(view.heading).to_have_text("Sales")
    expect(view.text("<b>Mine</b>")).to_have_count(0)


def test_print_gives_every_row_of_a_table_in_its_order(visitor, call, page):
    spec = {"type": "table", "title": "Long", "sql": typed("n", *zip(range(25)))}
    layout = [{"widgetId": call("POST", "widgets", spec)["id"]}]
    call("POST", "dashboards", {"title": "On paper", "layout": layout})
    view = Dashboards(visitor, "bruno", "On paper")
    view.button("N").click()
    page.emulate_media(media="print")
    appendix = view.frame.locator(".block-appendix")

    view.evaluate("() => dispatchEvent(new Event('beforeprint'))")
    expect(appendix.get_by_role("heading")).to_have_text("Long")
    expect(appendix.get_by_role("cell")).to_have_text([str(n) for n in reversed(range(25))])

    view.evaluate("() => dispatchEvent(new Event('afterprint'))")
    expect(appendix).to_be_empty()


def test_a_failed_refresh_leaves_no_old_figures(visitor, board, page):
    view = Dashboards(visitor, "bruno", board["title"], "/admin/copilot_dashboards/mydashboards/")
    expect(view.frame.locator("table")).to_have_count(3)
    visitor.expect_error("ERR_FAILED")
    page.route("**/render?*", lambda route: route.abort(), times=1)
    view.button("Refresh").click()
    expect(view.frame.locator("table")).to_have_count(0)
    view.audit("dashboard-offline")
    view.button("Try again").click()
    expect(view.frame.locator("table")).to_have_count(3)


def test_the_chat_keeps_a_favourite_and_a_whole_dashboard_and_runs_them_again(chat, model):
    model.queue(show("table", "Areas", AREAS), "There.")
    chat.ask("Show the areas")
    choose(chat, "Options", "Save as favourite")
    chat.field("Note (optional)").fill("For Mondays")
    chat.audit("favourite-form")
    submit(chat, "Save")
    submit(chat, "Done")
    grouping = {"title": "Regions", "filters": [{"name": "area", "type": "search"}]}
    searched = f"SELECT * FROM ({AREAS}) AS a WHERE :area IS NULL OR area ILIKE :area"
    model.queue([show("table", "Areas", searched), Call("show_dashboard", grouping)], "There.")
    chat.ask("As a dashboard")
    chat.button("Save as a dashboard").click()
    submit(chat, "Save")
    submit(chat, "Done")
    turns = len(model.requests)

    chat.button("Favourites and dashboards").click()
    sheet = chat.frame.locator(".sheet")
    for name in ("Areas", "Regions"):
        sheet.get_by_role("button", name=name, exact=True).click()
    sheet.get_by_label("Area", exact=True).fill("nor")
    expect(sheet.locator("tbody tr")).to_have_text(["North1", "South20", "North1"])
    expect(sheet).to_contain_text("For Mondays")
    chat.audit("favourites")
    chat.button("Delete Areas").click()
    submit(chat, "Delete")
    expect(sheet).not_to_contain_text("For Mondays")
    assert len(model.requests) == turns


@pytest.mark.parametrize(
    "environment",
    [
        {"COPILOT_WIDGETS_ENABLED": "false"},
        {"DJANGO_SETTINGS_MODULE": "tests.browser.settings_without_dashboards"},
    ],
    ids=["switched off", "not installed"],
)
def test_without_dashboards_the_chat_works_and_shows_no_trace_of_them(
    site, page, model, token_of, environment
):
    server = site.serve(**environment)
    visitor = Visitor(page, server.url)
    visitor.sign_in("bruno")
    visitor.go("/")
    chat = visitor.open_chat()
    model.queue(show("bar_chart", "Areas", AREAS), "There.")
    chat.ask("Show the areas")
    assert drawn(chat) == [1, 20]

    chat.button("Options").click()
    expect(chat.frame.get_by_role("menuitem").last).to_have_text("Export as CSV")
    expect(chat.button("Favourites and dashboards")).to_have_count(0)
    assert "save_widget" not in json.dumps(model.requests[0].body)
    assert not [request.url for request in visitor.requests if "dashboards" in request.url]
    assert "dashboards" not in page.request.get(f"{server.url}/admin/").text()
    headers = {"Authorization": f"Bearer {token_of('bruno')}"}
    for path in ("dashboards/", "embed/dashboards/", "embed/v1/dashboards", "embed/v1/favorites"):
        assert page.request.get(f"{server.url}/{path}", headers=headers).status == 404
    assert visitor.complaints() == []
    server.kill()
