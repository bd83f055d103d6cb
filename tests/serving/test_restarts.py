"""Real processes that end while they answer, and another that carries on."""

import time

import pytest

from copilot.conversations.lease import DURATION
from copilot.testing import Answer
from tests.support.fake_providers import Gate
from tests.support.services import wait_until


@pytest.fixture(scope="module")
def survivor(site):
    return site.serve(COPILOT_CONCURRENT_TURNS=2)


def stored(chat, conversation):
    return Answer(chat.transcript(conversation)[0]["events"])


def test_a_killed_process_keeps_its_text_and_frees_its_conversations(
    site, survivor, chat_at, fake_provider
):
    doomed, chat = site.serve(), chat_at(survivor)
    fake_provider.queue(*[["So far ", Gate()]] * 2, "Back.", "Again.")
    for name in ("stopped", "left"):
        chat_at(doomed).send(name).until("So far ")
    wait_until(lambda: stored(chat, "left").text == "So far ", "the text to be stored")
    doomed.kill()

    assert chat.http.post("/embed/v1/conversations/stopped/stop").json() == {"stopped": True}
    assert chat.send("stopped").rest().text == "Back."
    # Nobody has ended the other turn, and yet it holds nothing.
    assert chat.send("left").rest().text == "Again."
    for name in ("stopped", "left"):
        answer = stored(chat, name)
        assert (answer.text, answer.data("error")[0]["code"]) == ("So far ", "interrupted")


def test_a_quiet_answer_keeps_its_lease(survivor, chat_at, fake_provider):
    chat, gate = chat_at(survivor), Gate()
    fake_provider.queue(["Let me think. ", gate, "Done."])
    stream = chat.send("quiet").until("Let me think. ")
    time.sleep(DURATION.total_seconds() + 1)
    assert chat.send("quiet").response.status_code == 409
    gate.open()
    assert stream.rest().text == stored(chat, "quiet").text == "Let me think. Done."


@pytest.mark.parametrize("kind", ["daphne", "plain-daphne"])
def test_sigterm_ends_turns_before_the_process(site, survivor, chat_at, fake_provider, kind):
    leaving, chat = site.serve(kind), chat_at(survivor)
    fake_provider.queue(["So far ", Gate()], "Back.")
    stream = chat_at(leaving).send(kind).until("So far ")
    leaving.process.terminate()
    if kind == "daphne":
        assert stream.rest().types == ["text_delta", "error", "usage", "message_end"]
    leaving.process.wait(30)

    assert site.rows("SELECT COUNT(*) FROM copilot_turn WHERE status = 'running'") == [(0,)]
    assert site.rows("SELECT COUNT(*) FROM copilot_usage_modelcall WHERE outcome = 'open'") == [
        (0,)
    ]
    answer = stored(chat, kind)
    assert (answer.text, answer.data("error")[0]["code"]) == ("So far ", "interrupted")
    assert chat.send(kind).rest().text == "Back."
