import re
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driver import DESKTOP, PHONE, SCREENSHOTS
from tests.browser.test_dashboards import Dashboards, choose, submit
from tests.support.fake_providers import Call

_OVERFLOW = "document.documentElement.scrollWidth - innerWidth"
_LINES = """(element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return range.getClientRects().length;
}"""

_IS_WHOLE = """(select) => {
    const shown = select.offsetWidth;
    select.style.cssText = "width: max-content; max-width: none";
    return select.offsetWidth <= shown;
}"""


def audit_whole_page(view, state):
    """A page outside the frame, which must also fit a phone."""
    for device, size in {"phone": PHONE, "desktop": DESKTOP}.items():
        view.page.set_viewport_size(size)
        assert view.page.evaluate(_OVERFLOW) <= 0
        if SCREENSHOTS:
            view.page.screenshot(path=Path(SCREENSHOTS, f"{state}-{device}.png"), full_page=True)
    view.audit_page("html")


def test_from_a_dashboards_menu_to_a_mail_and_its_stop(visitor):
    view, page = Dashboards(visitor, "manager", "Sales"), visitor.page
    view.field("Period").select_option(label="Last year")
    choose(view, "Dashboard options", "Subscribe…")
    view.field("Day").select_option(label="Friday")
    expect(view.frame.get_by_text("Next: Friday")).to_be_visible()
    expect(view.frame.get_by_text("Nothing has sent subscriptions lately")).to_be_visible()
    expect(view.frame.get_by_role("dialog")).not_to_contain_text("send_subscriptions")
    view.field("Sales reps").check()
    view.audit("subscribe")
    submit(view, "Subscribe")
    submit(view, "Send now")
    expect(view.text("Sent to manager@harbor.example.")).to_be_visible(timeout=60_000)
    view.audit("subscribed")
    submit(view, "Done")

    chart = view.frame.locator("figure", has_text="Top customers")
    chart.get_by_role("button", name="Options").click()
    view.frame.get_by_role("menuitem", name="Subscribe or set an alert…").click()
    view.field("Send it").select_option(label="When a figure rises above…")
    view.frame.get_by_label("Threshold").fill("50000")
    view.audit("set-alert")
    submit(view, "Subscribe")
    submit(view, "Done")

    view.frame.get_by_role("link", name="Subscriptions").click()
    expect(view.text("Alert: Revenue is above 50,000.")).to_be_visible()
    choose(view, "Options of Sales", "Change…")
    expect(view.field("Sales reps")).to_be_checked()
    view.field("How often").select_option(label="Every day")
    submit(view, "Save")
    expect(view.frame.get_by_text("Every day at 08:00")).to_be_visible()
    view.audit("subscriptions")

    visitor.go("/mail/")
    visitor.audit("mailbox")
    page.get_by_role("link", name="Sales", exact=True).click()
    expect(page.get_by_text("Period: Jan 1,")).to_be_visible()
    assert page.evaluate("[...document.images].filter((one) => one.naturalWidth).length") == 5
    audit_whole_page(view, "mail")
    page.set_viewport_size({"width": 260, "height": 740})
    assert page.get_by_text(re.compile(r"^\$[\d,.]+$")).first.evaluate(_LINES) == 1
    page.get_by_role("link", name="Stop this mail").click()
    audit_whole_page(view, "stop-mail")
    page.get_by_role("button", name="Stop this mail").click()
    expect(page.get_by_role("heading")).to_have_text("You will not get this mail again")

    visitor.go("/dashboards/#dashboard/subscriptions")
    expect(view.text("You have stopped it.")).to_be_visible()
    for title in ("Sales", "Top customers"):
        choose(view, f"Options of {title}", "Delete")
        submit(view, "Delete")
    expect(view.frame.get_by_text("You have no subscriptions.")).to_be_visible()


def test_a_phone_shows_the_schedule_whole_in_portuguese(visitor, page):
    visitor.set_cookies(django_language="pt-br")
    page.set_viewport_size(PHONE)
    view = Dashboards(visitor, "manager", "Sales")
    choose(view, "Opções do painel", "Assinar…")
    assert view.field("Frequência").evaluate(_IS_WHOLE)
    assert view.field("Dia").evaluate(_IS_WHOLE)


def test_the_chat_proposes_a_subscription_on_a_card(chat, model, site):
    model.queue(Call("subscribe", {"every": "week", "dashboard": "Sales"}), "See the card.")
    chat.ask("Send me Sales every Monday.")
    expect(chat.frame.get_by_text("Every Monday at 08:00")).to_be_visible()
    expect(chat.frame.locator(".approval")).not_to_contain_text("cannot be undone")
    chat.audit("subscription-card")
    chat.button("Approve").click()
    expect(chat.frame.get_by_role("status").filter(has_text="Done").first).to_be_visible()
    owners = (
        "SELECT username FROM copilot_dashboards_subscription JOIN auth_user u ON u.id = user_id"
    )
    assert ("ana",) in site.rows(owners)
