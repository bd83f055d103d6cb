import pytest

from copilot.agent.messages import AssistantMessage
from copilot.agent.model import Completion
from copilot.testing import ask, scripted_model


@pytest.fixture
def drafted(transactional_db, shop, ana):
    """`drafted(question, *replies)` runs a compact turn in which the model gives those replies."""

    def run(question, *replies, user=ana, **plan):
        with scripted_model(*replies, profile="compact", **plan) as model:
            answer = ask(user, question)
        answer.requests = model.requests
        answer.prompts = [request.unfinished for request in model.requests]
        answer.tools = [step["tool"] for step in answer.data("tool_use_end")]
        answer.rows = next((r["rows"] for r in reversed(answer.results) if "types" in r), None)
        answer.chips = answer.data("message_end")[0].get("follow", [])
        assert answer.data("error") == []
        return answer

    return run


def hesitating(text, *forks):
    """A reply of a model that tells which tokens it nearly chose."""

    async def stream(request):
        yield Completion(AssistantMessage(text), forks=forks)

    return stream
