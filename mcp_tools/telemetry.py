"""OpenTelemetry spans and metrics, by the GenAI conventions. Without an SDK they do nothing.

An error is recorded by its code alone, since its message or its traceback may quote a record.
"""

import asyncio
import contextvars
import json
import time
from types import TracebackType
from typing import Any, Self

from opentelemetry import context, metrics, trace
from opentelemetry.trace import SpanKind, StatusCode

from mcp_tools import conf

SCOPE = "django-embedded-copilot"
tracer = trace.get_tracer(SCOPE)
meter = metrics.get_meter(SCOPE)


def duration_histogram(name: str, description: str) -> metrics.Histogram:
    bounds = [0.01 * 2**power for power in range(15)]
    return meter.create_histogram(
        name, "s", description, explicit_bucket_boundaries_advisory=bounds
    )


TOOL_DURATION = duration_histogram("gen_ai.execute_tool.duration", "The time of a tool call.")


def context_with_trace_only() -> contextvars.Context:
    """For work on another thread or task, which belongs to this trace and shares nothing else."""
    fresh = contextvars.Context()
    fresh.run(context.attach, context.get_current())
    return fresh


class Operation:
    """A span and its duration. `attributes` go on both, so each must have few possible values."""

    def __init__(
        self,
        name: str,
        duration: metrics.Histogram,
        attributes: dict[str, str],
        kind: SpanKind = SpanKind.INTERNAL,
    ) -> None:
        self.attributes = attributes
        self.span = tracer.start_span(name, kind=kind, attributes=attributes)
        self._duration = duration
        self._error: dict[str, str] = {}
        self._started_at = time.monotonic()
        self._token: contextvars.Token[context.Context] | None = None

    def __enter__(self) -> Self:
        self._token = context.attach(trace.set_span_in_context(self.span))
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.leave_context()
        if error is not None:
            self.fail(_code_of(error))
        self._duration.record(self.elapsed, self.attributes | self._error)
        self.span.end()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started_at

    @property
    def wants_content(self) -> bool:
        return self.span.is_recording() and conf.TELEMETRY_CONTENT.get()

    def add_content(self, name: str, value: Any) -> None:
        if self.wants_content:
            self.span.set_attribute(name, json.dumps(value, default=str))

    def fail(self, code: str) -> None:
        self._error = {"error.type": code}
        self.span.set_attributes(self._error)
        self.span.set_status(StatusCode.ERROR)

    def leave_context(self) -> None:
        """Later spans are no longer children of this one."""
        if self._token is not None:
            context.detach(self._token)
            self._token = None


class ToolOperation(Operation):
    """It has no name until its tool is found, since a model or a client may ask for anything."""

    def __init__(self, call_id: str, args: Any) -> None:
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": "_OTHER",
            "gen_ai.tool.type": "function",
        }
        super().__init__("execute_tool", TOOL_DURATION, attributes)
        if call_id:
            self.span.set_attribute("gen_ai.tool.call.id", call_id)
        self.add_content("gen_ai.tool.call.arguments", args)

    def set_name(self, name: str) -> None:
        self.attributes["gen_ai.tool.name"] = name
        self.span.set_attribute("gen_ai.tool.name", name)
        self.span.update_name(f"execute_tool {name}")

    def record_result(self, ok: bool, result: Any) -> None:
        if not ok:
            self.fail(result.get("error", "_OTHER"))
        self.add_content("gen_ai.tool.call.result", result)


def _code_of(error: BaseException) -> str:
    if isinstance(error, asyncio.CancelledError | GeneratorExit):
        return "cancelled"
    code = getattr(error, "code", None)
    return code if isinstance(code, str) else type(error).__qualname__
