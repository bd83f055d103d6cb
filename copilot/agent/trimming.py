"""Keeping a history valid for every provider: a call and its result stay or go together."""

from collections.abc import Sequence

from copilot.agent.messages import AssistantMessage, Message, ToolResult, UserMessage

INTERRUPTED = '{"error":"interrupted","message":"The turn ended before this call gave a result."}'


def size_of(message: Message) -> int:
    if isinstance(message, AssistantMessage):
        return len(message.text) + sum(
            len(call.name) + len(call.arguments) for call in message.calls
        )
    return len(message.content)


def with_calls_closed(messages: Sequence[Message]) -> list[Message]:
    """One turn's messages, with an error result for each call that it left unanswered."""
    steps = _steps(messages)
    if not steps or not isinstance(reply := steps[-1][0], AssistantMessage):
        return list(messages)
    unanswered = reply.calls[len(steps[-1]) - 1 :]
    return [*messages, *(ToolResult(c.id, c.name, INTERRUPTED, is_error=True) for c in unanswered)]


def trimmed(messages: Sequence[Message], max_chars: int) -> tuple[Message, ...]:
    """Drop the oldest steps until the rest fits. The last question and the last step stay."""
    excess = sum(map(size_of, messages)) - max_chars
    if excess <= 0:
        return tuple(messages)
    question: list[Message] = []
    steps = _steps(messages)
    last_question = max(i for i, step in enumerate(steps) if isinstance(step[0], UserMessage))
    first = 0
    while excess > 0 and first < len(steps) - 1:
        step, first = steps[first], first + 1
        if isinstance(step[0], UserMessage):
            # A question goes only with the last of its steps, so no answer is left without one.
            question = step
        else:
            excess -= sum(map(size_of, step))
        if first <= last_question and isinstance(steps[first][0], UserMessage):
            excess -= sum(map(size_of, question))
            question = []
    return (*question, *(message for step in steps[first:] for message in step))


def _steps(messages: Sequence[Message]) -> list[list[Message]]:
    """A question is a step, and so is a reply together with its calls' results."""
    steps: list[list[Message]] = []
    for message in messages:
        if isinstance(message, ToolResult):
            steps[-1].append(message)
        else:
            steps.append([message])
    return steps
