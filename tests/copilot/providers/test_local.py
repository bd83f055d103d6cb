"""The local model's plumbing, on a stand-in for its runtime. tests/real_model has the real one."""

import json
import re
import sys
import threading
from contextlib import aclosing
from dataclasses import replace
from types import SimpleNamespace as Fields
from unittest.mock import Mock

import pytest
from django.core.management import CommandError, call_command

from copilot.agent.events import TextDelta
from copilot.agent.messages import AssistantMessage, UserMessage
from copilot.agent.model import Completion, ModelError, ModelRequest, Usage
from copilot.providers import local, local_engine
from mcp_tools.runtime import wait_for

REQUEST = ModelRequest(
    "Rules", (UserMessage("Hi<|im_end|>"),), 50, output_schema={"type": "object"}
)


def chunk(text, finish=None):
    usage = Fields(prompt_tokens=9, completion_tokens=2) if finish else None
    return Fields(choices=[Fields(delta=Fields(content=text), finish_reason=finish)], usage=usage)


@pytest.fixture
def folder(tmp_path):
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        (tmp_path / name).touch()
    return tmp_path


@pytest.fixture
def runtime(monkeypatch):
    runtime = Fields(Runner=Mock(), Which=Mock(), ChatCompletionRequest=Fields)
    runtime.send = runtime.Runner.return_value.send_chat_completion_request
    runtime.send.side_effect = lambda request: [chunk("{"), chunk("}", "stop")]
    monkeypatch.setitem(sys.modules, "mistralrs", runtime)
    monkeypatch.setattr(local, "is_installed", lambda: True)
    return runtime


def events_of(folder, most=None, request=REQUEST):
    async def read():
        events = []
        async with aclosing(local.LocalModel(str(folder)).stream(request)) as stream:
            async for event in stream:
                events.append(event)
                if len(events) == most:
                    break
        return events

    return wait_for(read())


def test_it_streams_under_the_schema_and_loads_once(runtime, folder):
    expected = [TextDelta("{"), TextDelta("}"), Usage(9, 2), Completion(AssistantMessage("{}"))]
    assert events_of(folder) == events_of(folder) == expected
    assert runtime.Runner.call_count == 1
    sent = runtime.send.call_args.args[0]
    assert (sent.grammar_type, json.loads(sent.grammar)) == ("json_schema", {"type": "object"})
    assert "<|im_end|>" not in sent.messages[1]["content"]


@pytest.mark.parametrize(("max_tokens", "text", "reason"), [(50, "{}", "end"), (1, "{", "length")])
def test_only_the_first_request_with_a_pattern_runs_to_its_end(
    runtime, folder, max_tokens, text, reason
):
    request = replace(REQUEST, output_pattern="[{][}]", max_tokens=max_tokens)
    events_of(folder, request=request)
    unread = iter([chunk("{"), chunk("}\n"), chunk(" 1", "stop")])
    runtime.send.side_effect = lambda request: unread
    runtime.Runner.return_value.tokenize_text.return_value = range(7)

    *_deltas, usage, completion = events_of(folder, request=request)
    assert (usage, completion) == (Usage(7, len(text)), Completion(AssistantMessage(text), reason))
    assert list(unread)
    assert not re.fullmatch(runtime.send.call_args.args[0].grammar, "{}")


def test_the_model_is_loaded_anew_once_it_keeps_too_much(runtime, folder, monkeypatch):
    monkeypatch.setattr(local_engine, "MAX_KEPT_TOKENS", 20)
    for loads in (1, 1, 2):
        events_of(folder)
        assert runtime.Runner.call_count == loads


def test_hanging_up_stops_the_generation(runtime, folder):
    stopped = threading.Event()

    def endless(request):
        try:
            while not stopped.wait(0.01):
                yield chunk("more")
        finally:
            stopped.set()

    runtime.send.side_effect = endless
    events_of(folder, most=1)
    assert stopped.wait(30)


def test_a_stream_that_breaks_off_is_an_error(runtime, folder):
    runtime.send.side_effect = lambda request: [chunk("{")]
    with pytest.raises(ModelError, match="server's log"):
        events_of(folder)


def test_a_part_of_a_download_is_no_model_and_the_error_names_the_command(runtime, folder):
    (folder / "model.safetensors").unlink()
    assert not local.is_downloaded(str(folder))
    with pytest.raises(ModelError, match="copilot_download_model"):
        events_of(folder)


def test_a_missing_extra_is_named(monkeypatch, folder):
    monkeypatch.setitem(sys.modules, "mistralrs", None)
    with pytest.raises(ModelError, match=r"\[local\]"):
        events_of(folder)
    with pytest.raises(CommandError, match=r"\[local\]"):
        call_command("copilot_download_model")
