"""A user who is not staff, from being turned away to losing a right that they had."""

from playwright.sync_api import expect

from tests.browser.driver import Visitor
from tests.support.fake_providers import Call

# Fabio sees every customer unmasked, and is in the group that the sales dashboard is shared with.
SET_UP = """
from django.contrib.auth.models import Group, Permission, User
from dashboards.models import Share

password = User.objects.get(username="ana").password
fabio = User.objects.create(username="fabio", password=password)
group = Group.objects.create(name="Partners")
group.user_set.add(fabio)
of_the_demo = Permission.objects.filter(content_type__app_label="demo")
group.permissions.set(of_the_demo.filter(codename__startswith="view_"))
Share.objects.create(dashboard=Share.objects.earliest("pk").dashboard, group=group)
"""
LET_IN = """
from django.contrib.auth.models import Group, Permission
Group.objects.get(name="Partners").permissions.add(Permission.objects.get(codename="use_copilot"))
"""
CONTACTS = {"model": "demo.customer", "measures": ["count"], "by": ["email"], "limit": 3}


def test_a_customer_gets_charts_and_shared_dashboards_and_keeps_nothing_lost(site, visitor, model):
    page = visitor.page
    site.python(SET_UP)
    visitor.sign_in("fabio")
    visitor.go("/")
    expect(visitor.launcher).to_have_count(0)

    site.python(LET_IN)
    visitor.go("/dashboards/")
    board = page.frame_locator("main iframe")
    expect(board.locator(".block canvas").first).to_be_visible()
    expect(board.get_by_role("button", name="New dashboard")).to_have_count(0)

    visitor.go("/")
    chat = visitor.open_chat()
    model.queue(Call("show_table", {"title": "Addresses", "query": CONTACTS}), "Here they are.")
    chat.ask("Which addresses do we have?")
    expect(chat.answer).to_contain_text("@")
    expect(chat.button("Attach a file or an image")).to_have_count(0)
    chat.button("Options").click()
    items = chat.frame.get_by_role("menuitem")
    expect(items.last).to_have_text("Export as CSV")
    expect(items.filter(has_text="query")).to_have_count(0)
    chat.audit("customer-block")
    with page.expect_download():
        items.last.click()
    chat.button("Settings").click()
    expect(chat.frame.locator(".sheet h2")).to_have_text(["Usage"])
    chat.audit("customer-settings")

    operator = visitor.page.context.browser.new_page()
    admin = Visitor(operator, visitor.url)
    admin.sign_in("admin")
    admin.go("/admin/copilot_mcp/toolrule/add/")
    operator.get_by_label("Tools").fill("demo.*_customer")
    operator.get_by_label("Group", exact=False).first.select_option(label="Partners")
    operator.get_by_label("Effect").select_option("deny")
    operator.get_by_role("button", name="Save", exact=True).click()
    expect(operator.locator(".messagelist")).to_contain_text("demo.list_customer")
    operator.close()

    page.reload()
    expect(chat.answer).to_contain_text("withheld")
    expect(chat.answer).not_to_contain_text("@")
    chat.audit("withheld")
