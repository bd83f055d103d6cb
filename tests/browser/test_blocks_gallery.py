"""Every type of block, with ordinary rows and with awkward ones."""

import pytest
from playwright.sync_api import expect

from tests.support.fake_providers import Call

USD = {"unit": "USD"}
SALES = "FROM demo_invoice i JOIN demo_customer c ON c.id = i.customer_id"
LINES = (
    "FROM demo_invoiceline l JOIN demo_invoice i ON i.id = l.invoice_id "
    "JOIN demo_product p ON p.id = l.product_id"
)
MONTH = "strftime('%Y-%m', issue_date) AS month"
RECENT = "WHERE issue_date >= :last_12_months_start"
MONTHLY = f"SELECT {MONTH}, SUM(total) AS revenue {SALES} {RECENT} GROUP BY 1 ORDER BY 1"
SPLIT = (
    f"SELECT {MONTH}, category, SUM(amount) AS revenue {LINES} {RECENT} GROUP BY 1, 2 ORDER BY 1"
)
RANKING = f"SELECT p.name, SUM(amount) AS revenue {LINES} GROUP BY 1"
LONG = "Consolidated Intercontinental Shipping and Maritime Logistics Holdings (Europe) Limited"


def typed(columns, *rows):
    """A query for exactly these rows."""

    def literal(value):
        return "NULL" if value is None else f"'{value}'" if isinstance(value, str) else value

    def select(row):
        pairs = zip(row, columns.split(), strict=True)
        return "SELECT " + ", ".join(f"{literal(value)} AS {name}" for value, name in pairs)

    return " UNION ALL ".join(map(select, rows))


def show(tool, title, sql, **more):
    return Call(f"show_{tool}", {"title": title, "sql": sql, **more})


ORDINARY = [
    show(
        "kpis",
        "Sales",
        f"SELECT SUM(total) AS revenue, COUNT(*) AS invoices, AVG(total) AS average {SALES}",
        style=USD,
    ),
    show(
        "table",
        "Invoices",
        "SELECT id, number, status, due_date, total FROM demo_invoice",
        style=USD,
    ),
    show("bar_chart", "Revenue by month", MONTHLY, style=USD),
    show("bar_chart", "Revenue by category", SPLIT, style={**USD, "stacked": True}),
    show("line_chart", "Trend by category", SPLIT, style=USD),
    show("area_chart", "Revenue over time", MONTHLY, style=USD),
    show(
        "donut_chart",
        "By status",
        f"SELECT i.status, SUM(total) AS total {SALES} GROUP BY 1",
        style=USD,
    ),
    show(
        "scatter",
        "Units and revenue",
        f"SELECT p.name, SUM(quantity) AS units, SUM(amount) AS revenue {LINES} GROUP BY 1",
        style=USD,
    ),
    show("heatmap", "Category by month", SPLIT, style=USD),
    show(
        "list",
        "Largest deals",
        "SELECT id, name, stage, amount FROM demo_deal ORDER BY amount DESC LIMIT 4",
        style=USD,
    ),
    show("detail", "An invoice", "SELECT * FROM demo_invoice LIMIT 1", style=USD),
    show("gauge", "Target", typed("revenue target", (182400.5, 250000)), style=USD),
    show(
        "funnel",
        "Pipeline",
        typed("stage deals", ("Lead", 120), ("Qualified", 64), ("Proposal", 31), ("Won", 12)),
    ),
    show(
        "timeline",
        "Notes",
        "SELECT n.created_at, c.name, n.text FROM demo_note n "
        "JOIN demo_customer c ON c.id = n.customer_id LIMIT 3",
    ),
    show(
        "progress",
        "Quotas",
        typed(
            "rep sold quota",
            ("Ana", 84000, 100000),
            ("Bruno", 120500, 100000),
            ("Chen", 9000, 60000),
        ),
        style=USD,
    ),
    Call(
        "show_callout", {"title": "Overdue", "text": "Three invoices are late.", "tone": "warning"}
    ),
]
MIXED = typed("name profit", (LONG, 5200.5), ("Acme", -3100.25), (None, 800.0), ("Birch", None))
GAPS = typed(
    "month profit",
    ("2026-01", 40),
    ("2026-02", -25),
    ("2026-03", None),
    ("2026-04", 60),
    ("2026-07", 35),
)
NOTHING = "SELECT number, total FROM demo_invoice WHERE total < 0"
AWKWARD = [
    show("bar_chart", LONG, MIXED, style=USD),
    show("bar_chart", "Many", "SELECT number, total FROM demo_invoice ORDER BY 2 DESC", style=USD),
    show("line_chart", "Gaps", GAPS),
    show("bar_chart", "Gaps as bars", GAPS),
    show("line_chart", "One row", typed("day sales", ("2026-03-01", 7))),
    show(
        "line_chart",
        "Two scales",
        f"SELECT {MONTH}, SUM(total) AS revenue, COUNT(*) AS invoices {SALES} GROUP BY 1",
        style=USD,
    ),
    show("donut_chart", "Many slices", RANKING, style=USD),
    show("donut_chart", "A slice below zero", MIXED),
    show(
        "line_chart",
        "Many series",
        f"SELECT {MONTH}, p.name, SUM(amount) AS sales {LINES} {RECENT} GROUP BY 1, 2",
    ),
    show("table", "Long cells", MIXED),
    show("progress", "Long meters", MIXED),
    show(
        "kpis",
        "Huge",
        typed("assets growth nothing", (98765432109876.5, -0.0042, None)),
        style={"unit": "kg"},
    ),
    show("gauge", "Past its target", typed("done goal", (1234567890, 1000000000)), style=USD),
    show("gauge", "A null sum", "SELECT SUM(total) AS owed FROM demo_invoice WHERE total < 0"),
    show(
        "heatmap",
        "Sparse",
        typed("size region change", ("S", LONG, -4), ("M", "North", 9), ("S", "North", 0)),
    ),
    show("bar_chart", "No rows", NOTHING),
    show("table", "Cut short", "SELECT a.number, b.total FROM demo_invoice a, demo_invoice b"),
]


@pytest.mark.parametrize("calls", [ORDINARY, AWKWARD], ids=["ordinary", "awkward"])
def test_every_block_is_drawn_accessibly_within_the_panel(chat, model, calls, request):
    model.queue(calls, "That is all.")
    chat.ask("Show me everything")

    figures = [call for call in calls if "sql" in call.arguments]
    charts = [
        call
        for call in figures
        if call.name.endswith(("_chart", "scatter")) and call.arguments["sql"] != NOTHING
    ]
    expect(chat.answer.locator(".block-body:has(> *)")).to_have_count(len(figures))
    expect(chat.answer.locator("canvas[width]")).to_have_count(len(charts))
    assert chat.log.evaluate("log => log.scrollWidth <= log.clientWidth")
    chat.audit(f"blocks-{request.node.callspec.id}", themes=("dark", "light"))


# Notes where each canvas has last written its texts, in the canvas's own pixels.
_WATCH_CANVASES = """
const { clearRect, fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.clearRect = function (...area) {
    this.canvas.texts = [];
    clearRect.apply(this, area);
};
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    const { actualBoundingBoxLeft, actualBoundingBoxRight } = this.measureText(text);
    const at = this.getTransform().transformPoint({ x, y });
    const [left, right] = [at.x - actualBoundingBoxLeft, at.x + actualBoundingBoxRight];
    this.canvas.texts?.push({ text, left, right, y: at.y });
    fillText.call(this, text, x, y);
};
"""
_UNREADABLE = """() => [
    ...[...document.querySelectorAll("canvas")].flatMap(({ texts, width }) => texts.filter(
        (one) => one.left < 0 || one.right > width || texts.some((other) =>
            other !== one && other.y === one.y && other.left < one.right && one.left < other.right)
    )).map(({ text }) => text),
    ...[...document.querySelectorAll(".block-meters .truncate")]
        .filter((name) => name.scrollWidth > name.clientWidth).map((name) => name.textContent),
]"""


def test_on_a_small_phone_no_portuguese_label_is_clipped_or_overlaps(visitor, model, page):
    ranking = typed("name revenue", ("Stonehaven Shipping and Freight", 157_400), ("Acme", 49_600))
    quotas = typed("rep sold quota", ("Bruno", 120_500.5, 100_000.5))
    calls = [
        show("bar_chart", "Ranking", ranking, style={**USD, "horizontal": True}),
        show("line_chart", "Months", MONTHLY, style=USD),
        show("progress", "Quotas", quotas, style=USD),
    ]
    page.add_init_script(_WATCH_CANVASES)
    page.set_viewport_size({"width": 340, "height": 740})
    visitor.sign_in("manager")
    visitor.set_cookies(django_language="pt-br")
    visitor.go("/admin/")
    chat = visitor.open_chat()
    model.queue(calls, "Pronto.")
    chat.ask("Mostre")
    expect(chat.answer.locator("canvas[width]")).to_have_count(2)
    expect(chat.answer.locator(".block-meters li")).to_have_count(1)
    written = chat.evaluate("() => document.querySelector('canvas').texts.map(({ text }) => text)")
    assert "US$\xa0157\xa0mil" in written
    assert chat.evaluate(_UNREADABLE) == []
