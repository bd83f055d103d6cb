import json

import pytest

from copilot.agent.messages import ToolResult, UserMessage
from copilot.agent.model import ToolSpec
from copilot.providers.retry import Retrying
from tests.copilot.providers.asking import ask, chat, model_at
from tests.support.fake_providers import Call, End, HttpError, Tokens

MALFORMED = "function_call_filter: MALFORMED_FUNCTION_CALL"


@pytest.fixture
def gemini(fake_provider):
    return model_at(fake_provider, "google", "gemini-3.8-flash")


@pytest.mark.parametrize(
    ("reason", "code"),
    [
        ("content_filter: PROHIBITED_CONTENT", "provider_moderation"),
        (MALFORMED, "provider_garbled"),
        ("malformed_function_call", "provider_garbled"),
        ("new_filter: SOMETHING_ELSE", "provider_interrupted"),
    ],
)
def test_a_reply_that_was_stopped_is_no_answer(fake_provider, gemini, reason, code):
    fake_provider.queue([Call("look_up"), Tokens(900, 5), End(reason)])
    outcome = ask(gemini)
    assert (outcome.error.code, outcome.error.detail, outcome.usage.prompt) == (code, reason, 900)
    assert outcome.error.may_be_billed


def test_text_that_the_filter_cuts_off_comes_with_a_warning(fake_provider, gemini):
    fake_provider.queue(["The total is", Call("look_up"), End("content_filter: RECITATION")])
    outcome = ask(gemini)
    assert (outcome.warnings, outcome.message.calls) == (["answer_refused"], ())


def test_a_malformed_call_is_asked_for_again(fake_provider, gemini):
    fake_provider.queue([End(MALFORMED)], Call("look_up"))
    assert [call.name for call in ask(Retrying(gemini, retries=1)).message.calls] == ["look_up"]


def test_the_delay_is_read_from_the_body(fake_provider, gemini):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": []},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37.5s"},
    ]
    error = {"code": 429, "message": "You exceeded your current quota.", "details": details}
    fake_provider.queue(HttpError(429, body=[{"error": error}]))
    error = ask(Retrying(gemini)).error
    assert (error.code, error.retry_after) == ("provider_rate_limit", 37.5)
    assert (error.detail, len(fake_provider.requests)) == ("You exceeded your current quota.", 1)


def test_open_objects_travel_as_text_at_any_depth(fake_provider, gemini):
    anything = {"type": "object", "additionalProperties": True}
    measure = {"type": "object", "properties": {"as": {"type": "string"}, "filters": anything}}
    properties = {
        "filters": {"anyOf": [anything, {"type": "null"}]},
        "measures": {"type": "array", "items": {"anyOf": [{"type": "string"}, measure]}},
        "partly": {**anything, "properties": {"known": {"type": "string"}}},
        "note": {"type": "string"},
    }
    tools = [ToolSpec("sum", "", {"type": "object", "properties": properties})]

    def arguments(write):
        measures = ["count", {"as": "{}", "filters": write({"id__in": [1, 2]})}]
        objects = {"filters": write({"city": "Sao Paulo"}), "partly": write({"other": 1})}
        return {**objects, "measures": measures, "note": '{"stays": "text"}'}

    fake_provider.queue(Call("sum", arguments(json.dumps)), "Done.")
    reply = ask(gemini, tools=tools).message
    assert json.loads(reply.calls[0].arguments) == arguments(dict)

    history = [UserMessage("Hi"), reply, ToolResult(reply.calls[0].id, "sum", "3")]
    assert ask(gemini, history, tools=tools).message.text == "Done."
    (sent,) = fake_provider.requests[1].messages[2]["tool_calls"]
    assert json.loads(sent["function"]["arguments"]) == arguments(json.dumps)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("name", "is_run"), [('{"id": -1}', True), ("id is -1", False)])
def test_a_filter_reaches_the_query_or_is_refused(
    fake_vendors, settings, api, ana, shop, name, is_run
):
    settings.GOOGLE_API_KEY = "key"
    query = {"model": "shop.customer", "measures": ["count"]}
    calls = [Call("query_metrics", query), Call("query_metrics", {**query, "filters": name})]
    fake_vendors.queue(calls, "Done.")
    chat(api(ana))
    results = [json.loads(m["content"]) for m in fake_vendors.requests[1].messages[-2:]]
    assert results[0]["totals"]["count"] > 0
    assert results[1].get("totals") == ({"count": 0} if is_run else None)
    assert fake_vendors.refused == []
