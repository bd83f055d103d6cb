"""Nothing loads all of a long conversation."""

import pytest
from django.db.models.signals import post_delete, post_init

from copilot.conversations import transcript
from copilot.conversations.models import Conversation, Turn
from copilot.privacy.erase import erase
from copilot.privacy.export import export
from copilot.privacy.retention import prune
from copilot.privacy.subjects import Subject
from copilot.testing import ask, scripted_model
from tests.support.long_chat import lengthen

pytestmark = pytest.mark.django_db(transaction=True)
PATH = "/embed/v1/conversations/c"


@pytest.fixture(autouse=True)
def _twenty_five_turns(ana):
    with scripted_model("word " * 1000):
        ask(ana, "Question 1", conversation="c")
    lengthen("c", 25)


@pytest.fixture
def loaded():
    """The turns whose events are read, on a site with a receiver for every model's deletions."""
    turns = []

    def note(instance, **kwargs):
        if "events" not in instance.get_deferred_fields():
            turns.append(instance.pk)

    def audit(**kwargs):
        pass

    post_init.connect(note, sender=Turn)
    post_delete.connect(audit)
    yield turns
    post_init.disconnect(note, sender=Turn)
    post_delete.disconnect(audit)


def numbers(page):
    return [int(entry["message"].split()[1]) for entry in page["transcript"]]


def test_opens_with_the_latest_turns_and_pages_back_while_it_grows(api, ana, loaded):
    latest = api(ana).get(PATH).json()
    assert (numbers(latest), len(loaded)) == (list(range(6, 26)), 20)
    lengthen("c", 27)
    rest = api(ana).get(PATH, {"cursor": latest["next"], "limit": 5}).json()
    assert (numbers(rest), rest["next"]) == ([1, 2, 3, 4, 5], None)


@pytest.mark.parametrize(("chars", "expected"), [(14_000, [24, 25]), (10, [25])])
def test_large_turns_make_a_shorter_page_but_never_an_empty_one(
    api, ana, monkeypatch, chars, expected
):
    monkeypatch.setattr(transcript, "PAGE_CHARS", chars)
    page = api(ana).get(PATH).json()
    assert numbers(page) == expected
    assert numbers(api(ana).get(PATH, {"cursor": page["next"]}).json())[-1] == expected[0] - 1


@pytest.mark.parametrize("query", [{"cursor": "7"}, {"limit": 0}, {"limit": 101}])
def test_a_bad_page_is_refused_by_name(api, ana, query):
    response = api(ana).get(PATH, query)
    assert response.status_code == 400
    assert next(iter(query)) in response.json()["message"]


def test_renaming_searching_and_deleting_read_no_turn(api, ana, loaded):
    client = api(ana)
    assert client.patch(PATH, {"title": "Long"}).status_code == 200
    assert client.get("/embed/v1/conversations", {"q": "word"}).json()["conversations"]
    assert client.delete(PATH).status_code == 204
    assert (loaded, Turn.objects.count()) == ([], 0)


def test_erasure_reads_no_turn(ana, loaded):
    erase(Subject(ana))
    assert (loaded, Turn.objects.count()) == ([], 0)


def test_retention_reads_no_turn(settings, loaded):
    settings.COPILOT_CONVERSATION_RETENTION_DAYS = 1
    Conversation.objects.update(updated_at="2020-01-01T00:00Z")
    prune()
    assert (loaded, Turn.objects.count()) == ([], 0)


def test_deleting_a_user_in_the_admin_reads_no_turn(admin_client, ana, loaded):
    path = f"/admin/auth/user/{ana.pk}/delete/"
    assert admin_client.get(path).status_code == 200
    assert admin_client.post(path, {"post": "yes"}).status_code == 302
    assert (loaded, Turn.objects.count()) == ([], 0)


def test_an_export_writes_each_turn_before_it_reads_the_next(ana, loaded):
    read_so_far = [len(loaded) for piece in export(Subject(ana)) if '"first_seq"' in piece]
    assert read_so_far == list(range(1, 26))
