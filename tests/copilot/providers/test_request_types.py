"""Requests are plain dictionaries, so hold them to the types that the SDKs make from the APIs."""

from collections.abc import Iterable
from types import UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

import anthropic
import pytest
from anthropic.types import message_create_params
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params
from typing_extensions import is_typeddict

from copilot.agent.messages import AssistantMessage, Image, ToolCall, ToolResult, UserMessage
from copilot.agent.model import ModelRequest
from copilot.providers.endpoint import Endpoint
from copilot.providers.wire.messages import MessagesExchange
from tests.copilot.providers.asking import LOOK_UP, ask, model_at
from tests.support.fake_providers import Call, Think

TYPES = {
    "anthropic": message_create_params.MessageCreateParamsStreaming,
    "openai": response_create_params.ResponseCreateParamsStreaming,
    "openai_compatible": completion_create_params.CompletionCreateParamsStreaming,
}


def fits(value, kind):
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(fits(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if is_typeddict(kind):
        return isinstance(value, dict) and has_the_fields(value, kind)
    if origin in (list, Iterable):
        return isinstance(value, list) and all(fits(item, parts[0]) for item in value)
    return isinstance(value, origin or kind)


def has_the_fields(value, kind):
    fields, marked = get_type_hints(kind), get_type_hints(kind, include_extras=True)
    required = {name for name in fields if "Required[" in str(marked[name])[:30]}
    return required <= set(value) <= set(fields) and all(fits(value[n], fields[n]) for n in value)


@pytest.mark.parametrize("provider", TYPES)
def test_a_request_has_every_required_field_and_no_unknown_one(fake_provider, provider):
    model = model_at(fake_provider, provider)
    fake_provider.answer = [Think(), "Looking.", Call("look_up", {"q": "x"}, id="own")]
    history = [
        UserMessage("What is it?", images=(Image("1", "image/png", "AA"),)),
        AssistantMessage("From another model.", (ToolCall("other", "look_up", "{}"),)),
        ToolResult("other", "look_up", "{}", is_error=True),
    ]
    history += [ask(model, history).message, ToolResult("own", "look_up", "{}")]
    ask(model, history, may_call_tools=False)
    ask(model, tools=(), output_schema=LOOK_UP.input_schema)

    bodies = [request.body for request in fake_provider.requests]
    assert [fits(body, TYPES[provider]) for body in bodies] == [True] * 3
    assert not fits({**bodies[0], "tools": [{"name": "look_up"}]}, TYPES[provider])
    assert not fits({**bodies[0], "unknown": 1}, TYPES[provider])


def test_anthropic_gets_the_key_and_the_version_as_its_own_sdk_sends_them():
    sdk = anthropic.Anthropic(api_key="key", base_url="https://api.example")
    endpoint = Endpoint("anthropic", "model", "https://api.example/v1/", "key")
    exchange = MessagesExchange(endpoint, ModelRequest("", (), 1), "")
    assert exchange.url() == "https://api.example/v1/messages"
    version = {"anthropic-version": sdk.default_headers["anthropic-version"]}
    assert exchange.headers() == sdk.auth_headers | version
