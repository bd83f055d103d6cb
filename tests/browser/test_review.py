"""The review loop, as the asker and as the reviewer."""

import json

from playwright.sync_api import expect

from tests.browser.driver import Chat
from tests.support.fake_providers import Call

QUESTION = "How many invoices were settled?"
WRONG = Call(
    "show_kpis", {"title": "Settled", "query": {"model": "demo.invoice", "measures": ["count"]}}
)
COUNT_PAID = """
from demo.models import Invoice
paid = Invoice.objects.filter(status="paid")
print(paid.count(), paid.filter(customer__rep__user__username="ana").count())
"""


def send_for_review(chat, comment):
    chat.field("What was wrong? (optional)").fill(comment)
    chat.audit("review-consent")
    chat.button("Send for review").click()
    expect(chat.text("Sent to a reviewer.")).to_be_visible()


def open_in_queue(visitor, question):
    visitor.sign_in("admin")
    visitor.go("/admin/copilot/reviewqueue/")
    visitor.page.get_by_role("link", name=question).click()
    return Chat(visitor.page, "#review iframe")


def test_a_bad_answer_is_corrected_and_its_asker_told(chat, model, visitor, page, site):
    everyones, anas = site.python(COUNT_PAID).split()[-2:]
    model.queue(WRONG, "These are all settled.")
    chat.ask(QUESTION)
    expect(chat.button("Send to a reviewer")).to_have_count(0)
    chat.button("Bad answer").click()
    send_for_review(chat, "It counts the unpaid ones too.")

    editor = open_in_queue(visitor, QUESTION)
    expect(page.locator("#review")).to_contain_text("It counts the unpaid ones too.")
    expect(page.locator("#review")).not_to_contain_text("These are all settled.")
    editor.field("Only").select_option('["status","paid"]')
    expect(editor.frame.locator(".block-body")).to_contain_text(f"{int(everyones):,}")
    editor.audit("review-controls")
    editor.audit_page("#review")
    page.get_by_role("button", name="Verify", exact=True).click()
    expect(page.get_by_text("will see that it was fixed")).to_be_visible()

    visitor.sign_in("ana")
    visitor.go("/admin/")
    expect(chat.text("A reviewer has fixed the answer")).to_be_visible()
    chat.audit("review-fixed")
    model.reset()
    chat.button("Ask again").click()
    expect(chat.answer.locator(".block-reading")).to_contain_text("aid")
    expect(chat.answer.locator(".block-body")).to_contain_text(anas)
    assert model.requests == []
    chat.button("New chat").click()
    expect(chat.frame.get_by_role("status").get_by_role("button")).to_have_text(QUESTION)
    chat.audit("review-news")


def test_a_declined_question_is_answered_in_sql(chat, model, visitor, page):
    model.queue("I cannot work that out.")
    chat.ask("What is the meaning of life?")
    chat.button("Send to a reviewer").click()
    send_for_review(chat, "")

    editor = open_in_queue(visitor, "What is the meaning of life?")
    verify = page.get_by_role("button", name="Verify", exact=True)
    editor.field("Edit with").select_option("sql")
    editor.field("SQL query").fill("SELECT 6 * 7 AS meaning")
    expect(verify).to_be_disabled()
    editor.button("Run").click()
    expect(editor.frame.get_by_role("cell", name="42")).to_be_visible()
    expect(verify).to_be_enabled()
    editor.audit("review-sql")
    editor.field("SQL query").fill("SELECT 1")
    expect(verify).to_be_disabled()
    review_url = page.url
    page.get_by_role("button", name="Close with no change").click()
    expect(page.get_by_text("Closed with no change.")).to_be_visible()
    page.goto(review_url)
    expect(page.get_by_text("That question is no longer in the queue")).to_be_visible()


def test_a_missing_metric_is_defined_and_its_query_written_as_json(chat, model, visitor, page):
    question = "What is our dearest invoice worth?"
    model.queue("I cannot work that out.")
    chat.ask(question)
    chat.button("Send to a reviewer").click()
    send_for_review(chat, "")

    editor = open_in_queue(visitor, question)
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Define a missing metric").click()
    form = popup.value
    form.locator("#id_model").select_option("demo.invoice")
    for name, value in {"name": "dearest", "label": "Dearest", "measure": "total__max"}.items():
        form.locator(f"#id_{name}").fill(value)
    form.get_by_role("button", name="Save", exact=True).click()
    expect(form.get_by_text("was added successfully")).to_be_visible()
    form.close()

    verify = page.get_by_role("button", name="Verify", exact=True)
    editor.field("Edit with").select_option("json")
    editor.field("Block as JSON").fill('{"type": "kpis",')
    editor.button("Run").click()
    expect(editor.frame.get_by_role("alert")).to_contain_text("JSON")
    expect(verify).to_be_disabled()
    query = {"model": "demo.invoice", "measures": ["dearest"]}
    editor.field("Block as JSON").fill(json.dumps({"type": "kpis", "query": query}))
    editor.button("Run").click()
    expect(editor.frame.locator(".block-body")).to_contain_text("Dearest")
    editor.audit("review-json")
    verify.click()
    expect(page.get_by_text("will see that it was fixed")).to_be_visible()

    visitor.sign_in("ana")
    visitor.go("/admin/")
    chat.button("Ask again").click()
    expect(chat.answer.locator(".block-body")).to_contain_text("Dearest")
    expect(chat.answer.locator(".block-verified")).to_contain_text("Verified by")
    chat.audit("review-verified")
