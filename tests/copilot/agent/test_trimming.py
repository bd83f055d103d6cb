import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copilot.agent.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from copilot.agent.trimming import size_of, trimmed
from copilot.testing import ask, scripted_model

# A conversation's shape: for each turn, for each step, how many calls.
shapes = st.lists(st.lists(st.integers(0, 3), max_size=3), min_size=1, max_size=4)


def conversation(shape):
    messages = []
    for turn, steps in enumerate(shape):
        messages.append(UserMessage(f"question {turn}"))
        for step, count in enumerate(steps):
            calls = tuple(ToolCall(f"{turn}.{step}.{n}", "tool", "{}") for n in range(count))
            messages.append(AssistantMessage(f"step {turn}.{step}", calls))
            messages += [ToolResult(call.id, "tool", "result") for call in calls]
    return messages


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(shapes, st.integers(0, 400))
def test_trimming_anywhere_keeps_calls_with_results_and_keeps_the_question(shape, budget):
    messages = conversation(shape)
    kept = trimmed(messages, budget)
    called = [call.id for message in kept for call in getattr(message, "calls", ())]
    assert called == [message.call_id for message in kept if isinstance(message, ToolResult)]
    assert isinstance(kept[0], UserMessage)
    assert UserMessage(f"question {len(shape) - 1}") in kept
    assert kept[-1] == messages[-1]
    steps = [message for message in kept if not isinstance(message, ToolResult)]
    assert sum(map(size_of, kept)) <= budget or len(steps) <= 2


@pytest.mark.django_db(transaction=True)
def test_a_long_conversation_is_cut_seldom_so_that_its_start_stays_cached(ana, settings):
    settings.COPILOT_HISTORY_MAX_CHARS = 1600
    with scripted_model(*["x" * 90] * 14) as model:
        for number in range(14):
            ask(ana, f"question {number}")
    starts = [request.messages[0].text for request in model.requests]
    assert 1 < len(set(starts)) <= 3
    assert max(sum(map(size_of, request.messages)) for request in model.requests) <= 820
