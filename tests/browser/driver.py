"""What a user does in the browser, in the words of the screen.

With COPILOT_TEST_SCREENSHOTS set to a folder, each `audit` saves its state there, at desktop and
phone size and in both themes.
"""

import os
import re
from functools import cache
from pathlib import Path

import httpx2
from django.conf import settings
from playwright.sync_api import expect

from tests.support.services import unavailable

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 800}
SCREENSHOTS = os.environ.get("COPILOT_TEST_SCREENSHOTS")

_TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
_SET_THEME = """(theme) => {
    document.documentElement.dataset.theme = theme;
    document.documentElement.classList.toggle("dark", theme === "dark");  // for Unfold
}"""
_RUN_AXE = """async (within) => {
    const finite = document.getAnimations().filter((one) => one.effect.getTiming().iterations < 2);
    for (const animation of finite) animation.finish();
    const options = { resultTypes: ["violations"], preload: false, iframes: false };
    const { violations } = await axe.run(within ?? document, options);
    return violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
}"""


@cache
def axe_source():
    path = Path(settings.BASE_DIR) / "node_modules/axe-core/axe.min.js"
    return path.read_text(encoding="utf-8") if path.exists() else None


def new_login(url, username):
    """The cookies of one who has filled in the login form."""
    with httpx2.Client(base_url=url, timeout=60, trust_env=False) as client:
        client.get("/login/")
        form = {"username": username, "password": "demo"}
        headers = {"X-CSRFToken": client.cookies["csrftoken"]}
        assert client.post("/login/", data=form, headers=headers).status_code == 302
        return dict(client.cookies)


shared_login = cache(new_login)  # checking a password is slow by design


class Visitor:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.origins = [url]
        self.requests, self._errors, self._expected = [], [], []
        page.set_viewport_size(DESKTOP)
        page.on("request", lambda request: self.requests.append(request))
        page.on("pageerror", lambda error: self._errors.append(str(error)))
        page.on("console", self._on_console)

    def _on_console(self, message):
        if message.type == "error" and not message.location["url"].endswith("/favicon.ico"):
            self._errors.append(f"{message.text} ({message.location['url']})")

    def expect_error(self, pattern):
        """The browser itself logs every response that is not a success."""
        self._expected.append(pattern)

    def complaints(self):
        errors = [e for e in self._errors if not any(re.search(p, e) for p in self._expected)]
        urls = [request.url.removeprefix("blob:") for request in self.requests]
        return errors + [url for url in urls if not url.startswith(tuple(self.origins))]

    def sign_in(self, username, login=shared_login):
        """A test that logs out needs a `new_login`."""
        self.set_cookies(**login(self.url, username))

    def set_cookies(self, **cookies):
        self.page.context.add_cookies(
            [{"name": name, "value": value, "url": self.url} for name, value in cookies.items()]
        )

    def go(self, path):
        self.page.goto(self.url + path)

    def audit(self, state, within=None):
        """axe-core finds nothing serious in a plain page, and nothing overflows a phone."""
        if axe_source() is None:
            unavailable("axe-core is not installed: run `npm install`")
        self.page.evaluate(f"() => {{ {axe_source()} }}")
        for device, size, theme in [("phone", PHONE, "dark"), ("desktop", DESKTOP, "light")]:
            self.page.set_viewport_size(size)
            self.page.emulate_media(color_scheme=theme)
            violations = self.page.evaluate(_RUN_AXE, within)
            assert violations == [], f"{state}, {device}: {violations}"
            assert self.page.evaluate("document.documentElement.scrollWidth") <= size["width"]
            if SCREENSHOTS:
                self.page.screenshot(path=Path(SCREENSHOTS, f"{state}-{device}-{theme}.png"))

    @property
    def launcher(self):
        return self.page.get_by_role("button", name="Copilot", exact=True)

    @property
    def panel(self):
        return self.page.get_by_role("complementary", name="Copilot")

    def open_chat(self):
        self.launcher.click()
        chat = Chat(self.page)
        expect(chat.frame.locator("textarea")).to_be_focused()
        return chat


class Chat:
    def __init__(self, page, frame="copilot-panel iframe"):
        self.page = page
        self.frame = page.frame_locator(frame)
        self.box = self.frame.locator(".composer textarea")
        self.answer = self.frame.locator(".answer").last
        self.log = self.frame.get_by_role("log")

    def button(self, name):
        return self.frame.get_by_role("button", name=name, exact=True)

    def text(self, text):
        return self.frame.get_by_text(text)

    def field(self, label):
        return self.frame.get_by_label(label, exact=True)

    def send(self, message):
        turns = self.frame.locator(".question")
        self.box.fill(message)
        expect(self.frame.locator(".send[type=submit]")).to_be_enabled()
        before = turns.count()
        self.box.press("Enter")
        expect(turns).to_have_count(before + 1)

    def ask(self, message):
        self.send(message)
        self.wait_until_idle()

    def wait_until_idle(self):
        expect(self.frame.locator(".send[type=submit]")).to_be_visible()

    def evaluate(self, script, argument=None):
        return self.frame.locator("html").evaluate(f"(_, value) => ({script})(value)", argument)

    def set_theme(self, theme):
        self.page.evaluate(_SET_THEME, theme)
        expect(self.frame.locator("html")).to_have_attribute("data-theme", theme)

    def audit(self, state, themes=("light",)):
        """axe-core finds nothing serious in what is on screen."""
        self.photograph(state)
        if SCREENSHOTS:
            themes = ("dark", "light")
        if axe_source() is None:
            unavailable("axe-core is not installed: run `npm install`")
        if not self.evaluate("() => 'axe' in window"):
            self.evaluate(f"() => {{ {axe_source()} }}")
        for theme in themes:
            self.set_theme(theme)
            violations = self.evaluate(_RUN_AXE)
            assert violations == [], f"{state}, {theme}: {violations}"

    def audit_page(self, selector):
        """The same for a part of the page around the frame, once `audit` has found axe-core."""
        self.page.evaluate(f"() => {{ {axe_source()} }}")
        assert self.page.evaluate(_RUN_AXE, {"include": [selector]}) == []

    def photograph(self, state):
        if not SCREENSHOTS:
            return
        original = self.page.viewport_size
        for device, size in {"desktop": DESKTOP, "phone": PHONE}.items():
            self.page.set_viewport_size(size)
            for theme in ("dark", "light"):
                self.set_theme(theme)
                self.page.evaluate(_TWO_FRAMES)
                path = Path(SCREENSHOTS, f"{state}-{device}-{theme}.png")
                self.page.screenshot(path=path, animations="disabled")
        self.page.set_viewport_size(original)
