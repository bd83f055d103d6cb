import re

from playwright.sync_api import expect

from tests.support.fake_providers import Call, Gate, HttpError

BOTH = ("dark", "light")
OVERDUE = Call("demo__list_invoice", {"filters": {"status": "overdue"}, "limit": 3})


def test_an_answer_streams_as_markdown_after_a_quiet_line_of_steps(chat, model):
    expect(chat.text("How can I help, Ana?")).to_be_visible()
    chat.audit("welcome", BOTH)
    chat.evaluate("() => { document.ariaNotify = null; }")  # what it says cannot be read back
    thinking, writing = Gate(), Gate()
    model.queue(
        [thinking, OVERDUE, Call("demo__list_customer", {"limit": 1})],
        [
            "You have **three overdue",
            writing,
            " invoices**.\n\n### Where to start\n\n1. Call **Acme** about `INV-0042`\n"
            "2. Send a reminder to the others\n\n"
            "| Customer | Owes |\n|---|--:|\n| Acme | 1,200.00 |",
        ],
    )
    chat.send("Which of my invoices are overdue?")
    expect(chat.answer).to_have_text("Thinking…")
    thinking.open()
    expect(chat.answer.locator("strong")).to_have_text("three overdue")
    chat.audit("streaming")
    writing.open()
    chat.wait_until_idle()

    expect(chat.answer.get_by_role("listitem")).to_have_count(2)
    expect(chat.answer.get_by_role("cell", name="1,200.00")).to_be_visible()
    announcement = chat.frame.get_by_role("status").last
    expect(announcement).to_contain_text("You have three overdue invoices.")
    steps = chat.answer.locator("summary")
    expect(steps).to_have_text(re.compile(r"Looking up invoices\s*· 2 steps"))
    chat.audit("answer", BOTH)
    steps.click()
    expect(chat.answer.locator("pre").first).to_contain_text("status = overdue")
    chat.audit("steps")


def test_the_line_of_steps_names_the_one_that_failed(chat, model):
    model.queue(OVERDUE, Call("demo__get_customer", {"id": 0}), "There is no such customer.")
    chat.ask("And their customer?")
    steps = chat.answer.locator("summary")
    expect(steps).to_have_text(re.compile(r"Reading one customer\s*· 2 steps\s*· failed"))
    steps.click()
    expect(chat.answer.locator(".step-title.error")).to_contain_text("Reading one customer")
    chat.photograph("step-failed")


def test_a_starter_asks_its_question(chat, model):
    model.queue("Here you are.")
    starter = chat.frame.locator(".starters button").last
    question = starter.inner_text()
    starter.click()
    expect(chat.answer).to_contain_text("Here you are.")
    assert model.requests[0].messages[-1]["content"].endswith(question)


def test_a_verified_starter_is_answered_with_its_badge_and_no_model(chat, model):
    chat.frame.locator(".starters button").first.click()
    expect(chat.answer.locator("canvas")).to_be_visible()
    expect(chat.answer).to_contain_text("Verified by Marta Reis on")
    chat.wait_until_idle()
    assert model.requests == []
    chat.audit("verified", themes=("dark", "light"))


def test_stop_keeps_what_was_written_and_retry_asks_again(chat, model):
    model.queue(["So far", Gate()], "All of it.")
    chat.send("Tell me everything")
    expect(chat.answer).to_contain_text("So far")
    chat.button("Stop").click()
    model.wait_for_hang_up()
    chat.wait_until_idle()
    expect(chat.answer).to_contain_text("So far")
    chat.audit("stopped")
    chat.button("Retry").click()
    expect(chat.answer).to_contain_text("All of it.")


def test_copy_and_thumbs(chat, model, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    model.queue("It is **42**.")
    chat.ask("How many?")
    chat.button("Copy").click()
    expect(chat.button("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "It is **42**."
    chat.button("Bad answer").click()
    chat.button("Cancel").click()
    expect(chat.button("Bad answer")).to_have_attribute("aria-pressed", "true")
    page.reload()
    expect(chat.button("Bad answer")).to_have_attribute("aria-pressed", "true")


def test_a_failure_offers_to_try_again(chat, model):
    model.queue(HttpError(500), "Better now.")
    chat.ask("Hello")
    expect(chat.frame.get_by_role("alert")).to_be_visible()
    chat.audit("error", BOTH)
    chat.button("Try again").click()
    expect(chat.answer).to_contain_text("Better now.")


def test_a_figure_that_no_result_supports_is_pointed_out(chat, model):
    model.queue(OVERDUE, "They owe 987,654.32 in all.")
    chat.ask("How much is overdue?")
    expect(chat.answer).to_contain_text(re.compile(r"Check these figures.*: 987,654\.32"))
    chat.audit("unsupported-figure", BOTH)


def test_a_refused_message_is_not_lost(chat, visitor):
    visitor.expect_error("413")
    chat.ask("x" * 32_001)
    expect(chat.frame.get_by_role("alert")).to_contain_text("longer than 32000 characters.")
    expect(chat.button("Try again")).to_have_count(0)
    chat.photograph("refused")
    chat.button("Edit message").click()
    expect(chat.box).to_have_value("x" * 32_001)
    expect(chat.frame.locator(".question")).to_have_count(0)


def test_a_message_whose_reply_was_lost_is_not_answered_twice(chat, model, page, visitor):
    def lose_the_response(route):
        route.fetch()
        route.abort()

    visitor.expect_error("ERR_FAILED")
    page.route("**/embed/v1/chat?*", lose_the_response, times=1)
    model.queue("Only once.")
    chat.ask("Hello")
    expect(chat.answer).to_contain_text("The connection was lost")
    chat.photograph("offline")
    chat.button("Try again").click()
    expect(chat.answer.locator(".markdown")).to_have_text("Only once.")
    assert len(model.requests) == 1


def test_a_message_that_an_overloaded_server_refused_is_sent_again(chat, model, page, visitor):
    refusal = {"error": "overloaded", "message": "Not now.", "retryAfter": 0.1}
    visitor.expect_error("503")
    page.route("**/embed/v1/chat?*", lambda route: route.fulfill(status=503, json=refusal), times=2)
    model.queue("At last.")
    chat.ask("Hello")
    expect(chat.answer.locator(".markdown")).to_have_text("At last.")


def test_the_page_rejoins_a_stream_that_broke(chat, model, page, visitor):
    def cut_after_the_first_event(route):
        response = route.fetch()
        first = re.search(r"data: .*\n\n", response.text())[0]
        route.fulfill(response=response, body=first)

    page.route("**/embed/v1/chat?*", cut_after_the_first_event)
    model.queue(["Let me look.", OVERDUE], ["Once more.", OVERDUE], "Three.")
    chat.ask("Overdue?")
    expect(chat.answer.locator(".markdown")).to_have_text(["Let me look.", "Once more.", "Three."])
    expect(chat.answer.locator("summary")).to_have_count(1)
    assert any(re.search(r"/events\?.*after=[1-9]", request.url) for request in visitor.requests)


def test_an_answer_and_a_draft_survive_a_move_to_another_page(chat, model, visitor):
    gate = Gate()
    model.queue(["One, ", "two, ", gate, "three."])
    chat.send("Count")
    expect(chat.answer.locator(".markdown")).to_have_text("One, two,")
    chat.box.fill("And then")
    visitor.page.get_by_role("link", name="Invoices", exact=True).click()
    expect(chat.text("Invoices")).to_be_visible()
    expect(chat.button("Stop")).to_be_visible()
    gate.open()
    expect(chat.answer.locator(".markdown")).to_have_text("One, two, three.")
    expect(chat.box).to_have_value("And then")


def test_scrolling_follows_the_answer_until_the_reader_leaves(chat, model, page):
    gate = Gate()
    lines = [f"Line {number}\n\n" for number in range(120)]
    model.queue([*lines[:60], gate, *lines[60:]])
    chat.send("Go on")
    expect(chat.text("Line 59")).to_be_in_viewport()
    chat.log.hover()
    page.mouse.wheel(0, -5000)
    expect(chat.frame.locator(".question")).to_be_in_viewport()
    gate.open()
    chat.wait_until_idle()
    expect(chat.frame.locator(".question")).to_be_in_viewport()
    chat.button("Jump to the latest").click()
    expect(chat.text("Line 119")).to_be_in_viewport()


def test_what_a_model_or_a_user_writes_stays_text(chat, model, visitor):
    elsewhere = "http://localhost:9/steal?secret=1"
    model.queue(
        f"![chart]({elsewhere}) <img src={elsewhere}> <b>bold</b> [pay here]({elsewhere}) "
        f"{elsewhere} [run](javascript:alert(1)) [Acme](/admin/demo/customer/)\n\n"
        "<script>alert(1)</script> &lt;u&gt; R&amp;D\n\n```\na &lt; <b>\n```\n\n- [x] done"
    )
    chat.ask("<i>hello</i>")
    expect(chat.frame.get_by_role("heading", level=1)).to_have_text("<i>hello</i>")
    expect(chat.answer).to_contain_text("<b>bold</b> pay here (localhost:9)")
    expect(chat.answer).to_contain_text("<script>alert(1)</script> <u> R&D")
    expect(chat.answer.locator("pre")).to_have_text("a &lt; <b>")
    expect(chat.answer.get_by_role("listitem")).to_have_text("☑ done")
    expect(chat.log.locator("img, b, i, u, script")).to_have_count(0)
    expect(chat.answer.locator("a")).to_have_text(["Acme"])
    chat.answer.get_by_role("link").click()
    expect(visitor.page).to_have_url(f"{visitor.url}/admin/demo/customer/")


def test_a_double_click_on_send_does_not_stop_the_answer(chat, model, visitor):
    gate = Gate()
    model.queue(["One, ", gate, "two."])
    chat.box.fill("Count")
    chat.button("Send").click()
    expect(chat.answer.locator(".markdown")).to_have_text("One,")
    box = chat.button("Stop").bounding_box()
    visitor.page.mouse.move(box["x"] + 10, box["y"] + 10)
    visitor.page.mouse.down(click_count=2)
    visitor.page.mouse.up(click_count=2)
    gate.open()
    expect(chat.answer.locator(".markdown")).to_have_text("One, two.")
    assert not any("/stop" in request.url for request in visitor.requests)


def test_the_enter_that_confirms_an_input_method_in_safari_sends_nothing(chat):
    chat.box.fill("日本")
    expect(chat.button("Send")).to_be_enabled()
    chat.box.dispatch_event("compositionend")
    chat.box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    chat.box.press_sequentially("!")
    expect(chat.box).to_have_value("日本!")
    expect(chat.frame.locator(".question")).to_have_count(0)
