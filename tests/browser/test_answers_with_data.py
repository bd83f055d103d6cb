import gzip
import re

from playwright.sync_api import expect

from tests.support.fake_providers import Call

SCRIPT_BUDGET_BYTES = 70_000

TABLE = Call(
    "show_table",
    {"title": "Invoices", "sql": "SELECT id, number, total FROM demo_invoice ORDER BY id LIMIT 3"},
)
CHART = Call(
    "show_bar_chart",
    {
        "title": "By status",
        "sql": "SELECT status, SUM(total) AS total FROM demo_invoice GROUP BY 1",
    },
)
NEXT = Call(
    "suggest_next",
    {"options": [{"label": label, "prompt": f"{label}, please"} for label in ("Chart", "Sum")]},
)


def script_bytes(visitor, chat):
    """Each file gzipped by itself, as a server would, and the scripts inside the page too."""
    ours = [r for r in visitor.requests if r.resource_type == "script" and "/copilot/" in r.url]
    bodies = [visitor.page.request.get(url).body() for url in {request.url for request in ours}]
    inline = "".join(chat.frame.locator("script:not([src])").all_text_contents())
    return sum(len(gzip.compress(body)) for body in [*bodies, inline.encode()])


def test_from_a_table_to_a_chart_to_a_record(chat, model, visitor, page):
    model.queue([TABLE, NEXT], "Here they are.")
    chat.ask("Show my first invoices")
    expect(chat.answer.get_by_role("cell", name="INV-1001")).to_be_visible()
    expect(chat.answer.locator("summary")).to_have_text("Preparing the figures")
    loaded = script_bytes(visitor, chat)
    print(f"{loaded} bytes of gzipped script before a chart")
    assert loaded <= SCRIPT_BUDGET_BYTES
    chat.audit("table")

    model.reset()
    model.queue(CHART, "Most is paid.")
    chat.button("Chart").click()
    expect(chat.answer.locator("canvas")).to_be_visible()
    expect(chat.frame.locator(".question").last).to_contain_text("Chart, please")
    expect(chat.button("Sum")).to_have_count(0)
    chat.wait_until_idle()

    chat.log.get_by_role("link").first.click()
    expect(page).to_have_url(re.compile(r"/invoices?/\d+/"))
    expect(chat.text("Invoice: INV-1001")).to_be_visible()
    expect(chat.answer.locator("canvas")).to_be_visible()
    chat.audit("chart")
