"""The operator's page for the provider."""

from playwright.sync_api import expect

from tests.support.fake_providers import Call, HttpError

PAGE = "/admin/copilot/preferences/"


def test_a_typed_key_is_tested_and_stays_in_the_form(visitor, page, model):
    visitor.sign_in("admin")
    visitor.go(f"{PAGE}add/")
    key, outcome = page.get_by_label("Key for that server"), page.locator("#test-connection li")
    refusal = "<i>typed-key-0123</i> may not use this model."
    model.queue(HttpError(403, refusal, {"x-request-id": "req_9"}), Call("count_orders"), "Seven.")

    key.fill("typed-key-0123")
    page.get_by_role("button", name="Test connection").click()
    expect(outcome).to_contain_text("(HTTP 403) <i>***</i> may not use this model. [req_9]")
    page.get_by_label("Model on that server").fill("other-model")
    page.get_by_role("button", name="Test connection").click()
    expect(outcome).to_contain_text("other-model answered, and can use tools")
    expect(key).to_have_value("typed-key-0123")
    assert {request.key for request in model.requests} == {"typed-key-0123"}

    visitor.go(PAGE)
    expect(page.locator("#provider-failures")).to_contain_text("req_9")
    expect(page.locator("#result_list")).to_have_count(0)
