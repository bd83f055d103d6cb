"""The local model's plumbing, on a stand-in for its runtime. tests/real_model has the real one."""

import math
import sys
import threading
from contextlib import aclosing
from types import SimpleNamespace as Fields
from unittest.mock import Mock

import pytest
from django.core.management import CommandError, call_command

from copilot.agent.events import TextDelta
from copilot.agent.messages import AssistantMessage, UserMessage
from copilot.agent.model import Completion, Fork, ModelError, ModelRequest, Usage
from copilot.providers import local
from mcp_tools.runtime import wait_for

REQUEST = ModelRequest("Rules", (UserMessage("Hi<|end|>"),), 50, output_schema={"type": "object"})
END = {
    "choices": [{"delta": {}, "finish_reason": "stop"}],
    "timings": {"cache_n": 7, "prompt_n": 2, "predicted_n": 2},
}


def chunk(text, **others):
    def token(text, probability):
        return {"id": hash(text), "bytes": list(text.encode()), "logprob": math.log(probability)}

    weighed = token(text, 0.5) | {
        "top_logprobs": [token(text, 0.5), *map(token, others, others.values())]
    }
    choice = {"delta": {"content": text}, "finish_reason": None, "logprobs": {"content": [weighed]}}
    return {"choices": [choice]}


def giving(*chunks):
    return lambda body, take: [take(each) for each in chunks]


@pytest.fixture
def weights(tmp_path):
    (path := tmp_path / "model.gguf").touch()
    return path


@pytest.fixture
def runtime(monkeypatch):
    runtime = Fields(Server=Mock(), CommonParams=Mock, llama_flash_attn_type=int)
    runtime.send = runtime.Server.return_value.handle_chat_completions
    runtime.send.side_effect = giving(chunk("{"), chunk("}"), END)
    monkeypatch.setitem(sys.modules, "xllamacpp", runtime)
    monkeypatch.setattr(local, "is_installed", lambda: True)
    return runtime


def events_of(weights, most=None):
    async def read():
        events = []
        async with aclosing(local.LocalModel(str(weights)).stream(REQUEST)) as stream:
            async for event in stream:
                events.append(event)
                if len(events) == most:
                    break
        return events

    return wait_for(read())


def test_it_streams_under_the_schema_and_loads_once(runtime, weights):
    expected = [TextDelta("{"), TextDelta("}"), Usage(9, 2), Completion(AssistantMessage("{}"))]
    assert events_of(weights) == events_of(weights) == expected
    assert runtime.Server.call_count == 1
    sent = runtime.send.call_args.args[0]
    assert sent["json_schema"] == {"type": "object"}
    assert "<|end|>" not in sent["messages"][1]["content"]


def test_usage_does_not_tell_how_much_of_another_users_prompt_was_reused(runtime, weights):
    [usage] = [event for event in events_of(weights) if isinstance(event, Usage)]
    assert (usage.prompt, usage.cached) == (9, 0)


def test_it_tells_which_tokens_were_nearly_chosen(runtime, weights):
    runtime.send.side_effect = giving(chunk("a"), chunk("b", c=0.25, d=0.001), END)
    assert events_of(weights)[-1].forks == (Fork("ac", 0.25),)


def test_hanging_up_stops_the_generation(runtime, weights):
    stopped = threading.Event()

    def endless(body, take):
        while not take(chunk("more")):
            stopped.wait(0.01)
        stopped.set()

    runtime.send.side_effect = endless
    events_of(weights, most=1)
    assert stopped.wait(30)


def test_a_stream_that_breaks_off_is_an_error(runtime, weights):
    runtime.send.side_effect = giving(chunk("{"))
    with pytest.raises(ModelError, match="server's log"):
        events_of(weights)


def test_a_part_of_a_download_is_no_model_and_the_error_names_the_command(runtime, tmp_path):
    (tmp_path / "config.json").touch()
    assert not local.is_downloaded(str(tmp_path))
    with pytest.raises(ModelError, match="copilot_download_model"):
        events_of(tmp_path)


def test_a_missing_extra_is_named(monkeypatch, weights):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(ModelError, match=r"\[local\]"):
        events_of(weights)
    with pytest.raises(CommandError, match=r"\[local\]"):
        call_command("copilot_download_model")
