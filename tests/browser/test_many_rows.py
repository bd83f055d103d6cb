"""Cards of many rows, undo, and what a card keeps or shows while it waits and afterwards."""

from itertools import count

import pytest
from playwright.sync_api import expect

from tests.browser.driver import PHONE, Chat
from tests.support.fake_providers import Call
from tests.support.live_cards import approve, call_tool, client_of

BOTH = ("dark", "light")
batches = count(1)


@pytest.fixture(scope="module")
def rest(site, server):
    with client_of(server, Authorization=f"Bearer {site.token('manager')}") as client:
        yield client


@pytest.fixture
def lots(rest, site):
    """Twelve deals of 1,000 to 12,000, for this test alone."""

    class Lots:
        where = f"FROM demo_deal WHERE name LIKE 'Lot {next(batches)}-%' ORDER BY id"

        def column(self, name):
            return [value for (value,) in site.rows(f"SELECT {name} {self.where}")]

    lots = Lots()
    prefix = lots.where.split("'")[1].removesuffix("%")
    sql = (
        "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 12)"
        f" SELECT '{prefix}' || n AS name, n * 1000 AS amount, '2031-03-01' AS close_date,"
        " (SELECT customer_id FROM demo_deal WHERE id = 9001) AS customer FROM t ORDER BY n"
    )
    card = call_tool(rest, "write_rows", model="demo.deal", action="create", sql=sql)["confirm"]
    assert approve(rest, card)["ok"]
    yield lots
    sql = f"SELECT id {lots.where}"
    card = call_tool(rest, "write_rows", model="demo.deal", action="delete", sql=sql)["confirm"]
    assert approve(rest, card)["ok"]


def raise_of(lots):
    """It would make the last amount negative, and leaves the first as it is."""
    amount = "CASE amount WHEN 12000 THEN -1 WHEN 1000 THEN amount ELSE round(amount * 1.05, 2) END"
    sql = f"SELECT id, {amount} AS amount {lots.where}"
    return {"model": "demo.deal", "action": "update", "sql": sql}


def propose_amount(chat, model, key, amount="7200"):
    model.queue(Call("demo__update_deal", {"id": key, "amount": amount}), "Please check.")
    chat.ask("Change the amount")
    return chat.frame.locator(".approval").first


def test_many_rows_are_unticked_applied_and_undone(chat, model, lots, page, rest, visitor):
    before = lots.column("amount")
    model.queue(Call("write_rows", raise_of(lots)), "Please check the card.")
    chat.ask("Raise the lots by 5%")
    card, opposite = (chat.frame.locator(".approval").nth(index) for index in (0, 1))
    expect(card).to_contain_text("1 more row would not change")
    expect(card).to_contain_text("65,000.00 → 68,250.00")
    expect(card.locator("tbody tr").first).to_contain_text("greater than or equal to 0")
    expect(chat.button("Approve")).to_be_disabled()
    heading, cell = (card.locator(f"{part} :is(th, td):last-child") for part in ("thead", "tbody"))
    assert heading.bounding_box()["x"] == cell.first.bounding_box()["x"]
    chat.audit("rows", BOTH)

    chat.button("Untick invalid rows").click()
    chat.button("Next page").click()
    card.get_by_label("-11").uncheck()
    expect(card).to_contain_text("54,000.00 → 56,700.00")
    visitor.go("/admin/demo/deal/")
    expect(card).to_contain_text("9 of 11 rows")
    with page.expect_download() as download:
        chat.button("Download").click()
    assert "2000.00,2100.00" in download.value.path().read_text()
    page.set_viewport_size(PHONE)
    assert card.evaluate("(card) => card.scrollWidth <= card.clientWidth")
    chat.audit("rows-unticked")

    chat.button("Approve").click()
    expect(card.get_by_role("status")).to_have_text("Done")
    raised = [1000, *range(2100, 10_501, 1050), 11_000, 12_000]
    assert lots.column("amount") == raised
    chat.audit("rows-done")

    moved = call_tool(rest, "demo.update_deal", id=lots.column("id")[1], stage="won")
    assert approve(rest, moved["confirm"])["ok"]
    chat.button("Undo").click()
    expect(opposite).to_be_focused()
    expect(opposite.locator(".effects")).to_contain_text(f"Left alone: {lots.column('name')[1]}.")
    page.reload()
    expect(opposite.get_by_role("heading").first).to_have_text("Undo: Change 8 deals")
    expect(chat.button("Undo")).to_have_count(0)
    chat.audit("rows-undo")
    assert lots.column("amount") == raised
    chat.button("Approve").click()
    expect(opposite.get_by_role("status")).to_have_text("Done")
    assert lots.column("amount") == [1000, 2100, *before[2:]]


def test_a_decided_card_shows_what_was_stored_and_no_earlier_error(chat, model, lots, page):
    card = propose_amount(chat, model, lots.column("id")[0])
    chat.field("Amount").fill("-1")
    chat.button("Approve").click()
    expect(card.locator(".field-error")).to_be_visible()

    held = []
    page.route("**/embed/v1/chat*", lambda route: held.append(route))
    chat.field("Amount").fill("7300")
    with page.expect_request("**/embed/v1/chat*"):
        chat.button("Approve").click()
    expect(chat.field("Amount")).to_be_disabled()
    page.keyboard.type("9")
    held[0].continue_()
    expect(card.get_by_role("status")).to_have_text("Done")
    expect(card.locator("ins")).to_have_text("7,300.00")
    expect(card.locator(".field-error")).to_have_count(0)
    assert lots.column("amount")[0] == 7300


def test_edits_outlast_a_visit_to_another_page(chat, model, lots, visitor):
    card = propose_amount(chat, model, lots.column("id")[0])
    chat.field("Amount").fill("1,234.5")
    visitor.go("/admin/demo/deal/")
    expect(chat.field("Amount")).to_have_value("1234.5")
    chat.button("Approve").click()
    expect(card.get_by_role("status")).to_have_text("Done")
    assert lots.column("amount")[0] == 1234.5
    assert not [
        key for key in chat.evaluate("() => Object.keys(sessionStorage)") if "confirm" in key
    ]


def test_a_card_ends_with_its_conversation(chat, model, lots, site, visitor, page):
    propose_amount(chat, model, lots.column("id")[0])
    [(card_id,)] = site.rows("SELECT id FROM copilot_mcp_proposal ORDER BY created_at DESC LIMIT 1")
    chat.button("Conversations").click()
    chat.button("Actions for Change the amount").first.click()
    chat.frame.get_by_role("menuitem", name="Delete").click()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        chat.button("Delete").click()
    visitor.go(f"/embed/approve/{card_id}/")
    expect(page.get_by_role("status")).to_contain_text("nothing was changed")
    expect(page.get_by_role("button")).to_have_count(0)


def test_the_page_shows_a_card_from_an_english_client_in_portuguese(visitor, rest, lots, page):
    card = call_tool(rest, "write_rows", **raise_of(lots))["confirm"]
    visitor.sign_in("manager")
    visitor.set_cookies(django_language="pt-br")
    page.set_viewport_size(PHONE)
    visitor.go(f"/embed/approve/{card['id']}/")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Alterar 10")
    expect(page.locator(".summary")).to_contain_text("Valor: 10 linhas")
    expect(page.locator(".summary")).to_contain_text("65.000,00 → 68.250,00")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    Chat(page).audit_page("main")

    page.get_by_role("button", name="Desmarcar as linhas inválidas").click()
    page.get_by_label("-11").uncheck()
    page.get_by_role("button", name="Aprovar").click()
    expect(page.get_by_role("button", name="Desfazer")).to_be_visible()
    assert lots.column("amount")[-3:] == [10_500, 11_000, 12_000]

    one = call_tool(
        rest, "demo.update_deal", id=lots.column("id")[0], stage="won", close_date="2031-04-02"
    )
    visitor.go(f"/embed/approve/{one['confirm']['id']}/")
    expect(page.locator("del")).to_have_text(["Lead", "1 de Março de 2031"], ignore_case=True)
    expect(page.get_by_label("Etapa")).to_be_visible()
    visitor.audit("approval-page")


def test_a_card_shows_how_far_a_long_write_has_come(chat):
    draw = """async () => {
        const { Approval } = await import("copilot/chat/approval/card.js");
        const { html, render } = await import("copilot/vendor/preact.js");
        const card = { id: "c", title: "Many", status: "pending", fields: [] };
        const outcomes = { c: { id: "c", done: 1200, total: 5000 } };
        const box = document.body.appendChild(document.createElement("div"));
        const props = { card, outcomes, conversation: { isBusy: true } };
        render(html`<${Approval} ...${props} />`, box);
    }"""
    chat.evaluate(draw)
    expect(chat.frame.get_by_role("progressbar", name="1,200 of 5,000 rows")).to_be_attached()
