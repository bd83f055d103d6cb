"""What streaming an answer costs the browser, in a new conversation and after 200 messages.

    python -m benchmarks.chat_page

The demo runs under Daphne with the tests' fake provider, which writes a word every 10 ms. Chromium
counts the time that its main thread works and the gaps between frames. Rounds alternate between
the two conversations, so that load on the machine falls on both alike.
"""

import statistics
import tempfile
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from django.conf import settings
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.environment import forget_the_developers_configuration
from tests.support.fake_providers import FakeProvider, Pause
from tests.support.servers import Site

EARLIER_TURNS = 100
ROUNDS = 5
ANSWER = (
    "### Where things stand\n\nRevenue is **up 12%** on last quarter, led by three accounts.\n\n"
    "1. Acme renewed early\n2. Birch doubled its order\n3. Cobalt paid what it owed\n\n"
    "| Customer | Revenue |\n|---|--:|\n| Acme | 41,200 |\n| Birch | 18,750 |\n\n"
)
WATCH_FRAMES = """() => {
    const frames = (window.frameTimes = []);
    requestAnimationFrame(function tick(time) {
        frames.push(time);
        if (frames === window.frameTimes) requestAnimationFrame(tick);
    });
}"""


def open_conversation(browser, url, token, key, turns):
    page = browser.new_page(viewport={"width": 440, "height": 800})
    for number in range(turns):
        body = {"message": f"Question {number} of {key}", "conversationId": key}
        page.request.post(
            f"{url}/embed/v1/chat", data=body, headers={"Authorization": f"Bearer {token}"}
        )
    page.goto(f"{url}/login/")
    page.get_by_label("Username").fill("ana")
    page.get_by_label("Password").fill("demo")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.goto(f"{url}/embed/chat/")
    if turns:
        page.get_by_role("button", name="Conversations").click()
        page.get_by_text(f"Question 0 of {key}").click()
        shown = page.locator(".turn")
        shown.first.wait_for()
        while (count := shown.count()) < turns:
            page.get_by_role("log").evaluate("(log) => { log.scrollTop = 0; }")
            expect(shown).not_to_have_count(count, timeout=60_000)
    return page


def measure(page):
    """Main-thread milliseconds for each frame, and the 95th percentile of the gaps between them."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_seconds():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    page.locator("textarea").fill("And now?")
    page.keyboard.press("Enter")
    page.locator(".markdown.streaming").wait_for()
    page.evaluate(WATCH_FRAMES)
    before = busy_seconds()
    page.wait_for_timeout(2000)  # the answer takes longer than this
    busy, frames = busy_seconds() - before, page.evaluate("window.frameTimes.slice()")
    page.evaluate("window.frameTimes = null")
    page.locator(".send[type=submit]").wait_for()
    gaps = [later - earlier for earlier, later in pairwise(frames)]
    return 1000 * busy / len(frames), statistics.quantiles(gaps, n=20)[-1]


def compare(browser, url, token, fake):
    fake.answer = ANSWER
    pages = {
        "new conversation": open_conversation(browser, url, token, "short", 0),
        "after 200 messages": open_conversation(browser, url, token, "long", EARLIER_TURNS),
    }
    fake.answer = [step for word in (ANSWER * 6).split(" ") for step in (f"{word} ", Pause(0.01))]
    rounds = [{name: measure(page) for name, page in pages.items()} for _ in range(ROUNDS)]
    costs = []
    for name in pages:
        cost, gap = map(statistics.median, zip(*(one[name] for one in rounds), strict=True))
        costs.append(cost)
        print(f"{name:20} {cost:5.1f} ms of work a frame, 95% of frames within {gap:.0f} ms")
    print(f"ratio {costs[1] / costs[0]:.2f}")


def main():
    forget_the_developers_configuration()
    settings.configure(BASE_DIR=Path(__file__).parent.parent)
    with tempfile.TemporaryDirectory() as folder, FakeProvider() as fake:
        limits = {"COPILOT_TURNS_PER_MINUTE": 10_000, "COPILOT_SUGGESTIONS_ENABLED": False}
        database = f"sqlite:///{folder}/db.sqlite3"
        site = Site(Path(folder), database, "config.settings", fake.settings | limits)
        site.manage("migrate")
        site.manage("seed_demo", "--scale=0.2")
        try:
            with contextmanager(chromium)() as browser:
                compare(browser, site.serve().url, site.token("ana"), fake)
        finally:
            site.close()


if __name__ == "__main__":
    main()
