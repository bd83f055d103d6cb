"""What a new user meets: a failure, a retry, the Back button, a search and a printer."""

import json
import re

from playwright.sync_api import expect

from tests.browser.driver import PHONE, Chat
from tests.browser.test_dashboards import Dashboards
from tests.support.fake_providers import Call, HttpError

ACME = "print(Customer.objects.get(name='Acme').pk)"
NOTES = "print(Note.objects.filter(text='Ring São Paulo').count())"
SHARED = """
import json
from django.contrib.auth.models import User
from dashboards.models import Dashboard, Placement, Share, Widget

manager, carla = (User.objects.get(username=name) for name in ("manager", "carla"))
others = Customer.objects.exclude(rep__user=carla).first()
own = Customer.objects.filter(rep__user=carla).first()
own.pk, own.name = 7001, "Never invoiced"
own.save()
board = Dashboard.objects.create(user=manager, title="Defaults", filters=[
    {"name": name, "type": "select", "field": "demo.invoice.customer", "default": pk}
    for name, pk in {"hidden": others.pk, "unused": own.pk}.items()
])
broken = {"table": "SELECT gone FROM demo_invoice", "bar": "SELECT 1 AS n"}
for y, (kind, sql) in enumerate(broken.items()):
    spec = {"type": kind, "title": kind, "map": {"value": ["nope"]},
            "source": {"tool": "query_db", "args": {"sql": sql}}}
    widget = Widget.objects.create(user=manager, spec=spec)
    Placement.objects.create(dashboard=board, widget=widget, x=0, y=2 * y, w=12, h=2)
Share.objects.create(dashboard=board, user=carla)
print(json.dumps([board.pk, others.name]))
"""
_CLIPPED = """() => [...document.querySelectorAll(".block-body")]
    .filter((body) => body.scrollHeight > body.clientHeight + 1)
    .map((body) => body.parentElement.querySelector("h3").textContent)"""
UNSHARE = """
from dashboards.models import Dashboard
Dashboard.objects.filter(title="Defaults").delete()
Customer.objects.filter(pk=7001).delete()
"""


def test_a_failed_turn_is_explained_retried_without_its_write_and_found(chat, model, site):
    note = Call("demo__create_note", {"customer": int(site.python(ACME)), "text": "Ring São Paulo"})
    model.queue([note, Call("show_table", {"title": 7})], HttpError(500), note, "Noted.")
    chat.ask("Note: ring São Paulo")
    chat.answer.locator("summary").click()
    expect(chat.answer.locator("pre").last).to_have_text(re.compile("^This step did not work"))

    chat.button("Try again").click()
    expect(chat.answer).to_contain_text("Noted.")
    expect(chat.answer).to_contain_text("An earlier attempt already made a change")
    expect(chat.button("Approve")).to_be_visible()
    assert int(site.python(NOTES)) == 1
    chat.audit("retried")

    chat.button("Conversations").click()
    chat.field("Search conversations").fill("nowhere")
    expect(chat.frame.locator(".conversation-row")).to_have_count(0)
    chat.field("Search conversations").fill("sao")
    expect(chat.frame.locator(".conversation-row")).to_contain_text(["ring São Paulo"])


def test_on_a_phone_back_closes_the_chat_and_only_then_leaves_the_page(visitor, page, model):
    def is_on_entry(expected):
        page.wait_for_function("(is) => Boolean(history.state?.copilotSheet) === is", arg=expected)

    page.set_viewport_size(PHONE)
    visitor.sign_in("ana")
    visitor.go("/admin/demo/")
    visitor.go("/admin/")
    chat = visitor.open_chat()
    chat.box.fill("Unsent")
    page.go_back()
    expect(visitor.panel).to_be_hidden()
    assert page.url == f"{visitor.url}/admin/"

    page.go_forward()
    page.reload()
    expect(chat.box).to_have_value("Unsent")
    page.go_back()
    expect(visitor.panel).to_be_hidden()

    # A link in an answer leads away, and Back returns to the answer.
    visitor.launcher.click()
    model.queue(
        Call("show_table", {"title": "A", "sql": "SELECT id, number FROM demo_invoice"}), "So."
    )
    chat.ask("Invoices")
    chat.log.get_by_role("link").first.click()
    expect(page).to_have_url(re.compile(r"/invoices?/\d+/"))
    expect(visitor.panel).to_be_hidden()
    page.go_back()
    expect(chat.answer).to_contain_text("So.")

    chat.button("Close").click()
    is_on_entry(False)
    page.go_back()
    expect(page).to_have_url(f"{visitor.url}/admin/demo/")


def test_a_viewer_reads_neither_keys_nor_errors_meant_for_the_author(visitor, site, page):
    _board, hidden_name = json.loads(site.python(SHARED))
    try:
        view = Dashboards(visitor, "carla", "Defaults")
        chosen = view.frame.locator(".block-filters option:checked")
        expect(chosen).to_have_text(["Not available to you", "Never invoiced"])
        expect(view.frame.locator("body")).not_to_contain_text(hidden_name)
        expect(view.frame.get_by_role("alert")).to_contain_text(
            ["This needs data that you cannot see", "These figures cannot be drawn this way."]
        )
        view.audit("shared-defaults")
    finally:
        site.python(UNSHARE)

    visitor.sign_in("manager")
    visitor.set_cookies(django_language="pt-br")
    visitor.go("/admin/demo/")
    expect(page.get_by_role("link", name="Vendedores", exact=True).first).to_be_visible()


def test_a_printed_home_page_has_every_row_of_its_legends(visitor, page):
    visitor.sign_in("manager")
    visitor.go("/")
    view = Chat(page, "main iframe")
    expect(view.frame.locator("canvas[width]")).to_have_count(4)
    # A printer narrows the frame and keeps its height, since no script runs meanwhile.
    height = page.locator("main iframe").bounding_box()["height"]
    page.emulate_media(media="print")
    page.locator("main iframe").evaluate("(frame) => { frame.style.width = '730px' }")
    view.evaluate("() => new Promise(requestAnimationFrame)")
    assert view.frame.locator(".block-donut li").count() == 4
    assert view.evaluate(_CLIPPED) == []
    assert view.evaluate("() => document.body.getBoundingClientRect().height") <= height
