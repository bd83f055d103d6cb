import pytest

from copilot.conversations.models import Turn
from copilot.testing import Answer, ask, call, scripted_model

pytestmark = pytest.mark.django_db(transaction=True)
ALL = "/embed/v1/conversations"


@pytest.fixture(autouse=True)
def _three_conversations(ana):
    with scripted_model(call("shop.list_invoice"), "You have no invoices.", "Olá.", "Later."):
        ask(ana, "  Which invoices\nare overdue?", conversation="a")
        ask(ana, "Bom dia", conversation="b")
        ask(ana, "word " * 50, conversation="c")


def ids(client, **query):
    return [found["id"] for found in client.get(ALL, query).json()["conversations"]]


def test_lists_the_latest_first_in_pages(api, ana):
    client = api(ana)
    page = client.get(ALL, {"limit": 2}).json()
    assert [found["id"] for found in page["conversations"]] == ["c", "b"]
    assert len(page["conversations"][0]["title"]) == 80
    rest = client.get(ALL, {"limit": 2, "cursor": page["next"]}).json()
    assert (rest["conversations"][0]["title"], rest["next"]) == (
        "Which invoices are overdue?",
        None,
    )
    assert client.get(ALL, {"cursor": "2"}).status_code == 400


def test_searches_titles_questions_and_answers(api, ana):
    assert ids(api(ana), q="OVERDUE have") == ["a"]
    assert ids(api(ana), q="%") == []


def test_a_search_ignores_accents_and_letter_case_on_either_side(api, ana):
    client = api(ana)
    with scripted_model("Sa\u0303o Paulo (1+1).", "Straße, ΟΔΌΣ, 東京."):
        ask(ana, "Ação", conversation="d")
        ask(ana, "Where?", conversation="e")
    found = {"b": ["ola", "OLÁ", "día"], "d": ["sao", "SÃO", "acao", "(1+1)."]}
    for key, words in (found | {"e": ["straße", "οδος", "東京"]}).items():
        assert {word: ids(client, q=word) for word in words} == {word: [key] for word in words}
    for word in ("s.o", "[a-z]", "\\", "***", "\u0303ç" * 100):
        assert ids(client, q=word) == []


def test_a_transcript_has_the_turns_events_with_text_joined(api, ana):
    [entry] = api(ana).get(f"{ALL}/a").json()["transcript"]
    types = [event["type"] for event in entry["events"]]
    assert types == ["tool_use_start", "tool_use_end", "text_delta", "usage", "message_end"]
    assert Answer(entry["events"]).text == "You have no invoices."
    assert entry["turnId"] == entry["events"][-1]["data"]["turnId"]


def test_renames_archives_and_deletes(api, ana):
    client = api(ana)
    changed = client.patch(f"{ALL}/b", {"title": " Greeting ", "archived": True}).json()
    assert (changed["title"], changed["archived"]) == ("Greeting", True)
    assert "transcript" not in changed
    assert (ids(client), ids(client, archived="true")) == (["c", "a"], ["b"])
    assert client.patch(f"{ALL}/b", {"title": " "}).status_code == 400
    assert client.delete(f"{ALL}/a").status_code == 204
    assert (ids(client), Turn.objects.count()) == (["c"], 2)


@pytest.mark.parametrize("stranger", ["another user", "another tenant"])
def test_anothers_conversation_is_absent_and_its_id_is_free(api, ana, bruno, stranger):
    client = api(bruno) if stranger == "another user" else api(ana, tenant="east")
    assert ids(client) == []
    attempts = [
        client.get(f"{ALL}/a"),
        client.patch(f"{ALL}/a", {"title": "Mine"}),
        client.delete(f"{ALL}/a"),
        client.get(f"{ALL}/a/events"),
        client.post(f"{ALL}/a/stop"),
    ]
    assert {response.status_code for response in attempts} == {404}
    with scripted_model("New.") as model:
        client.post("/embed/v1/chat", {"message": "Hi", "conversationId": "a"}).getvalue()
    assert len(model.requests[0].messages) == 1
