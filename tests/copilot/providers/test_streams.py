"""What each adapter sends, and what it makes of streams that misbehave."""

import json

import pytest

from copilot.agent.messages import Image, ToolResult, UserMessage
from copilot.agent.model import ToolSpec
from copilot.providers.endpoint import Endpoint
from copilot.providers.wire.remote import RemoteModel
from tests.copilot.providers.asking import LOOK_UP, ask, model_at
from tests.support.fake_providers import (
    Call,
    Drop,
    End,
    HttpError,
    Raw,
    StreamError,
    Think,
    Tokens,
    json_reply,
)

every_format = pytest.mark.parametrize("provider", ["openai_compatible", "openai", "anthropic"])


def calls_in(*pieces):
    return Raw({"choices": [{"delta": {"tool_calls": list(pieces)}}]})


def piece(name=None, arguments=None, **more):
    return {"function": {"name": name, "arguments": arguments}, **more}


def read(message):
    return [(call.name, json.loads(call.arguments)) for call in message.calls]


@every_format
def test_parallel_calls_and_cached_tokens(fake_provider, provider):
    fake_provider.queue(
        ["Both.", Call("look_up", {"q": "é"}), Call("look_up", ""), Tokens(90, 7, cached=60)]
    )
    outcome = ask(model_at(fake_provider, provider))
    assert read(outcome.message) == [("look_up", {"q": "é"}), ("look_up", {})]
    assert (outcome.usage.prompt, outcome.usage.completion, outcome.usage.cached) == (90, 7, 60)


@every_format
@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (["Half", StreamError()], "provider_unavailable"),
        (["Half", End()], "provider_interrupted"),
        (["Half", Drop()], "provider_interrupted"),
        ([End()], "provider_interrupted"),
        ([], "provider_empty"),
        (Raw(b"event: message_start\ndata: {not json\n\n"), "provider_garbled"),
        (Raw(b"event: message_start\ndata: [1]\n\n"), "provider_garbled"),
        (json_reply({"error": {"code": 429, "message": "Slow down"}}), "provider_rate_limit"),
        (HttpError(400, body=[{"error": {"message": "API key not valid."}}]), "provider_auth"),
        (HttpError(400, "maximum context length is 8192"), "provider_context"),
        (HttpError(429, "insufficient_quota"), "provider_credit"),
    ],
)
def test_a_broken_reply_is_an_error_and_never_a_whole_answer(fake_provider, provider, reply, code):
    fake_provider.queue(reply)
    outcome = ask(model_at(fake_provider, provider))
    assert (outcome.error.code, outcome.completion) == (code, None)


@pytest.mark.parametrize(
    "pieces",
    [
        [piece("a", '{"n":1}', index=0, id="x"), piece("b", '{"n":2}', index=0, id="y")],
        [piece("a", '{"n":', id="x"), piece(None, "1}"), piece("b", '{"n":2}', id="y")],
        [piece("a", '{"n":1}', index=0), piece("b", '{"n":2}', index=0)],
        [piece("a", '{"n":1}', id="same"), piece("b", '{"n":2}', id="same")],
        [piece("a", {"n": 1}), piece("b", {"n": 2})],
        [
            piece("a", '{"n"', index=0, id="x"),
            piece("b", '{"n":2}', index=1, id="y"),
            piece("a", ":1}", index=0, id="x"),
        ],
    ],
    ids=["both index 0", "no index", "no ids", "one id", "objects", "interleaved"],
)
def test_two_calls_stay_two_however_they_are_numbered(fake_provider, pieces):
    fake_provider.queue([calls_in(one) for one in pieces])
    message = ask(model_at(fake_provider)).message
    assert read(message) == [("a", {"n": 1}), ("b", {"n": 2})]
    assert len({call.id for call in message.calls} - {""}) == 2


@every_format
def test_arguments_that_do_not_parse_are_kept_for_the_tool_error(fake_provider, provider):
    model = model_at(fake_provider, provider)
    fake_provider.queue([Think(), Call("no such.tool!", '{"q": "cu')], "Sorry.")
    message = ask(model).message
    assert message.calls[0].arguments == '{"q": "cu'
    result = ToolResult(message.calls[0].id, message.calls[0].name, "bad", is_error=True)
    assert ask(model, [UserMessage("Hello"), message, result]).message.text == "Sorry."


def test_the_last_report_of_usage_counts(fake_provider):
    early = Raw({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 4}})
    fake_provider.queue(["Hi", early, Tokens(100, 9, cost=0.25)])
    usage = ask(model_at(fake_provider)).usage
    assert (usage.prompt, usage.completion, str(usage.cost)) == (100, 9, "0.25")


def test_a_server_cannot_report_negative_usage(fake_provider):
    fake_provider.queue(["Hi", Tokens(-5000, -1, cost=-3)])
    usage = ask(model_at(fake_provider)).usage
    assert (usage.prompt, usage.completion, usage.cost) == (0, 0, None)


@pytest.mark.parametrize(
    "written",
    [
        '<tool_call>\n{"name": "look_up", "arguments": {"q": "x"}}\n</tool_call>',
        '{"name": "look_up", "parameters": {"q": "x"}}',
        'One moment. ```json\n{\n  "name": "look_up",\n  "arguments": "{\\"q\\": \\"x\\"}"\n}\n```',
        '[TOOL_CALLS][{"name": "look_up", "arguments": {"q": "x"}}]',
        '<function=look_up>{"q": "x"}</function>',
        'look_up(q="x")',
        "<think>So:</think>[look_up(q='x')]",
        'One moment.\n```tool_code\nprint(default_api.look_up(q="x"))\n```',
        '<|tool_call_start|>[look_up({"q": "x"})]<|tool_call_end|>',
        '<think>I {need} it.</think>{"type": "function", '
        '"function": {"name": "look_up", "arguments": {"q": "x"}}}',
    ],
)
@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_call_written_as_text_becomes_a_call(fake_provider, written, size):
    fake_provider.queue([written[at : at + size] for at in range(0, len(written), size)])
    outcome = ask(model_at(fake_provider))
    assert read(outcome.message) == [("look_up", {"q": "x"})]
    assert outcome.text.strip() in ("", "One moment.")


@pytest.mark.parametrize(
    "text",
    [
        'She is {"name": "Ana", "city": "Rio"}.',
        "a < b, [see](#1), `x` and {y}",
        "```sql\nSELECT 1\n```",
        'I ran look_up(q="x").\nlook_up is a tool,\n\nlook_up (a tool) too, and so is\nlook',
        "```python\nprint(total(1))\n```\n",
    ],
)
def test_text_that_only_resembles_a_call_is_shown_whole(fake_provider, text):
    fake_provider.queue(list(text))
    outcome = ask(model_at(fake_provider))
    assert (outcome.text, outcome.message.calls) == (text, ())


def test_calls_written_as_python_are_read_and_never_evaluated(fake_provider):
    fake_provider.queue(
        """[look_up(q="a) 'b'", only={"paid": true, "to": None}, n=-1), look_up()]""",
        "look_up(q=len('x'))",
        "look_up('x')",
        'look_up(q="cu',
    )
    model = model_at(fake_provider)
    assert read(ask(model).message) == [
        ("look_up", {"q": "a) 'b'", "only": {"paid": True, "to": None}, "n": -1}),
        ("look_up", {}),
    ]
    # Not JSON, so each gets a tool's error.
    assert [ask(model).message.calls[0].arguments for _ in "12"] == ["(q=len('x'))", "('x')"]
    assert ask(model).error.code == "provider_garbled"


def test_a_written_call_may_name_an_apps_tool_that_was_not_offered(fake_provider):
    fake_provider.queue(list("shop__list_deal(limit=1)"))
    offered = ToolSpec("shop__list_customer", "", LOOK_UP.input_schema)
    message = ask(model_at(fake_provider), tools=[offered]).message
    assert (message.text, read(message)) == ("", [("shop__list_deal", {"limit": 1})])


def test_the_user_is_told_of_a_written_call_that_cannot_run(fake_provider):
    fake_provider.queue('<tool_call>{"name": "look_up", "argum', '<tool_call>{"name": "look_up"}')
    cut_short = ask(model_at(fake_provider))
    too_late = ask(model_at(fake_provider), may_call_tools=False)
    assert (cut_short.text, cut_short.error.code) == ("", "provider_garbled")
    assert (too_late.text, too_late.warnings) == ("", ["tool_call_as_text"])


def test_gemini_gets_plain_schemas_and_loses_only_the_tool_that_has_none(fake_provider):
    node = {"type": "object", "properties": {"child": {"$ref": "#/$defs/Node"}}}
    nested = {
        "$defs": {"Node": node},
        "type": "object",
        "additionalProperties": False,
        "properties": {
            "tree": {"$ref": "#/$defs/Node"},
            "const": {"oneOf": [{"const": "a"}, {"type": ["integer", "null"]}]},
            "tags": {"type": "array"},
        },
        "required": ["tree"],
    }
    outside = {"type": "object", "properties": {"a": {"$ref": "other.json#/a"}}}
    fake_provider.queue("Fine.")
    tools = [ToolSpec("nested", "", nested), ToolSpec("outside", "", outside)]
    outcome = ask(model_at(fake_provider, "google", "gemini-3.8-flash"), tools=tools)
    assert (outcome.message.text, outcome.warnings) == ("Fine.", ["tool_left_out"])
    (sent,) = fake_provider.requests[0].body["tools"]
    assert sent["function"]["parameters"] == {
        "type": "object",
        "properties": {
            "tree": {
                "type": "object",
                "properties": {
                    "child": {
                        "type": "string",
                        "description": "A JSON object, written as a string.",
                    }
                },
            },
            "const": {
                "anyOf": [{"enum": ["a"], "type": "string"}, {"type": "integer", "nullable": True}]
            },
            "tags": {"type": "array", "items": {}},
        },
        "required": ["tree"],
    }


def test_a_union_at_the_root_becomes_one_object(fake_provider):
    def branch(*names):
        properties = {name: {"type": "string"} for name in names}
        return {"type": "object", "properties": properties, "required": list(names)}

    fake_provider.queue("Fine.")
    tool = ToolSpec("either", "", {"oneOf": [branch("kind", "id"), branch("kind", "name")]})
    assert ask(model_at(fake_provider, "anthropic"), tools=[tool]).message.text == "Fine."
    schema = fake_provider.requests[0].body["tools"][0]["input_schema"]
    assert (list(schema["properties"]), schema["required"]) == (["kind", "id", "name"], ["kind"])


@pytest.mark.parametrize(
    ("provider", "part"),
    [
        (
            "openai_compatible",
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}},
        ),
        (
            "openai",
            {"type": "input_image", "image_url": "data:image/png;base64,AA", "detail": "auto"},
        ),
        (
            "anthropic",
            {
                "type": "image",
                "source": {"type": "base64", "media_type": "image/png", "data": "AA"},
            },
        ),
    ],
)
def test_an_image_goes_with_its_question(fake_provider, provider, part):
    fake_provider.queue("A cat.")
    question = UserMessage("What is it?", images=(Image("1", "image/png", "AA"),))
    assert ask(model_at(fake_provider, provider), [question]).message.text == "A cat."
    assert part in fake_provider.requests[0].messages[-1]["content"]


def test_each_format_forbids_tools_on_the_last_step_in_its_own_way(fake_provider):
    fake_provider.answer = "Done."
    for provider in ("openai_compatible", "openrouter", "openai", "anthropic"):
        ask(model_at(fake_provider, provider), may_call_tools=False)
    assert [(r.tool_names, r.body.get("tool_choice")) for r in fake_provider.requests] == [
        ([], None),
        ([LOOK_UP.name], "none"),
        ([LOOK_UP.name], "none"),
        ([LOOK_UP.name], {"type": "none"}),
    ]


def test_output_held_to_a_schema_is_passed_through_untouched(fake_provider):
    fake_provider.queue(text := '{"name": "look_up", "arguments": {}}')
    outcome = ask(model_at(fake_provider), tools=(), output_schema=LOOK_UP.input_schema)
    held_to = fake_provider.requests[0].body["response_format"]["json_schema"]["schema"]
    assert (outcome.message.text, held_to) == (text, LOOK_UP.input_schema)


def test_anthropic_caches_the_prompt_and_openai_stores_nothing(fake_provider):
    fake_provider.answer = "Hi."
    ask(model_at(fake_provider, "anthropic"))
    ask(model_at(fake_provider, "openai"))
    anthropic, openai = (request.body for request in fake_provider.requests)
    assert anthropic["cache_control"] == anthropic["system"][0]["cache_control"]
    assert openai["store"] is False


def test_a_reply_that_anthropic_disowns_runs_none_of_its_calls(fake_provider):
    fake_provider.queue([Call("look_up"), End("schema_enforcement_failed")])
    assert ask(model_at(fake_provider, "anthropic")).error.code == "provider_garbled"


@every_format
def test_nothing_of_the_vendors_own_environment_is_sent(fake_provider, monkeypatch, provider):
    for vendor in ("OPENAI", "ANTHROPIC"):
        for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{vendor}_{name}", "operators-own")
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-Secret: operators-own")
    fake_provider.queue("Hi.")
    assert ask(model_at(fake_provider, provider, key="")).message.text == "Hi."
    assert "operators-own" not in str(fake_provider.requests)


@every_format
def test_a_redirect_is_not_followed(fake_provider, provider):
    fake_provider.queue(HttpError(307, headers={"Location": f"{fake_provider.origin}/elsewhere"}))
    assert ask(model_at(fake_provider, provider)).error.code == "provider_redirect"
    assert len(fake_provider.requests) == 1


def test_a_cookie_set_for_one_key_does_not_go_with_another(fake_provider):
    url = f"http://localhost:{fake_provider.port}/v1"  # aiohttp keeps none for a bare address
    fake_provider.answer = HttpError(401, headers={"Set-Cookie": "session=anas; Path=/"})
    for key in ("anas", "brunos"):
        ask(RemoteModel(Endpoint("openai", "gpt", url, key)))
    assert [request.headers.get("cookie") for request in fake_provider.requests] == [None, None]


@pytest.mark.parametrize(
    "reply",
    ["<" * 10**6, calls_in(*(piece("a", "{}", id=str(n)) for n in range(1000)))],
    ids=["text", "calls"],
)
def test_a_users_server_that_ignores_the_token_limit_is_cut_off(fake_vendors, reply):
    fake_vendors.queue(reply)
    url = f"http://own.test:{fake_vendors.port}/v1"
    model = RemoteModel(Endpoint("openai_compatible", "own", url, public_only=True))
    assert ask(model).error.code == "provider_garbled"


@pytest.mark.parametrize(
    ("provider", "reason"),
    [
        ("openai_compatible", "content_filter"),
        ("openai", "content_filter"),
        ("anthropic", "refusal"),
    ],
)
def test_a_reply_that_a_filter_cut_off_says_so_and_runs_no_call(fake_provider, provider, reason):
    fake_provider.queue(["So far", Call("look_up"), End(reason)], [End(reason)])
    cut, silent = (ask(model_at(fake_provider, provider)) for _ in "12")
    assert (cut.message.text, cut.message.calls, cut.warnings) == ("So far", (), ["answer_refused"])
    assert silent.error.code == "provider_moderation"


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/"])
def test_anthropics_address_may_be_given_with_its_version(fake_provider, ending):
    fake_provider.queue("Hi.")
    ask(RemoteModel(Endpoint("anthropic", "claude", fake_provider.origin + ending, "key")))
    assert fake_provider.requests[0].path == "/v1/messages"
