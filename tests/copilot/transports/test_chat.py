import json

import pytest
import time_machine

from copilot.testing import Answer, call, scripted_model
from mcp_tools.audit.models import AuditEntry
from usage.models import ModelCall

pytestmark = pytest.mark.django_db(transaction=True)
CHAT = "/embed/v1/chat"


def test_answers_from_the_users_own_rows(api, ana, shop):
    lookup = call("shop__list_invoice", filters={"status": "sent"}, fields=["number"])
    with scripted_model(lookup, "Only A-2 is unpaid.") as model:
        response = api(ana).post(CHAT, {"message": "Which are unpaid?"})
        answer = Answer.from_response(response)
    assert answer.types == ["tool_use_start", "tool_use_end", "text_delta", "usage", "message_end"]
    assert answer.data("tool_use_start") == [
        {
            "id": lookup.id,
            "tool": "shop.list_invoice",
            "label": "Looking up invoices",
            "params": {"filters": {"status": "sent"}, "fields": ["number"]},
            "running": True,
        }
    ]
    assert answer.results == [{"total": 1, "rows": [{"number": "A-2"}]}]
    assert json.loads(model.requests[1].messages[-1].content)["rows"] == [{"number": "A-2"}]
    assert answer.text == "Only A-2 is unpaid."
    assert answer.data("usage") == [
        {"prompt": 200, "completion": 20, "total": 220, "cached": 0, "cache_write": 0}
    ]
    turn_id = answer.data("message_end")[0]["turnId"]
    calls = ModelCall.objects.values_list("turn", "context", "prompt_tokens", "is_estimate")
    assert list(calls) == [(turn_id, "embed_chat", 100, False)] * 2
    entry = AuditEntry.objects.get()
    assert (entry.entrance, entry.origin) == ("chat", f"turn:{turn_id}")


def test_is_a_plain_event_stream_whatever_the_client_accepts(api, ana, settings):
    settings.MIDDLEWARE = ["django.middleware.gzip.GZipMiddleware", *settings.MIDDLEWARE]
    headers = {"Accept": "text/event-stream", "Accept-Encoding": "gzip"}
    with scripted_model("Hello."):
        response = api(ana).post(CHAT, {"message": "Hi"}, headers=headers)
        frames = response.getvalue().decode().split("\n\n")
    assert response["Content-Type"].startswith("text/event-stream")
    assert '"type":"message_end"' in frames[-3]
    assert frames[-2:] == ["data: [DONE]", ""]


def test_a_conversation_goes_on_and_its_seq_keeps_rising(api, ana):
    client = api(ana)
    with scripted_model("One.", "Two.", "Other.") as model:
        first = client.post(CHAT, {"message": "1"})
        events = Answer.from_response(first).events
        second = client.post(CHAT, {"message": "2"})
        events += Answer.from_response(second).events
        other = client.post(CHAT, {"message": "3", "conversationId": "mine"})
        other.getvalue()
    assert first["X-Conversation-Id"] == second["X-Conversation-Id"] != other["X-Conversation-Id"]
    assert [message.text for message in model.requests[1].messages] == ["1", "One.", "2"]
    assert [message.text for message in model.requests[2].messages] == ["3"]
    numbers = [event["seq"] for event in events]
    assert numbers == sorted(set(numbers))


def test_a_repeated_request_id_rejoins_its_turn(api, ana):
    client, body = api(ana), {"message": "Hi", "requestId": "r1"}
    with scripted_model("Hello there.") as model:
        answers = [Answer.from_response(client.post(CHAT, body)) for _ in range(2)]
    assert [answer.text for answer in answers] == ["Hello there."] * 2
    assert answers[0].events[-1] == answers[1].events[-1]
    assert len(model.requests) == 1


@time_machine.travel("2026-04-01T01:00:00Z")
def test_the_prompt_has_the_users_name_language_and_own_calendar(api, ana):
    context = {"timeZone": "America/Sao_Paulo", "language": "pt-BR"}
    with scripted_model("Olá.") as model:
        api(ana).post(CHAT, {"message": "E no mês passado?", "context": context}).getvalue()
    for fact in ["Ana Lima", "Brazilian Portuguese", "Tuesday, 2026-03-31", "America/Sao_Paulo"]:
        assert fact in model.requests[0].system


def test_with_no_model_it_says_how_to_connect_one(api, ana):
    response = api(ana).post(CHAT, {"message": "Hi"})
    assert response.status_code == 503
    assert "COPILOT_PROVIDER" in response.json()["message"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("{", 400, "Invalid JSON"),
        ("[]", 400, "object"),
        ({}, 400, "either “message” or “confirm”"),
        ({"message": " \n"}, 400, "empty"),
        ({"message": 5}, 400, "message"),
        ({"message": "a\0b"}, 400, "NUL"),
        ('{"message": "\\ud83d"}', 400, "Invalid JSON"),
        ({"message": "Hi", "conversationId": "a/b"}, 400, "conversationId"),
        ({"message": "Hi", "conversationId": "x" * 65}, 400, "64"),
        ({"message": "Hi", "context": {"timeZone": "../etc"}}, 400, "time zone"),
        ({"message": "x" * 32_001}, 413, "COPILOT_MAX_MESSAGE_CHARS"),
        ({"message": "x" * 2**20}, 413, "MCP_TOOLS_MAX_BODY_BYTES"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_with_its_cause(api, ana, body, status, cause):
    with scripted_model():
        response = api(ana).post(CHAT, body)
    assert response.status_code == status
    assert cause in response.json()["message"]


def test_a_question_needs_the_read_scope(api, ana):
    with scripted_model():
        assert api(ana, scopes=["write"]).post(CHAT, {"message": "Hi"}).status_code == 403
