from decimal import Decimal

from playwright.sync_api import expect

from tests.browser.test_images import pick, png
from tests.copilot.attachments.making import workbook
from tests.support.fake_providers import Call

BOTH = ("dark", "light")
DROP = """(text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "Spring prices.csv", { type: "text/csv" }));
    document.body.dispatchEvent(new DragEvent("drop", { bubbles: true, dataTransfer }));
}"""


def test_a_price_list_is_uploaded_reconciled_applied_in_part_and_undone(visitor, site, model, page):
    def prices():
        rows = site.rows("SELECT name, price FROM demo_product ORDER BY name")
        return {name: Decimal(str(price)) for name, price in rows}

    original = prices()
    first, second, third = list(original)[:3]
    visitor.sign_in("manager")
    visitor.go("/admin/")
    chat = visitor.open_chat()
    expect(chat.button("Attach a file or an image")).to_be_visible()

    listed = {first: "1.234,50", second: "20,25", third: "30,00", "Moon rock": "99,00"}
    lines = [f"{name};{price}" for name, price in listed.items()]
    content = ["Supplier's prices;", "", "Product;Preço (R$)", *lines, "Total;1.383,75"]
    with page.expect_response("**/attachments?*") as uploaded:
        chat.evaluate(DROP, "\r\n".join(content))
    table = uploaded.value.json()["tables"][0]["name"]
    preview = chat.frame.locator(".tray .spreadsheet")
    expect(preview.locator("summary")).to_contain_text("4 rows")
    expect(preview.get_by_role("columnheader")).to_have_text(["Product text", "Preço (R$) number"])
    expect(preview.get_by_role("row").nth(1)).to_contain_text("1234.50")
    expect(preview).to_contain_text("Left out as totals: row 8")
    chat.audit("file-attached", BOTH)
    assert site.rows(
        "SELECT conversation_id FROM copilot_attachment WHERE name LIKE 'Spring%'"
    ) == [(None,)]

    missing = f"SELECT product FROM {table} WHERE product NOT IN (SELECT name FROM demo_product)"
    model.queue(Call("show_table", {"title": "New to us", "sql": missing}), "One is new.")
    chat.ask("Which of these don't we have?")
    expect(chat.answer.get_by_role("cell")).to_have_text(["Moon rock"])
    expect(chat.log.locator(".spreadsheet summary")).to_contain_text("Spring prices.csv")
    told = str(model.requests[0].messages)
    assert table in told and "Moon rock" not in told
    chat.audit("file-sent")
    assert prices() == original

    sql = (
        f"SELECT p.id, f.preco_r AS price FROM demo_product p JOIN {table} f ON f.product = p.name"
    )
    change = {"model": "demo.product", "action": "update", "sql": sql}
    model.queue(Call("write_rows", change), "Please check the card.")
    chat.ask("Set our prices from this list")
    card = chat.frame.locator(".approval").first
    card.get_by_label(second).uncheck()
    chat.audit("file-card")
    assert prices() == original

    chat.button("Approve").click()
    expect(card).to_contain_text("Done")
    applied = original | {first: Decimal("1234.50"), third: Decimal("30.00")}
    assert prices() == applied != original

    chat.wait_until_idle()
    chat.button("Undo").click()
    expect(chat.frame.locator(".approval")).to_have_count(2)
    undo = chat.frame.locator(".approval").last
    expect(undo).to_contain_text("Needs your approval")
    assert prices() == applied
    chat.button("Approve").click()
    expect(undo).to_contain_text("Done")
    assert prices() == original


def test_a_doubtful_file_asks_and_waits_for_the_answer(chat, visitor):
    visitor.expect_error("400")
    pick(chat, "notes.pdf", b"%PDF", "application/pdf")
    expect(chat.frame.get_by_role("alert")).to_contain_text("Attach an image, or a CSV or XLSX")
    pick(chat, "days.csv", "Cidade;Dia\nSão Paulo;01/02/2026\n".encode("cp1252"), "text/csv")
    chat.box.fill("When?")
    chat.button("São (Western European)").click()
    expect(chat.text("Row 2 has “01/02/2026” under “Dia”")).to_be_visible()
    expect(chat.button("Send")).to_be_disabled()
    chat.audit("file-question", BOTH)

    chat.button("1 February 2026").click()
    expect(chat.frame.get_by_role("cell")).to_have_text(["São Paulo", "Feb 1, 2026"])
    expect(chat.button("Send")).to_be_enabled()
    expect(chat.box).to_be_focused()


def test_attachments_survive_a_move_to_another_page(chat, model, visitor):
    wide = [[f"Heading {n}" for n in "ABCDEFGH"], *[["<b>007</b>", *range(7)]] * 9]
    pick(chat, "stock.xlsx", workbook(Stock=wide, Depots=[["City"], ["Lima"]]), "")
    pick(chat, "pick.png", png("teal"))
    expect(chat.frame.locator(".tray img")).to_have_count(1)
    expect(chat.frame.get_by_role("cell", name="Lima")).to_be_attached()

    visitor.page.get_by_role("link", name="Invoices", exact=True).click()
    expect(chat.text("Invoices").first).to_be_visible()
    expect(chat.frame.get_by_role("cell", name="<b>007</b>")).to_have_count(5)
    expect(chat.frame.get_by_role("img", name="pick.png")).to_be_attached()
    chat.audit("file-sheets")
    model.queue("Both came.")
    chat.ask("Look")
    sent = str(model.requests[0].messages[-1]["content"])
    assert "file_depots_" in sent and "image/png" in sent

    visitor.page.reload()
    chat.log.locator(".spreadsheet summary").click()
    expect(chat.log.get_by_role("cell", name="Lima")).to_be_visible()
    expect(chat.frame.locator(".tray")).to_have_count(0)
    chat.audit("file-in-transcript")
