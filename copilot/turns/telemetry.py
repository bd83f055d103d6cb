"""A turn as an OpenTelemetry span, whose children are its model calls and its tools."""

from collections.abc import Iterator
from contextlib import contextmanager

from copilot.agent.events import Failure, ToolStarted
from copilot.turns.running import RunningTurn
from mcp_tools.telemetry import Operation, duration_histogram, meter

AGENT = "copilot"
COUNT_BOUNDS = [2**power for power in range(8)]

DURATION = duration_histogram("gen_ai.invoke_agent.duration", "The time of a turn.")
MODEL_CALLS = meter.create_histogram(
    "gen_ai.invoke_agent.inference_calls",
    "{inference_call}",
    explicit_bucket_boundaries_advisory=COUNT_BOUNDS,
)
TOOL_CALLS = meter.create_histogram(
    "gen_ai.invoke_agent.tool_calls",
    "{tool_call}",
    explicit_bucket_boundaries_advisory=COUNT_BOUNDS,
)


@contextmanager
def observe_turn(run: RunningTurn) -> Iterator[None]:
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": AGENT}
    with Operation(f"invoke_agent {AGENT}", DURATION, attributes) as operation:
        if operation.span.is_recording():
            # The row's key, and not the name that a client chose, which could be anything.
            operation.span.set_attribute("gen_ai.conversation.id", str(run.turn.conversation_id))
            operation.span.set_attribute("copilot.turn.id", str(run.turn.id))
        yield
        types = [frame.type for frame in run.feed.frames]
        if Failure.type in types:
            operation.fail(run.feed.frames[types.index(Failure.type)].data["code"])
        MODEL_CALLS.record(len(run.meter.calls) if run.meter else 0, attributes)
        TOOL_CALLS.record(types.count(ToolStarted.type), attributes)
