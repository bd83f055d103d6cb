"""A model call as an OpenTelemetry span, with its duration and its tokens as metrics."""

from types import TracebackType
from typing import Any

from opentelemetry.trace import SpanKind

from copilot.agent.events import TextDelta
from copilot.agent.messages import AssistantMessage, Message, UserMessage
from copilot.agent.model import Completion, ModelEvent, ModelRequest, Usage
from copilot.agent.tools import arguments_of
from copilot.providers.plan import Billing
from mcp_tools.telemetry import Operation, duration_histogram, meter

# Our names for the providers that the conventions know by another.
PROVIDER_NAMES = {
    "azure": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "codex": "openai",
    "google": "gcp.gemini",
    "vertex": "gcp.vertex_ai",
}
FINISH_REASONS = {"end": "stop", "length": "length", "refusal": "content_filter"}
# The conventions' name for each field of `Usage`.
TOKEN_NAMES = {
    "prompt": "input_tokens",
    "completion": "output_tokens",
    "cached": "cache_read.input_tokens",
    "cache_write": "cache_write.input_tokens",
    "reasoning": "reasoning.output_tokens",
}

DURATION = duration_histogram("gen_ai.client.inference.duration", "The time of a model call.")
FIRST_CHUNK = duration_histogram(
    "gen_ai.client.inference.time_to_first_chunk", "The time until a model's first text."
)
TOKEN_TOTALS = {
    field: meter.create_counter(f"gen_ai.client.inference.usage.{name}", "{token}")
    for field, name in TOKEN_NAMES.items()
}
TOKENS_PER_CALL = {
    field: meter.create_histogram(
        f"gen_ai.client.inference.operation.{TOKEN_NAMES[field]}",
        "{token}",
        explicit_bucket_boundaries_advisory=[4**power for power in range(14)],
    )
    for field in ("prompt", "completion")
}


class ModelOperation(Operation):
    """One attempt. Show it each event before that is passed on."""

    def __init__(self, billing: Billing, request: ModelRequest) -> None:
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": PROVIDER_NAMES.get(billing.provider, billing.provider),
            "gen_ai.request.model": billing.model,
        }
        kind = SpanKind.INTERNAL if billing.provider == "local" else SpanKind.CLIENT
        super().__init__(f"chat {billing.model}", DURATION, attributes, kind)
        self._usage: Usage | None = None
        self._has_text = self._is_complete = False
        self.span.set_attributes(
            {"gen_ai.request.max_tokens": request.max_tokens, "gen_ai.request.stream": True}
        )
        if self.wants_content:
            self.add_content("gen_ai.system_instructions", [_text(request.system)])
            self.add_content("gen_ai.input.messages", list(map(_as_json, request.messages)))

    def observe(self, event: ModelEvent) -> None:
        # The request has been sent. A generator that kept its span would lend it to its reader.
        self.leave_context()
        if isinstance(event, TextDelta):
            if not self._has_text:
                self._has_text, seconds = True, self.elapsed
                self.span.set_attribute("gen_ai.response.time_to_first_chunk", seconds)
                FIRST_CHUNK.record(seconds, self.attributes)
        elif isinstance(event, Usage):
            self._usage = event
        elif isinstance(event, Completion):
            self._is_complete = True
            is_call = event.message.calls and event.stop == "end"
            reason = "tool_call" if is_call else FINISH_REASONS[event.stop]
            self.span.set_attribute("gen_ai.response.finish_reasons", [reason])
            if self.wants_content:
                output = _as_json(event.message) | {"finish_reason": reason}
                self.add_content("gen_ai.output.messages", [output])

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._usage:
            self._count(self._usage)
        # A reader that has the whole reply may hang up, which is no failure.
        super().__exit__(kind, None if self._is_complete else error, traceback)

    def _count(self, usage: Usage) -> None:
        of_any_modality = self.attributes | {"gen_ai.token.modality": "unknown"}
        for field, name in TOKEN_NAMES.items():
            if tokens := getattr(usage, field):
                self.span.set_attribute(f"gen_ai.usage.{name}", tokens)
                TOKEN_TOTALS[field].add(tokens, of_any_modality)
                if field in TOKENS_PER_CALL:
                    TOKENS_PER_CALL[field].record(tokens, self.attributes)


def _as_json(message: Message) -> dict[str, Any]:
    if isinstance(message, UserMessage):
        return {"role": "user", "parts": [_text(message.content)]}
    if isinstance(message, AssistantMessage):
        calls = [
            {"type": "tool_call", "id": call.id, "name": call.name, "arguments": arguments_of(call)}
            for call in message.calls
        ]
        texts = [_text(message.text)] if message.text else []
        return {"role": "assistant", "parts": [*texts, *calls]}
    result = {"type": "tool_call_response", "id": message.call_id, "response": message.content}
    return {"role": "tool", "parts": [result]}


def _text(content: str) -> dict[str, Any]:
    return {"type": "text", "content": content}
