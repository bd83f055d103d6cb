import json
import re
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import jwt
import pytest
from playwright.sync_api import expect

from tests.browser.conftest import JWT_SECRET
from tests.browser.driver import Chat
from tests.support.fake_providers import Call

FORBID_STORAGE = """for (const name of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(window, name, { get() { throw new DOMException("Forbidden"); } });
}"""


class Files(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")
        super().end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """A folder served from another site than the demo's, which is at 127.0.0.1."""
    folder = tmp_path_factory.mktemp("elsewhere")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(folder=folder, url=f"http://localhost:{server.server_port}")
        server.shutdown()


def test_a_static_page_on_another_site_holds_a_conversation(visitor, site, elsewhere, model, page):
    (elsewhere.folder / "index.html").write_text(
        f"""<!doctype html><title>Intranet</title>
        <script>window.supplyToken = async () => "{site.token("ana")}";</script>
        <script src="{visitor.url}/embed/launcher.js" data-token-function="supplyToken"></script>"""
    )
    visitor.origins.append(elsewhere.url)
    page.add_init_script(FORBID_STORAGE)
    page.goto(elsewhere.url)
    chat = visitor.open_chat()
    model.queue("Hello, Ana.", "You said hello.")
    chat.ask("Hello")
    chat.ask("What did I say?")

    expect(chat.answer.locator(".markdown")).to_have_text("You said hello.")
    assert [m["role"] for m in model.requests[1].messages[1:]] == ["user", "assistant", "user"]
    assert not any("cookie" in request.all_headers() for request in visitor.requests)


def jwt_of(username, seconds=300):
    claims = {"iss": "intranet", "aud": "copilot", "sub": username, "exp": time.time() + seconds}
    return jwt.encode(claims, JWT_SECRET)


def test_a_page_supplies_jwts_and_is_asked_again_when_one_expires(visitor, elsewhere, model, page):
    (elsewhere.folder / "jwt.html").write_text(
        f"""<!doctype html><title>Intranet</title>
        <script>
          const expired = ["{jwt_of("bruno", -60)}"];
          window.getCopilotToken = () => expired.pop() ?? "{jwt_of("bruno")}";
        </script>
        <script src="{visitor.url}/embed/launcher.js"></script>"""
    )
    visitor.origins.append(elsewhere.url)
    visitor.expect_error("401")
    page.goto(f"{elsewhere.url}/jwt.html")
    chat = visitor.open_chat()
    model.queue("Hello, Bruno.")
    chat.ask("Hello")

    expect(chat.answer.locator(".markdown")).to_have_text("Hello, Bruno.")
    assert "Bruno" in str(model.requests[0].messages)


def test_a_page_of_its_own_reaches_the_bearer_routes_and_no_others(visitor, elsewhere, model, page):
    (elsewhere.folder / "own.html").write_text("<!doctype html><title>Intranet</title>")
    visitor.origins.append(elsewhere.url)
    visitor.expect_error("/login/")
    page.goto(f"{elsewhere.url}/own.html")
    model.queue("Hello.")
    conversation, events, other = page.evaluate(
        """async ([site, token]) => {
            const response = await fetch(`${site}/embed/v1/chat`, {
                method: "POST",
                headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
                body: JSON.stringify({ message: "Hi", conversationId: "own-page" }),
            });
            const other = await fetch(`${site}/login/`).then(() => "read", () => "blocked");
            return [response.headers.get("X-Conversation-Id"), await response.text(), other];
        }""",
        [visitor.url, jwt_of("bruno")],
    )
    assert (conversation, other) == ("own-page", "blocked")
    assert "Hello." in events


def test_under_unfold_with_a_prefix_and_hashed_files(visitor, site, elsewhere, model, page):
    host = {
        "DJANGO_SETTINGS_MODULE": "tests.browser.themed_host.settings",
        "COPILOT_FIRST_REQUEST_BYTES": 8000,  # as on a large site, where tools are searched for
        "ASSETS_URL": f"{elsewhere.url}/assets/",
        "ASSETS_ROOT": elsewhere.folder / "assets",
    }
    site.manage("collectstatic", "--no-input", "--ignore=rest_framework", **host)
    visitor.url = site.serve(**host).url
    visitor.origins = [visitor.url, elsewhere.url]
    visitor.sign_in("ana")
    visitor.go("/admin/")
    expect(page.locator("copilot-launcher")).to_have_attribute("data-placement", "floating")

    model.queue(
        json.dumps({"questions": ["Who is slow to pay?"]}),
        Call("show_kpis", {"title": "Answer", "sql": "SELECT 42 AS answer"}),
        "There.",
    )
    visitor.launcher.click()
    chat = Chat(page)
    page.mouse.move(0, 0)
    chat.button("Who is slow to pay?").click()
    expect(chat.text("The host draws 42")).to_be_visible()
    page.evaluate("document.documentElement.classList.add('dark')")
    expect(chat.frame.locator("html")).to_have_attribute("data-theme", "dark")
    chat.audit("unfold")

    chat.wait_until_idle()
    found = Call("use_tool", {"name": "demo__list_payment", "args": {"limit": 1}})
    model.reset()
    model.queue(Call("find_tools", {"query": "payments"}), found, "One came in.")
    chat.ask("Any payments?")
    steps = chat.answer.locator("summary")
    expect(steps).to_have_text(re.compile(r"Looking up payments\s*· 2 steps"))
    steps.click()
    expect(chat.answer.locator("pre").nth(1)).to_have_text(re.compile(r"^(• [\w.]+\s*)+$"))
    chat.photograph("found-tools")
    chat.button("Close").click()
    chat.photograph("unfold-closed")

    scripts = [r.url for r in visitor.requests if re.search(r"/assets/copilot/.*\.js", r.url)]
    assert len(scripts) > 20
    assert [url for url in scripts if not re.search(r"\.[0-9a-f]{12}\.js$", url)] == []


def test_without_data_user_a_draft_comes_back_to_its_writer_alone(visitor, elsewhere, page):
    def visit_as(username):
        (elsewhere.folder / f"{username}.html").write_text(
            f"""<!doctype html><title>Intranet</title>
            <script>window.getCopilotToken = () => "{jwt_of(username)}";</script>
            <script src="{visitor.url}/embed/launcher.js"></script>"""
        )
        page.goto(f"{elsewhere.url}/{username}.html")

    visitor.origins.append(elsewhere.url)
    visit_as("ana")
    chat = visitor.open_chat()
    expect(chat.text("How can I help")).to_contain_text("Ana")
    chat.box.fill("Half a thought")
    page.wait_for_function("() => Object.values(sessionStorage).join().includes('Half a thought')")

    visit_as("ana")
    expect(chat.box).to_have_value("Half a thought")
    visit_as("bruno")
    expect(chat.text("How can I help")).to_contain_text("Bruno")
    expect(chat.box).to_have_value("")
