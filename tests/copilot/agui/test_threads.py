"""Editing, stopping and reopening a thread, in the cases that CopilotKit's own test leaves out."""

import pytest
import time_machine
from django.core.cache import cache
from django.utils import timezone

from copilot.agui.suggestions import TOOL
from copilot.conversations.models import Conversation, Turn
from copilot.testing import Answer, ask, call, scripted_model
from tests.copilot.agui.test_official_client import without_end
from tests.copilot.agui.test_runs import NAVIGATE, post, propose, run

pytestmark = pytest.mark.django_db(transaction=True)
AGENT = "/api/copilot/agent/default"


def said(*texts):
    """Each message has its text as its id."""
    return [{"id": text, "content": text} for text in texts]


def told(model):
    return [message.text for message in model.requests[-1].messages]


def connect(client, **fields):
    return run(client, path=f"{AGENT}/connect", **fields)


def test_an_edit_under_a_new_id_replaces_what_followed_and_the_transcript_keeps_it(api, ana):
    client = api(ana)
    with scripted_model(*"1234") as model:
        for texts in ("a", "ab", "abc", "ax"):
            run(client, *said(*texts))
    assert told(model) == ["a", "1", "x"]
    assert Turn.objects.count() == 4


def test_an_edit_brings_back_the_turns_that_had_made_room(api, ana):
    client = api(ana)
    with scripted_model(*"123") as model:
        run(client, *said("a"))
        run(client, *said("a", "b"))
        Conversation.objects.update(history_from=Turn.objects.get(message="b").first_seq)
        run(client, *said("a", "b"))
    assert told(model) == ["a", "1", "b"]


def test_a_refused_or_repeated_run_replaces_nothing(api, ana, settings):
    client = api(ana)
    with scripted_model("1"):
        for _ in range(2):
            run(client, *said("a"), runId="same")
        settings.COPILOT_TURNS_PER_MINUTE = 1
        assert post(client, *said("a")).status_code == 429
    assert not Turn.objects.get().is_replaced


def test_a_decision_and_a_turn_from_another_entrance_are_not_taken_for_an_edit(api, ana, shop):
    client = api(ana)
    [card] = propose(client, shop.draft)
    first = {"id": Turn.objects.get().message_id, "content": "Change"}
    run(client, resume=[{"interruptId": card, "status": "cancelled"}])
    with scripted_model("1", "2"):
        ask(ana, "From the chat", conversation="t")
        run(client, first, *said("b"))
    assert not Turn.objects.filter(is_replaced=True).exists()


def test_a_running_turn_gives_way_to_its_edit_and_is_stopped_only_by_its_own_run(api, ana, bruno):
    client, path = api(ana), f"{AGENT}/run"
    with scripted_model(without_end, without_end) as model:
        for run_id in ("first", "edit"):
            started = post(client, *said("a"), path=path, runId=run_id)
            next(chunk for chunk in started.streaming_content if b"Thinking" in chunk)
            started.close()
        assert post(client, *said("a", "b"), path=path).status_code == 409
        following = post(client, path=f"{AGENT}/connect")
        assert api(bruno).post(f"{AGENT}/stop/t", {}).status_code == 404
        assert client.post(f"{AGENT}/stop/t", {"runId": "first"}).json() == {"stopped": False}
        assert client.post(f"{AGENT}/stop/t", {"runId": "edit"}).json() == {"stopped": True}
    assert told(model) == ["a"]
    assert Answer.from_response(following).events[-1]["outcome"] == {"type": "cancelled"}


def test_a_reopened_thread_asks_again_only_for_the_cards_that_still_wait(api, ana, bruno, shop):
    client = api(ana)
    decided, waiting = propose(client, shop.draft, shop.unpaid)
    client.post("/embed/v1/chat", {"confirm": {"id": decided, "approved": False}}).getvalue()
    assert [one["id"] for one in connect(client)[-1]["outcome"]["interrupts"]] == [waiting]
    assert [event["type"] for event in connect(api(bruno))] == ["RUN_STARTED", "RUN_FINISHED"]


def test_a_reopened_thread_withholds_lost_data_and_runs_no_front_end_tool_again(api, ana, shop):
    client = api(ana)
    with scripted_model(call("shop.list_customer"), call("navigate")):
        run(client, *said("a"), tools=[NAVIGATE])
    assert "Acme" in str(events := connect(client, tools=[NAVIGATE]))
    assert events[-1]["outcome"] == {"type": "success"}
    ana.groups.clear()
    assert "Acme" not in str(connect(client))


def test_a_model_that_cannot_suggest_leaves_the_starters(api, ana, shop):
    client = api(ana)
    with scripted_model(profile="compact"):
        events = run(client, *said("Suggest"), tools=[{**NAVIGATE, "name": TOOL}])
        starters = client.post("/embed/v1/suggestions", {}).json()["chips"]
    assert starters and all(chip["label"] in events[2]["delta"] for chip in starters)
    assert not Conversation.objects.exists()


def test_ever_new_requests_for_suggestions_are_held_to_the_rate(api, ana, shop, settings):
    cache.clear()
    settings.COPILOT_TURNS_PER_MINUTE, client = 2, api(ana)
    replies = ['{"questions": ["Who owes most?"]}'] * 3
    with scripted_model(*replies) as model, time_machine.travel(timezone.now().replace(second=0)):
        for text in "abc":
            run(client, *said(text), tools=[{**NAVIGATE, "name": TOOL}])
    assert len(model.requests) == 2
