import pytest
from playwright.sync_api import expect

from tests.browser.records import BIG
from tests.browser.test_answers_with_data import NEXT
from tests.support.fake_providers import Call

BOTH = ("dark", "light")


@pytest.fixture
def deal(site):
    """A deal as the database has it now."""

    def read(id):
        names = ["name", "customer_id", "stage", "amount"]
        (row,) = site.rows(f"SELECT {', '.join(names)} FROM demo_deal WHERE id = {id}")
        return dict(zip(names, row, strict=True))

    return read


def test_a_card_waits_through_a_reload_and_is_edited_and_approved(chat, model, deal, page):
    changes = {"stage": "negotiation", "amount": "7200", "close_date": "2031-04-01"}
    changes["customer"] = deal(BIG)["customer_id"]
    change = Call("demo__update_deal", {"id": str(BIG), **changes})
    model.queue([change, NEXT], "Please check the card.")
    chat.ask("Move the cranes deal to negotiation, at 7,200")
    page.reload()
    card = chat.frame.locator(".approval")
    expect(card).to_contain_text("Was: Lead")
    expect(card).to_contain_text("Was: Mar 1, 2031")
    expect(chat.field("Close date")).to_have_attribute("type", "date")
    chat.audit("card", BOTH)

    chat.field("Amount").fill("-1")
    chat.button("Approve").click()
    expect(chat.field("Amount")).to_have_attribute("aria-invalid", "true")
    expect(chat.field("Amount")).to_be_focused()
    expect(card).to_contain_text("Was: 5,000.00")
    chat.audit("card-invalid")
    assert deal(BIG)["stage"] == "lead"

    chat.field("Amount").fill("7,300.50")
    chat.field("Stage").select_option(label="Proposal")
    chat.field("Customer").select_option(label="Acme Holdings")
    chat.button("Approve").click()
    expect(card.get_by_role("status")).to_have_text("Done")
    expect(card.locator("dd").first).to_have_text(str(BIG))
    expect(card).not_to_contain_text("Done:")
    saved = {"customer_id": BIG, "stage": "proposal", "amount": 7300.5}
    assert deal(BIG).items() >= saved.items()
    expect(chat.button("Chart")).to_be_visible()
    chat.audit("card-done")

    with page.expect_navigation():
        page.get_by_role("button", name="Refresh").click()
    expect(card.get_by_role("status")).to_have_text("Done")
    expect(card).to_contain_text("Lead → Proposal")
    expect(card).to_contain_text("5,000.00 → 7,300.50")
    expect(card.get_by_role("button")).to_have_text(["Undo"])


def test_a_dangerous_card_can_be_cancelled_after_typing_on(visitor, model, deal, page):
    visitor.sign_in("manager")
    visitor.go("/admin/demo/deal/")
    chat = visitor.open_chat()
    model.queue(Call("demo__delete_deal", {"id": 9001}), "Please confirm.")
    chat.ask("Delete the old tender")
    card = chat.frame.locator(".approval")
    expect(card).to_contain_class("dangerous")
    expect(card).to_contain_text("This cannot be undone.")
    chat.audit("card-danger", BOTH)
    model.reset()
    model.queue("It is a lead.")
    chat.ask("What stage is it at?")

    chat.button("Cancel").click()
    expect(card.get_by_role("status")).to_have_text("Cancelled")
    expect(page.get_by_role("button", name="Refresh")).to_have_count(0)
    assert deal(9001)["name"] == "Old tender"
    expect(card.locator(".outcome")).to_have_text("Nothing was changed.")
    chat.photograph("card-cancelled")


def test_a_card_lists_a_batch_and_expires_on_screen(chat, model, page):
    items = [
        {"tool": "demo__update_deal", "args": {"id": id, "stage": "lost"}} for id in (9001, 9002)
    ]
    model.queue(Call("confirm_action", {"items": items}), "Both are on the card.")
    page.clock.install()
    chat.ask("Mark both as lost")
    card = chat.frame.locator(".approval")
    expect(card.locator(".changes tbody th")).to_contain_text(["Old tender", "Spare parts"])
    chat.audit("card-batch")
    page.clock.fast_forward("25:00:00")
    expect(card.get_by_role("status")).to_have_text("Expired")
    expect(card.get_by_role("button")).to_have_count(0)
    card.get_by_text("Show the rows").click()
    expect(card.locator("del").first).to_have_css("text-decoration-line", "none")
    chat.audit("card-expired")


def test_in_portuguese_an_amount_takes_a_comma_and_outdates_a_rival_card(visitor, model, deal):
    visitor.sign_in("ana")
    visitor.set_cookies(django_language="pt-br")
    visitor.go("/admin/")
    chat = visitor.open_chat()
    changes = [{"amount": "7200.25"}, {"stage": "lost"}]
    model.queue([Call("demo__update_deal", {"id": 9003, **one}) for one in changes], "Confira.")
    chat.ask("Mude o valor da dragagem, ou dê como perdida")
    first, second = (chat.frame.locator(".approval").nth(index) for index in (0, 1))
    expect(chat.field("Valor")).to_have_value("7200,25")
    expect(first).to_contain_text("Antes: 5.000,00")
    chat.photograph("card-portuguese")

    chat.field("Valor").fill("1.234,5")
    first.get_by_role("button", name="Aprovar").click()
    expect(first).to_contain_text("5.000,00 → 1.234,50")
    second.get_by_role("button", name="Aprovar").click()
    expect(second).to_contain_class("stale")
    assert deal(9003).items() >= {"amount": 1234.5, "stage": "lead"}.items()
    chat.audit("card-stale")

    readings = {"7.200": "7200", "7,2": "7.2", "7.25": "7.25", "0.250": "0.250", " ": None}
    readings |= {"7,125": 7.125, "1234,125": "1234.125"}
    readings |= {"-1 200,5": "-1200.5", "1,234.50": "1,234.50", f"{BIG},01": f"{BIG}.01"}
    read = """async (typed) => {
        const { readNumber } = await import("copilot/chat/approval/decimals.js");
        return typed.map(readNumber);
    }"""
    assert chat.evaluate(read, list(readings)) == list(readings.values())


def test_in_portuguese_a_functions_amount_is_read_as_it_was_typed(visitor, model, site):
    ((number,),) = site.rows(
        "SELECT number FROM demo_invoice i WHERE status = 'overdue' AND total > 1500"
        " AND NOT EXISTS (SELECT 1 FROM demo_payment WHERE invoice_id = i.id) ORDER BY id LIMIT 1"
    )
    visitor.sign_in("manager")
    visitor.set_cookies(django_language="pt-br")
    visitor.go("/admin/")
    chat = visitor.open_chat()
    model.queue(Call("demo__record_payment", {"invoice_number": number, "amount": "12.50"}), "Ok.")
    chat.ask("Registre o pagamento")
    card = chat.frame.locator(".approval")
    expect(chat.field("Amount")).to_have_value("12,50")

    chat.field("Amount").fill("1,500.00")
    card.get_by_role("button", name="Aprovar").click()
    expect(card).to_contain_text("Escreva assim: 1234,5")
    chat.photograph("card-unreadable")
    chat.field("Amount").fill("1.500")
    card.get_by_role("button", name="Aprovar").click()
    expect(card).to_contain_class("applied")
    assert site.rows("SELECT amount FROM demo_payment ORDER BY id DESC LIMIT 1") == [(1500,)]


def test_a_card_shows_currencies_places_and_durations(chat):
    fields = [
        {"k": "price", "type": "decimal", "before": "10.00", "v": "10.00", "currencyField": "in"},
        {"k": "in", "type": "text", "before": "USD", "v": "EUR"},
        {"k": "rate", "type": "decimal", "before": "1.2345", "v": "0.5000"},
        {"k": "took", "type": "duration", "before": "P0DT08H00M00S", "v": "P1DT00H30M00.500000S"},
    ]
    draw = """async (fields) => {
        const { Fields } = await import("copilot/chat/approval/fields.js");
        const { html, render } = await import("copilot/vendor/preact.js");
        const box = document.createElement("div");
        render(html`<${Fields} fields=${fields} />`, box);
        return [...box.querySelectorAll("dd")].map((shown) => shown.textContent);
    }"""
    assert chat.evaluate(draw, fields) == [
        "10.00 USD → 10.00 EUR",
        "USD → EUR",
        "1.2345 → 0.5000",
        "8 h → 1 d 30 min 0.5 s",
    ]


def test_a_page_that_updates_itself_hears_of_a_change_that_needs_no_card(chat, model, deal, page):
    page.evaluate("""document.addEventListener("copilot:stale", (event) => {
        event.preventDefault();
        document.title = "Heard";
    })""")
    note = {"customer": deal(9001)["customer_id"], "text": "Call back in March"}
    model.queue(Call("demo__create_note", note), "Noted.")
    chat.ask("Note that I should call back in March")
    expect(page).to_have_title("Heard")
    expect(page.get_by_role("button", name="Refresh")).to_have_count(0)
