import re

from playwright.sync_api import expect

from tests.browser.driver import DESKTOP, PHONE, Chat
from tests.support.fake_providers import Call, Tokens

BOTH = ("dark", "light")


def test_what_can_i_ask_lists_the_users_tools_with_starters(chat, model):
    chat.button("What can I ask?").click()
    expect(chat.frame.get_by_role("heading", name="What can I ask?")).to_be_focused()
    for family in ("Invoices", "Deals", "Charts"):
        expect(chat.frame.get_by_role("heading", name=family, exact=True)).to_be_visible()
    chat.audit("capabilities")
    model.queue("These five.")
    chat.frame.locator(".sheet").get_by_text("What are my five largest open deals?").click()
    expect(chat.answer.locator(".markdown")).to_have_text("These five.")


def test_a_host_page_opens_a_sheet(visitor, page):
    visitor.sign_in("ana")
    visitor.go("/admin/")
    chat = Chat(page)
    # The first finds no panel yet, and the second an open one.
    for sheet, title in [("settings", "Settings"), ("conversations", "Conversations")]:
        page.evaluate("(sheet) => Copilot.open(sheet)", sheet)
        expect(chat.frame.get_by_role("heading", name=title, level=1)).to_be_focused()


def test_a_sheets_title_fits_a_phone(chat, page):
    page.set_viewport_size(PHONE)
    chat.button("What can I ask?").click()
    title = chat.frame.get_by_role("heading", name="What can I ask?")
    assert title.evaluate("title => title.scrollWidth <= title.clientWidth")
    expect(chat.button("Settings")).to_be_hidden()
    chat.button("Back").click()
    expect(chat.button("Settings")).to_be_visible()


def test_conversations_are_searched_resumed_renamed_archived_and_deleted(visitor, model):
    visitor.sign_in("dora")
    visitor.go("/admin/")
    chat = visitor.open_chat()
    model.queue("A pangolin.")
    chat.ask("Name an animal")
    chat.button("New chat").click()
    expect(chat.text("How can I help")).to_be_visible()

    rows = chat.frame.locator(".conversation-row")
    chat.button("Conversations").click()
    expect(rows).to_have_count(30)
    chat.button("Actions for Name an animal").click()
    chat.audit("conversations")
    visitor.page.set_viewport_size(PHONE)
    expect(chat.frame.get_by_role("menu")).to_be_in_viewport(ratio=1)
    visitor.page.set_viewport_size(DESKTOP)
    visitor.page.keyboard.press("Escape")
    chat.button("Show more").click()
    expect(rows).to_have_count(33)
    chat.field("Search conversations").fill("pangolin")
    expect(rows).to_have_count(1)
    rows.get_by_text("Name an animal").click()
    expect(chat.answer.locator(".markdown")).to_have_text("A pangolin.")

    def choose(title, action):
        chat.button(f"Actions for {title}").click()
        chat.frame.get_by_role("menuitem", name=action).click()

    chat.button("Conversations").click()
    chat.button("Actions for Name an animal").press("Enter")
    visitor.page.keyboard.press("Enter")
    expect(chat.field("Title")).to_be_focused()
    chat.field("Title").fill("Zoo")
    chat.photograph("rename")
    chat.field("Title").press("Enter")
    choose("Zoo", "Archive")
    expect(rows).to_have_count(29)
    expect(rows.first.locator(".resume")).to_be_focused()
    chat.button("Archived").click()
    expect(rows).to_have_count(1)
    choose("Zoo", "Delete")
    chat.audit("delete")
    chat.button("Delete").click()
    expect(chat.text("Nothing is archived.")).to_be_visible()
    chat.photograph("nothing-archived")
    chat.button("Back").click()
    expect(chat.text("How can I help")).to_be_visible()


def test_settings_take_a_model_a_key_and_consent(visitor, page):
    visitor.sign_in("admin")
    visitor.go("/admin/")
    chat = visitor.open_chat()
    chat.button("Settings").click()
    expect(chat.frame.get_by_role("link", name="MCP servers")).to_be_visible()
    chat.field("Provider").select_option("anthropic")
    chat.field("Your own API key").fill("sk-ant-not-a-real-key")
    chat.field("Model").select_option("")
    chat.field("Model name").fill("claude-of-my-choice")
    chat.frame.get_by_label(re.compile("I agree that .* are sent to Anthropic")).check()
    chat.audit("provider", BOTH)
    chat.button("Save").click()
    expect(chat.text("Saved.")).to_be_visible()

    page.reload()
    chat.button("Settings").click()
    expect(chat.field("Model name")).to_have_value("claude-of-my-choice")
    expect(chat.field("Your own API key")).to_have_value("")
    expect(chat.frame.get_by_role("checkbox")).to_be_checked()
    chat.field("Provider").select_option("")
    chat.button("Save").click()
    expect(chat.text("Saved.")).to_be_visible()
    chat.field("Provider").select_option("anthropic")
    chat.field("Model name").fill("claude-not-saved-yet")
    with page.expect_response("**/provider-config?*") as removal:
        chat.button("Remove my key").click()
    assert removal.value.json()["isDefault"]
    expect(chat.text("Your key was removed.")).to_be_visible()
    expect(chat.button("Remove my key")).to_be_hidden()
    expect(chat.field("Model name")).to_have_value("claude-not-saved-yet")
    chat.button("Save").click()
    expect(chat.text("Saved.")).to_be_visible()
    chat.button("Back").click()
    expect(chat.button("Open settings")).to_be_visible()
    chat.audit("no-key")

    chat.button("Open settings").click()
    chat.field("Provider").select_option("")
    chat.button("Save").click()
    expect(chat.text("Saved.")).to_be_visible()

    chat.field("Provider").select_option("anthropic")
    chat.frame.get_by_role("checkbox").uncheck()
    chat.button("Save").click()
    expect(chat.field("Provider")).to_have_value("")


def test_a_spent_quota_says_when_it_ends_and_settings_show_meter_and_memories(visitor, model):
    visitor.sign_in("elias")
    visitor.go("/admin/")
    chat = visitor.open_chat()
    memory = Call("save_memory", {"text": "Prefers amounts in euros"})
    model.queue(memory, ["Noted.", Tokens(prompt=60_000)])
    chat.ask("Remember that I prefer euros")
    expect(chat.field("Memory")).to_have_value("Prefers amounts in euros")
    chat.audit("memory-card")
    chat.button("Approve").click()
    expect(chat.frame.get_by_text("Done", exact=True)).to_be_visible()
    chat.ask("And now?")
    expect(chat.answer).to_contain_text("It resets on")
    chat.audit("quota")
    chat.button("Open settings").click()
    expect(chat.frame.get_by_role("progressbar")).to_have_js_property("value", 100)
    expect(chat.frame.get_by_role("listitem").get_by_text("Prefers amounts")).to_be_visible()
    expect(chat.text("MCP servers")).to_have_count(0)
    chat.audit("settings", BOTH)
    chat.button("Forget: Prefers amounts in euros").click()
    expect(chat.text("Nothing yet.")).to_be_visible()
