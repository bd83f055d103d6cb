from playwright.sync_api import expect

from tests.support.fake_providers import Call

LENGTHEN = """
from tests.support.long_chat import lengthen
lengthen(Conversation.objects.latest("created_at").key, 50)
"""
TO_THE_TOP = """(log) => {
    log.scrollTop = 0;
    return new Promise((done) => setTimeout(done, 300));
}"""


def test_it_opens_at_its_end_and_pages_back_in_place(chat, visitor, model, page, site):
    model.queue(Call("demo__list_invoice", {"limit": 3}), Call("show_table", {}), "Here they are.")
    chat.ask("Question 1")
    site.python(LENGTHEN)
    held = []
    page.route("**/conversations/*?*cursor=*", lambda route: held.append(route))
    page.reload()
    questions = chat.frame.locator(".question p")
    expect(questions).to_have_count(20)
    expect(questions.last).to_have_text("Question 50")
    expect(chat.answer.get_by_text("Here they are.")).to_be_in_viewport()
    assert held == []

    def page_back(first, count):
        """The turn at the top stays where it is."""
        question = chat.frame.get_by_text(f"Question {first}", exact=True)
        chat.log.evaluate(TO_THE_TOP)
        while not held:
            page.wait_for_timeout(50)
        top = question.bounding_box()["y"]
        held.pop().continue_()
        expect(questions).to_have_count(count)
        page.wait_for_timeout(300)  # for the new tables to take their height
        assert abs(question.bounding_box()["y"] - top) <= 1

    page_back(31, 40)

    visitor.expect_error("ERR_FAILED")
    chat.log.evaluate(TO_THE_TOP)
    while not held:
        page.wait_for_timeout(50)
    held.pop().abort()
    expect(chat.frame.get_by_role("alert")).to_be_visible()
    chat.audit("earlier-failed")
    chat.button("Show earlier messages").click()
    page_back(11, 50)
    chat.audit("earlier-loaded")
    expect(questions).to_have_text([f"Question {number}" for number in range(1, 51)])
    expect(chat.button("Show earlier messages")).to_have_count(0)

    model.queue("At the end.")
    chat.ask("And now?")
    expect(chat.answer.get_by_text("At the end.")).to_be_in_viewport()
