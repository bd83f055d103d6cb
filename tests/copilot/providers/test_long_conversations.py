"""Whole turns against servers that refuse what the real ones refuse."""

import json
import re
from itertools import count

import httpx2
import pytest

from copilot.testing import Answer
from tests.copilot.providers.asking import CHAT, CONFIG, chat, codes
from tests.support.fake_providers import Call, Think

pytestmark = pytest.mark.django_db(transaction=True)
VENDORS = ["anthropic", "openai", "google", "openrouter"]


@pytest.fixture
def fake(fake_vendors, settings, shop):
    for name in VENDORS:
        setattr(settings, f"{name.upper()}_API_KEY", f"key-for-{name}")
    return fake_vendors


def a_turn_with_tools(fake, first_id=""):
    fake.queue(
        [Think(), "Looking.", Call("shop__list_invoice", id=first_id), Call("shop.list_customer")],
        [Think(), Call("no such tool", '{"cut": ', id=first_id)],
        [Think(), "Here you are."],
    )


def thoughts(request):
    blocks = (block for message in request.messages for block in message["content"])
    return sum(block["type"] == "thinking" for block in blocks)


def test_a_conversation_survives_tools_trimming_and_changes_of_provider(fake, api, ana, settings):
    settings.COPILOT_HISTORY_MAX_CHARS = 12_000
    client, numbers = api(ana), count(1)
    for provider in [*VENDORS, "anthropic", "google", "openai"]:
        assert client.put(CONFIG, {"provider": provider, "consent": True}).status_code == 200
        for _ in range(2):
            # Some servers' ids are of a kind that Anthropic refuses, and come again at each step.
            a_turn_with_tools(fake, "functions.list:0" if provider == "openrouter" else "")
            answer = chat(client, f"Question {next(numbers)}.")
            assert (fake.refused, codes(answer)) == ([], [])
            assert answer.text.endswith("Here you are.")
            assert [step["ok"] for step in answer.data("tool_use_end")] == [True, True, False]
            assert fake.requests[-1].path.startswith(f"/{provider}/")
            assert fake.requests[-1].key == f"key-for-{provider}"
    last = json.dumps(fake.requests[-1].body)
    assert "Question 12." in last  # asked of another provider
    assert "Question 1." not in last


def test_thinking_goes_back_until_something_before_it_changes(fake, api, ana, reps):
    client = api(ana)
    for _ in range(2):
        a_turn_with_tools(fake)
        chat(client)
    assert [thoughts(request) for request in fake.requests] == [0, 1, 2, 3, 4, 5]

    reps.permissions.remove(*reps.permissions.filter(codename__endswith="_invoice"))
    a_turn_with_tools(fake)
    assert codes(chat(client)) == []
    assert fake.requests[-1].tool_names != fake.requests[0].tool_names
    assert [thoughts(request) for request in fake.requests[6:]] == [0, 1, 2]


def test_openai_gets_its_reasoning_and_phases_back_but_not_under_another_key(
    fake, api, ana, settings
):
    settings.COPILOT_PROVIDER = "openai"
    client = api(ana)
    a_turn_with_tools(fake)
    chat(client)
    items = fake.requests[-1].messages
    assert sum("encrypted_content" in item for item in items) == 2
    assert [item["phase"] for item in items if item.get("role") == "assistant"] == ["final_answer"]

    settings.OPENAI_API_KEY = "another-account"
    fake.queue("Hello again.")
    assert chat(client).text == "Hello again."
    assert not any("encrypted_content" in item for item in fake.requests[-1].messages)


def test_geminis_own_signature_goes_back_unchanged(fake, api, ana, settings):
    settings.COPILOT_PROVIDER = "google"
    client = api(ana)
    a_turn_with_tools(fake)
    chat(client)
    fake.queue("Hello again.")
    assert chat(client).text == "Hello again."
    sent = json.dumps(fake.requests[-1].body)
    assert (sent.count('"thought_signature"'), "skip_thought" in sent) == (2, False)


def tamper(body, fault):
    messages = body.get("messages") or body["input"]
    match fault:
        case "a result is missing":
            messages.pop()
        case "a name is invalid":
            body["tools"][0].get("function", body["tools"][0])["name"] = "shop.list"
        case "a signature is missing":
            text = (
                json.dumps(body).replace('signature"', 'x"').replace('"encrypted_content"', '"x"')
            )
            return json.loads(text)
        case "the history is edited":
            messages[0]["content"][-1]["text"] += "!"
    return body


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google"])
def test_the_fakes_do_refuse(fake, api, ana, settings, provider):
    settings.COPILOT_PROVIDER = provider
    a_turn_with_tools(fake)
    chat(api(ana))
    good, fake.answer = fake.requests[-1], "Accepted."
    faults = ["none", "a result is missing", "a name is invalid", "a signature is missing"]
    faults += ["the history is edited"] * (provider == "anthropic")
    with httpx2.Client(headers={"anthropic-version": "x"}, trust_env=False) as http:
        bodies = (tamper(json.loads(json.dumps(good.body)), fault) for fault in faults)
        statuses = [http.post(fake.origin + good.path, json=body).status_code for body in bodies]
    assert statuses == [200] + [400] * (len(faults) - 1)


def test_a_written_call_passes_the_same_gates(fake_provider, api, bruno, shop):
    anas = {"name": "shop__get_customer", "arguments": {"id": shop.acme.pk}}
    fake_provider.queue(f"<tool_call>{json.dumps(anas)}</tool_call>", "You may not.")
    answer = chat(api(bruno))
    assert [step["ok"] for step in answer.data("tool_use_end")] == [False]
    assert answer.text == "You may not."


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google"])
def test_half_a_character_does_not_end_a_conversation(fake, api, ana, settings, provider):
    calls = [
        Call("shop__list_customer", f'{{"search": "{half}"}}') for half in ("\ud83d", r"\ud83d")
    ]
    settings.COPILOT_PROVIDER = provider
    client = api(ana)
    fake.queue(["Hi \ud83d", *calls], "a\0b", "Fine.")
    assert codes(chat(client)) == []
    assert chat(client).text == "Fine."


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google"])
def test_a_signed_call_goes_back_unchanged_after_an_approval(
    fake, api, ana, shop, settings, provider
):
    settings.COPILOT_PROVIDER = provider
    client = api(ana)
    change = Call("shop__update_customer", {"id": shop.acme.pk, "country": "Peru"})
    fake.queue([Think(), change])
    fake.answer = "Fine."
    (card,) = chat(client).blocks
    decision = client.post(CHAT, {"confirm": {"id": card["id"], "approved": True}})
    assert Answer.from_response(decision).data("confirm_result")[0]["ok"]
    assert (chat(client).text, fake.refused) == ("Fine.", [])
    assert re.search(
        r'(signature|encrypted_content)": "[0-9a-f]{64}"', json.dumps(fake.requests[-1].body)
    )
