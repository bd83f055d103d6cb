import pytest

from copilot.agent.events import Notice, TextDelta
from copilot.agent.messages import AssistantMessage
from copilot.agent.model import Completion, ModelError
from copilot.conversations.models import Turn
from copilot.testing import Answer, ask, scripted_model

pytestmark = pytest.mark.django_db(transaction=True)


def test_text_that_comes_at_once_is_joined_and_keeps_its_place_among_other_events(ana):
    async def reply(request):
        for event in (*map(TextDelta, "abc"), Notice("aside", "Mind."), *map(TextDelta, "de")):
            yield event
        yield Completion(AssistantMessage("abcde"))

    with scripted_model(reply):
        answer = ask(ana, "Hi")
    assert answer.types[:3] == ["text_delta", "warning", "text_delta"]
    assert [(event["seq"], event["data"].get("text")) for event in answer.events[:3]] == [
        (1, "abc"),
        (2, None),
        (3, "de"),
    ]


def test_text_before_a_failure_is_not_lost(ana):
    async def reply(request):
        yield TextDelta("So far")
        raise ModelError("provider_interrupted", "It broke off.")

    with scripted_model(reply):
        answer = ask(ana, "Hi")
    assert answer.text == Turn.objects.get().answer == "So far"
    assert answer.data("error")[0]["code"] == "provider_interrupted"


def test_a_model_that_never_pauses_is_hung_up_on_at_the_size_limit(api, ana, settings):
    settings.COPILOT_MAX_TURN_BYTES = 50_000
    closed = []

    async def reply(request):
        try:
            while True:
                yield TextDelta("more ")
        finally:
            closed.append(True)

    with scripted_model(reply):
        answer = Answer.from_response(api(ana).post("/embed/v1/chat", {"message": "Hi"}))
    assert answer.data("error")[0]["code"] == "too_large"
    assert closed
