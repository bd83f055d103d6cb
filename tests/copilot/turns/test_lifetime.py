import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import DatabaseError
from django.utils import timezone

import mcp_tools
from copilot.agent.trimming import INTERRUPTED
from copilot.conversations import lease
from copilot.conversations.models import Turn
from copilot.signals import turn_finished, turn_started
from copilot.testing import Answer, ask, call, scripted_model
from copilot.transports.terminal import frames_of
from copilot.turns import heartbeat, store
from copilot.turns.running import running
from mcp_tools.auth.models import Token
from tests.support.services import wait_until
from usage.ledger import Bill
from usage.models import ModelCall

pytestmark = pytest.mark.django_db(transaction=True)
CHAT = "/embed/v1/chat"
CONVERSATION = "/embed/v1/conversations/c"
HI = {"message": "Hi", "conversationId": "c"}


def test_a_message_is_stored_before_the_200_and_a_second_must_wait(api, ana, slow):
    client = api(ana)
    with scripted_model(slow, "Elsewhere."):
        first = client.post(CHAT, HI)
        assert client.get(CONVERSATION).json()["transcript"][0]["message"] == "Hi"
        assert client.post(CHAT, HI).status_code == 409
        assert slow.waiting.wait(30)
        assert ask(ana, "Hi", conversation="another").text == "Elsewhere."
        slow.released.set()
        assert Answer.from_response(first).text == "One two three."


def test_a_turn_outlives_its_response_and_can_be_rejoined_at_any_seq(api, ana, slow):
    client = api(ana)
    with scripted_model(slow):
        client.post(CHAT, HI).close()
        assert slow.waiting.wait(30)
        live = client.get(f"{CONVERSATION}/events?after=1")
        slow.released.set()
        assert Answer.from_response(live).text == "two three."
    wait_until(lambda: not running)
    later = [client.get(f"{CONVERSATION}/events?after={after}") for after in (0, 1, 2, 3)]
    texts = [Answer.from_response(response).text for response in later]
    assert texts == ["One two three.", "two three.", "three.", ""]
    assert client.get(f"{CONVERSATION}/events?after=99").getvalue().endswith(b"data: [DONE]\n\n")


def test_stopping_hangs_up_counts_the_call_and_frees_the_conversation(api, ana, slow):
    client = api(ana)
    with scripted_model(slow, "Again."):
        response = client.post(CHAT, HI)
        assert slow.waiting.wait(30)
        assert client.post(f"{CONVERSATION}/stop").json() == {"stopped": True}
        assert slow.closed.is_set()
        stopped = ModelCall.objects.get()
        assert Answer.from_response(client.post(CHAT, HI)).text == "Again."
    assert Answer.from_response(response).types == ["text_delta", "warning", "usage", "message_end"]
    assert (stopped.outcome, stopped.is_estimate, stopped.completion_tokens) == ("stopped", True, 2)
    assert client.post(f"{CONVERSATION}/stop").json() == {"stopped": False}


def test_a_password_change_stops_the_launchers_running_turn(client, ana, slow):
    client.force_login(ana)
    headers = {"Authorization": f"Bearer {client.post('/embed/session').json()['token']}"}
    with scripted_model(slow):
        response = client.post(CHAT, HI, "application/json", headers=headers)
        assert slow.waiting.wait(30)
        ana.set_password("another")
        ana.save()
        assert slow.closed.wait(10)
    assert Answer.from_response(response).types == ["text_delta", "warning", "usage", "message_end"]
    assert client.post(CHAT, HI, "application/json", headers=headers).status_code == 401


def test_a_turn_stopped_in_a_call_leaves_it_an_error_result(api, ana, registry):
    entered, released = threading.Event(), threading.Event()

    @mcp_tools.tool(risk="read", name="shop.wait")
    def wait(caller):
        entered.set()
        released.wait(60)

    client = api(ana)
    with scripted_model([call("shop.wait"), call("shop.wait")], "Fine.") as model:
        response = client.post(CHAT, HI)
        assert entered.wait(30)
        client.post(f"{CONVERSATION}/stop")
        released.set()
        assert Answer.from_response(client.post(CHAT, HI)).text == "Fine."
    assert Answer.from_response(response).results[0]["error"] == "interrupted"
    assert [message.content for message in model.requests[1].messages[2:4]] == [INTERRUPTED] * 2


def test_the_deadline_ends_a_turn_properly(ana, slow, settings):
    settings.COPILOT_REQUEST_DEADLINE_MS = 1500
    with scripted_model(slow):
        answer = ask(ana, "Hi")
    assert "COPILOT_REQUEST_DEADLINE_MS" in answer.data("error")[0]["message"]
    assert answer.types[-1] == "message_end"


def test_whoever_finds_an_expired_lease_ends_its_turn_which_can_write_no_more(
    api, ana, slow, monkeypatch
):
    monkeypatch.setattr(lease, "renew", lambda turn_ids: None)
    monkeypatch.setattr(store, "save_progress", lambda runs: None)
    client = api(ana)
    with scripted_model(slow, "Again."):
        lost = client.post(CHAT, HI)
        assert slow.waiting.wait(30)
        Turn.objects.update(lease_expires_at=timezone.now() - timedelta(seconds=1))
        again = Answer.from_response(client.post(CHAT, HI))
        slow.released.set()
        sent = Answer.from_response(lost).events
    assert again.events[0]["seq"] > sent[-1]["seq"]
    assert Answer(sent).data("error")[-1]["code"] == "not_stored"
    first, second = client.get(CONVERSATION).json()["transcript"]
    assert Answer(first["events"]).types == ["error", "message_end"]
    assert Answer(second["events"]).text == "Again."


def test_an_answer_whose_ledger_row_cannot_be_corrected_is_whole(ana, monkeypatch):
    def fail(*args, **kwargs):
        raise DatabaseError

    monkeypatch.setattr(Bill, "close_call", fail)
    with scripted_model("Fine."):
        answer = ask(ana, "Hi")
    assert answer.types == ["text_delta", "usage", "message_end"]
    assert Turn.objects.get().last_seq == answer.events[-1]["seq"]
    assert ModelCall.objects.get().is_estimate


class ToAReplicaThatIsAway:
    def db_for_read(self, model, **hints):
        # Django looks at the connection that is named for a relation, even if it uses another.
        return "away" if model in (Turn, Token) and not hints else None


def test_turns_and_their_heartbeat_do_not_rely_on_a_replica(ana, slow, settings):
    settings.DATABASE_ROUTERS = [f"{__name__}.ToAReplicaThatIsAway"]
    with scripted_model(slow, "Again.") as model, ThreadPoolExecutor() as pool:
        first = pool.submit(ask, ana, "Hi", conversation="c")
        try:
            wait_until(lambda: Turn.objects.filter(events__contains="One two ").exists())
        finally:
            slow.released.set()
        assert first.result().text == "One two three."
        ask(ana, "And?", conversation="c")
    assert model.requests[1].messages[1].text == "One two three."
    stored = [frame.as_json() for frame in frames_of(Turn.objects.latest("first_seq"))]
    assert Answer(stored).text == "Again."


def test_a_process_at_its_limit_refuses_the_next_turn(api, ana, bruno, slow, settings):
    settings.COPILOT_TURNS_PER_PROCESS = 1
    with scripted_model(slow):
        response = api(ana).post(CHAT, HI)
        refused = api(bruno).post(CHAT, HI)
        slow.released.set()
        response.getvalue()
    assert (refused.status_code, refused["Retry-After"]) == (429, "2")
    assert Turn.objects.count() == 1


def test_wsgi_streams_have_a_cap_of_their_own(api, ana, bruno, settings):
    settings.COPILOT_WSGI_STREAMS = 1
    with scripted_model("One.", "Two."):
        unread = api(ana).post(CHAT, HI)
        assert "COPILOT_WSGI_STREAMS" in api(bruno).post(CHAT, HI).json()["message"]
        unread.getvalue()
        assert Answer.from_response(api(bruno).post(CHAT, HI)).text == "Two."


def test_a_turns_output_is_bounded(ana, settings):
    settings.COPILOT_MAX_TURN_BYTES = 1000
    with scripted_model("word " * 1000):
        answer = ask(ana, "Go on")
    assert len(answer.text) < 1000
    assert "COPILOT_MAX_TURN_BYTES" in answer.data("error")[0]["message"]


def test_signals_and_the_log_tell_of_a_turn_and_the_log_holds_no_user_data(ana, caplog):
    heard = []

    def listen(signal, caller, turn, **kwargs):
        heard.append((signal, caller.user, turn.status))

    turn_started.connect(listen)
    turn_finished.connect(listen)
    with scripted_model("It is Cobalt."), caplog.at_level("DEBUG", "copilot"):
        answer = ask(ana, "Who is Bruno's best?")
    assert heard == [(turn_started, ana, "running"), (turn_finished, ana, "done")]
    assert caplog.records[-1].turn_id == answer.data("message_end")[0]["turnId"]
    assert not any(word in caplog.text for word in ("Cobalt", "Bruno", "Ana"))


def test_a_turns_output_is_counted_in_bytes(ana, settings):
    settings.COPILOT_MAX_TURN_BYTES = 1000
    with scripted_model("a" * 400, "語" * 400):
        assert [len(ask(ana, "Go on").data("error")) for _ in range(2)] == [0, 1]


def test_the_heartbeat_stores_the_text_of_every_turn_in_a_crowd(api, ana, bruno, slow, monkeypatch):
    monkeypatch.setattr(heartbeat, "CROWD", 0)
    with scripted_model(slow, slow):
        responses = [api(user).post(CHAT, HI) for user in (ana, bruno)]
        wait_until(lambda: Turn.objects.filter(events__contains="One two ").count() == 2)
        slow.released.set()
        assert {Answer.from_response(each).text for each in responses} == {"One two three."}
