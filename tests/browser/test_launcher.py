import re

from playwright.sync_api import expect

from tests.browser.driver import PHONE, Chat, Visitor, new_login


def bearers(visitor):
    return {request.headers.get("authorization") for request in visitor.requests} - {None}


def test_the_chat_loads_on_first_use_and_obeys_the_keyboard(visitor, page):
    visitor.sign_in("ana")
    visitor.go("/admin/")
    expect(page.locator("#header").get_by_role("button", name="Copilot")).to_be_visible()
    ours = [r.url.rpartition("/")[2] for r in visitor.requests if re.search("copilot|embed", r.url)]
    assert ours == ["launcher.js", "launcher.css"]

    chat = Chat(page)
    page.keyboard.press("Control+j")
    expect(chat.box).to_be_focused()
    page.keyboard.type("one")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("two")
    expect(chat.box).to_have_value("one\ntwo")
    for key in ("Escape", "Control+j"):
        page.keyboard.press(key)
        expect(visitor.panel).to_be_hidden()
        expect(visitor.launcher).to_be_focused()
        page.keyboard.press("Enter")
        expect(chat.box).to_be_focused()
    chat.button("Close").click()
    expect(visitor.launcher).to_have_attribute("aria-expanded", "false")
    chat.photograph("closed")


def test_the_panel_docks_resizes_and_fills_a_phone(chat, visitor, page):
    def width():
        return visitor.panel.bounding_box()["width"]

    grip = page.get_by_role("separator", name="Resize the panel")
    grip.hover()
    page.mouse.down()
    page.mouse.move(1280 - 500, 300)
    page.mouse.up()
    grip.press("ArrowLeft")
    assert width() == 532

    visitor.go("/admin/demo/deal/")
    expect(chat.box).to_be_visible()
    assert width() == 532
    assert page.locator("#content").bounding_box()["width"] == 1280 - 532
    button = visitor.launcher.bounding_box()
    assert button["x"] + button["width"] < 1280 - 532

    page.set_viewport_size(PHONE)
    assert visitor.panel.bounding_box() == {"x": 0, "y": 0, **PHONE}
    expect(page.locator("#container")).to_have_attribute("inert", "")
    chat.button("Close").click()
    expect(visitor.launcher).to_be_focused()


def test_the_chat_follows_the_admins_theme_and_the_hosts_variables(chat, page):
    root = chat.frame.locator("html")
    page.emulate_media(color_scheme="dark")
    expect(root).to_have_attribute("data-theme", "dark")
    page.evaluate("document.documentElement.style.setProperty('--copilot-accent', 'rgb(1, 2, 3)')")
    page.locator(".theme-toggle").click()
    expect(root).to_have_attribute("data-theme", "light")
    expect(chat.frame.locator(".welcome-mark")).to_have_css("color", "rgb(1, 2, 3)")


def test_a_token_is_renewed_unnoticed_and_dies_with_its_own_login_only(visitor, browser, model):
    page = visitor.page
    page.clock.install()
    visitor.sign_in("ana", new_login)
    visitor.go("/admin/")
    chat = visitor.open_chat()
    expect(chat.text("How can I help, Ana?")).to_be_visible()
    with browser.new_context() as context:
        phone = Visitor(context.new_page(), visitor.url)
        phone.sign_in("ana")
        phone.go("/embed/chat/")  # by itself, with no host page
        expect(phone.page.get_by_text("How can I help, Ana?")).to_be_visible()

        page.clock.fast_forward("59:00")
        model.queue("Still here.")
        with page.expect_request("**/embed/session"):
            chat.ask("Hello")
        expect(chat.answer.locator(".markdown")).to_have_text("Still here.")
        page.get_by_role("button", name="Log out").click()
        expect(visitor.launcher).to_have_count(0)

        def status(bearer):
            url = f"{visitor.url}/embed/v1/tools"
            return page.request.get(url, headers={"Authorization": bearer}).status

        (first,), (second,) = bearers(visitor), bearers(phone)
        assert (status(first), status(second)) == (401, 200)
    assert not any("mcp_embed_" in request.url for request in visitor.requests)


def test_a_user_who_signed_out_or_switched_elsewhere_is_told_so_and_loses_nothing(visitor, page):
    visitor.sign_in("ana", new_login)
    visitor.go("/admin/")
    chat = visitor.open_chat()
    expect(chat.text("How can I help, Ana?")).to_be_visible()
    visitor.expect_error("401")
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    page.request.post(f"{visitor.url}/logout/", headers={"X-CSRFToken": cookies["csrftoken"]})
    chat.ask("Hello")
    expect(chat.answer).to_contain_text("You are signed out")
    chat.photograph("signed-out")

    visitor.expect_error("409")
    visitor.sign_in("bruno")
    chat.button("Try again").click()
    expect(chat.answer).to_contain_text("You have switched accounts")

    visitor.sign_in("ana")
    page.reload()
    expect(chat.box).to_have_value("Hello")


def test_outside_the_admin_the_chat_knows_the_record_on_the_page(visitor, model, page):
    visitor.sign_in("carla")
    visitor.go("/")
    link = page.locator("main a[href^='/customers/']").first
    name = link.inner_text()
    visitor.go(link.get_attribute("href"))  # a dashboard that loads above it would move a click
    chat = visitor.open_chat()
    expect(chat.text(f"Customer: {name}")).to_be_visible()
    chat.audit("record")
    model.queue("They buy a lot.")
    chat.button("Summarize this customer").click()
    expect(chat.answer.locator(".markdown")).to_have_text("They buy a lot.")
    assert name in model.requests[0].messages[-1]["content"]


def test_the_chat_speaks_the_language_of_the_page_and_not_the_browsers(visitor, page):
    visitor.set_cookies(django_language="pt-br")
    visitor.sign_in("ana")
    visitor.go("/admin/")
    with page.expect_request("**/capabilities?*") as asked:
        chat = visitor.open_chat()
    expect(chat.text("Como posso ajudar, Ana?")).to_be_visible()
    expect(chat.button("Nova conversa")).to_be_visible()
    assert asked.value.headers["accept-language"] == "pt-br"
    chat.audit("portuguese")
    chat.button("Configurações").click()
    expect(chat.frame.locator(".figures")).to_contain_text("Hoje")
    chat.photograph("portuguese-settings")
