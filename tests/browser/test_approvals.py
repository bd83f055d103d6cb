import pytest
from playwright.sync_api import expect

from tests.support.fake_providers import Call

BOTH = ("dark", "light")
BIG = 2**53 + 1  # the first integer that a double cannot hold

RECORDS = f"""
twin = Customer.objects.get(name="Acme")
acme = twin.pk
twin.pk, twin.name = {BIG}, "Acme Holdings"
twin.save()
for pk, name in [({BIG}, "Harbour cranes"), (9001, "Old tender"), (9002, "Spare parts")]:
    Deal.objects.create(pk=pk, customer_id=acme, name=name, amount=5000, close_date="2031-03-01")
print(acme)
"""


@pytest.fixture(scope="module")
def acme(site):
    return int(site.python(RECORDS))


@pytest.fixture
def deal(site, page, server):
    """A deal as the database has it now."""
    headers = {"Authorization": f"Bearer {site.token('ana')}"}

    def read(id):
        body = {"name": "demo.get_deal", "args": {"id": str(id)}}
        url = f"{server.url}/embed/v1/tool-call"
        return page.request.post(url, data=body, headers=headers).json()["result"]

    return read


def test_a_card_waits_through_a_reload_and_is_edited_and_approved(chat, model, acme, deal, page):
    changes = {"stage": "negotiation", "amount": "7200", "close_date": "2031-04-01"}
    model.queue(
        Call("demo__update_deal", {"id": str(BIG), "customer": acme, **changes}),
        "Please check the card.",
    )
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
    chat.audit("card-invalid")
    assert deal(BIG)["stage"] == "lead"

    chat.field("Amount").fill("7300.50")
    chat.field("Stage").select_option(label="Proposal")
    chat.field("Customer").select_option(label="Acme Holdings")
    chat.button("Approve").click()
    expect(card.get_by_role("status")).to_have_text("Done")
    saved = {"id": str(BIG), "customer": str(BIG), "stage": "proposal", "amount": "7300.50"}
    assert deal(BIG).items() >= saved.items()
    chat.audit("card-done")

    with page.expect_navigation():
        page.get_by_role("button", name="Refresh").click()
    expect(card.get_by_role("status")).to_have_text("Done")
    expect(card).to_contain_text("Lead → Proposal")
    expect(card.get_by_role("button")).to_have_count(0)


def test_a_dangerous_card_can_be_cancelled_after_typing_on(visitor, model, acme, deal, page):
    visitor.sign_in("manager")
    visitor.go("/admin/demo/deal/")
    chat = visitor.open_chat()
    model.queue(Call("demo__delete_deal", {"id": 9001}), "Please confirm.")
    chat.ask("Delete the old tender")
    card = chat.frame.locator(".approval")
    expect(card).to_contain_class("dangerous")
    chat.audit("card-danger", BOTH)
    model.reset()
    model.queue("It is a lead.")
    chat.ask("What stage is it at?")

    chat.button("Cancel").click()
    expect(card.get_by_role("status")).to_have_text("Cancelled")
    expect(page.get_by_role("button", name="Refresh")).to_have_count(0)
    assert deal(9001)["name"] == "Old tender"


def test_a_card_lists_a_batch_and_expires_on_screen(chat, model, acme, page):
    items = [
        {"tool": "demo__update_deal", "args": {"id": id, "stage": "lost"}} for id in (9001, 9002)
    ]
    model.queue(Call("confirm_action", {"items": items}), "Both are on the card.")
    page.clock.install()
    chat.ask("Mark both as lost")
    card = chat.frame.locator(".approval")
    expect(card.locator(".items > li")).to_contain_text(["Old tender", "Spare parts"])
    chat.audit("card-batch")
    page.clock.fast_forward("25:00:00")
    expect(card.get_by_role("status")).to_have_text("Expired")
    expect(card.get_by_role("button")).to_have_count(0)
