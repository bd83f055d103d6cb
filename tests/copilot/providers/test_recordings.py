"""Real providers' recorded streams, served over HTTP in pieces that ignore their framing."""

import json
import random
import re
from decimal import Decimal
from itertools import pairwise

import pytest

from copilot.agent.messages import ToolResult, UserMessage
from tests.copilot.providers.asking import ask, model_at
from tests.support.fake_providers import End, Pause, Raw

PROVIDERS = {
    "openai-chat": "openai_compatible",
    "openai-responses": "openai",
    "anthropic-messages": "anthropic",
}
COUNTS = {
    "input_tokens": "prompt",
    "output_tokens": "completion",
    "cache_read_tokens": "cached",
    "cache_write_tokens": "cache_write",
    "reasoning_tokens": "reasoning",
}
ERRORS = {
    "groq-error.sse": "provider_rejected",
    "openrouter-error.sse": "provider_rejected",
    "openai-responses-error.sse": "provider_credit",
}
SIGNATURE = re.compile(r'"(?:signature|data)":"([^"]{20,})"')
RECORDINGS = 33


@pytest.fixture(scope="module")
def recordings(test_data):
    folder = test_data / "provider-streams"
    index = json.loads((folder / "index.json").read_text())
    assert len(index) == RECORDINGS
    return [(entry, (folder / entry["file"]).read_bytes()) for entry in index]


def in_pieces(body, seed):
    chance = random.Random(seed)
    # Cut inside a character wherever there is one to cut, and at forty other places.
    inside_characters = [at for at, byte in enumerate(body) if byte >> 6 == 2][:10]
    cuts = sorted({0, len(body), *inside_characters, *chance.sample(range(len(body)), 40)})
    pieces = (body[start:end] for start, end in pairwise(cuts))
    return [step for piece in pieces for step in (Raw(piece), Pause(0.0005))]


@pytest.mark.parametrize("number", range(RECORDINGS))
def test_a_recording_reads_as_its_index_says(fake_provider, recordings, number):
    entry, body = recordings[number]
    expected = entry["expected"]
    fake_provider.queue([*in_pieces(body, number), End()])

    model = model_at(fake_provider, PROVIDERS[entry["wire_format"]])
    outcome = ask(model)

    assert outcome.text == expected["text"] + expected["refusal"]
    if usage := expected["usage"]:
        for theirs, ours in COUNTS.items():
            assert getattr(outcome.usage, ours) == (usage[theirs] or 0), ours
        assert outcome.usage.cost == (usage["cost"] and Decimal(str(usage["cost"])))
    else:
        assert outcome.usage is None
    if expected["error"]:
        assert (outcome.error.code, outcome.completion) == (ERRORS[entry["file"]], None)
        return
    message = outcome.message
    assert message.text == outcome.text
    calls = [{**vars(call), "arguments": json.loads(call.arguments)} for call in message.calls]
    assert calls == expected["tool_calls"]
    stop = "length" if expected["finish_reason"] == "length" else "end"
    assert outcome.completion.stop == ("refusal" if expected["refusal"] else stop)

    # Whatever was signed goes back with the next request, with the reasoning that it signs.
    fake_provider.strict = False
    fake_provider.queue("Done.")
    results = [ToolResult(call.id, call.name, "ok") for call in message.calls]
    ask(model, [UserMessage("Hello"), message, *(results or [UserMessage("Go on")])])
    sent_back = json.dumps(fake_provider.requests[-1].body)
    signatures = expected.get("signatures") or SIGNATURE.findall(body.decode())
    assert all(signature in sent_back for signature in signatures)
    if signatures:
        assert json.dumps(expected["reasoning"])[1:-1] in sent_back
