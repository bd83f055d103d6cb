import asyncio
import json

import pytest
from opentelemetry import metrics
from opentelemetry.sdk.metrics import Counter, Histogram, MeterProvider
from opentelemetry.sdk.metrics.export import AggregationTemporality, InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode

from copilot.agent.events import TextDelta
from copilot.agent.messages import AssistantMessage
from copilot.agent.model import Completion, ModelError, Usage
from copilot.providers.plan import Billing
from copilot.testing import Answer, call, scripted_model
from mcp_tools import telemetry
from mcp_tools.signals import tool_called
from tests.shop.models import Customer
from tests.support.services import wait_until

pytestmark = pytest.mark.django_db(transaction=True)

SECRET = "Zanzibar"
NAMES = f"SELECT name FROM shop_customer WHERE name = '{SECRET}'"


@pytest.fixture(scope="session")
def metric_reader():
    """A process can set its provider only once."""
    reader = InMemoryMetricReader(dict.fromkeys([Counter, Histogram], AggregationTemporality.DELTA))
    metrics.set_meter_provider(MeterProvider([reader]))
    return reader


class Recording:
    def __init__(self, reader):
        self.reader, self.exporter = reader, InMemorySpanExporter()
        provider = TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.tracer = provider.get_tracer("test")
        reader.get_metrics_data()

    @property
    def spans(self):
        return sorted(self.exporter.get_finished_spans(), key=lambda span: span.start_time)

    def named(self, name):
        return [span for span in self.spans if span.name == name]

    def tree(self, parent=None):
        children = [s for s in self.spans if (s.parent and s.parent.span_id) == parent]
        return [(span.name, *self.tree(span.context.span_id)) for span in children]

    def metrics(self):
        [resource] = self.reader.get_metrics_data().resource_metrics
        found = [metric for scope in resource.scope_metrics for metric in scope.metrics]
        return {metric.name: metric.data.data_points for metric in found}


@pytest.fixture
def recording(monkeypatch, metric_reader):
    recording = Recording(metric_reader)
    monkeypatch.setattr(telemetry, "tracer", recording.tracer)
    return recording


@pytest.fixture
def ask(api, ana, recording):
    Customer.objects.create(owner=ana, name=SECRET)

    def ask(*replies):
        body = {"message": f"Who is {SECRET}?", "conversationId": SECRET}
        with scripted_model(*replies, billing=Billing("google", "gemini")):
            answer = Answer.from_response(api(ana).post("/embed/v1/chat", body))
        wait_until(lambda: recording.named("invoke_agent copilot"))
        return answer

    return ask


def test_a_turn_is_one_trace_with_its_request_and_what_its_calls_cause(ask, recording):
    def on_a_tools_thread(**kwargs):
        recording.tracer.start_span("host's code").end()

    async def reply(request):
        recording.tracer.start_span("POST provider").end()
        yield TextDelta("Here.")
        yield Completion(AssistantMessage("Here."))

    tool_called.connect(on_a_tools_thread)
    with recording.tracer.start_as_current_span("request"):
        ask(call("show_table", title="Names", sql=NAMES), reply)
    tool_called.disconnect(on_a_tools_thread)

    tools = ("execute_tool show_table", ("execute_tool query_db", ("host's code",)))
    turn = ("invoke_agent copilot", ("chat gemini",), tools, ("chat gemini", ("POST provider",)))
    assert recording.tree() == [("request", turn)]
    assert {span.status.status_code for span in recording.spans} == {StatusCode.UNSET}


def test_spans_and_metrics_have_the_conventions_names_and_the_providers_counts(ask, recording):
    async def reply(request):
        yield Usage(prompt=700, completion=1)
        yield TextDelta("Here.")
        yield Usage(prompt=700, completion=30, cached=500, cache_write=50, reasoning=20)
        yield Completion(AssistantMessage("Here."))

    listing = call("shop__list_customer")
    ask(listing, reply)

    first, second = recording.named("chat gemini")
    assert first.attributes["gen_ai.response.finish_reasons"] == ("tool_call",)
    attributes = dict(second.attributes)
    assert 0 < attributes.pop("gen_ai.response.time_to_first_chunk") < 60
    assert (second.kind, attributes) == (
        SpanKind.CLIENT,
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "gcp.gemini",
            "gen_ai.request.model": "gemini",
            "gen_ai.request.max_tokens": 8192,
            "gen_ai.request.stream": True,
            "gen_ai.response.finish_reasons": ("stop",),
            "gen_ai.usage.input_tokens": 700,
            "gen_ai.usage.output_tokens": 30,
            "gen_ai.usage.cache_read.input_tokens": 500,
            "gen_ai.usage.cache_write.input_tokens": 50,
            "gen_ai.usage.reasoning.output_tokens": 20,
        },
    )
    [tool] = recording.named("execute_tool shop.list_customer")
    assert tool.attributes["gen_ai.tool.call.id"] == listing.id

    points = {name: point for name, [point] in recording.metrics().items()}
    assert {name: point.value for name, point in points.items() if ".usage." in name} == {
        "gen_ai.client.inference.usage.input_tokens": 800,
        "gen_ai.client.inference.usage.output_tokens": 40,
        "gen_ai.client.inference.usage.cache_read.input_tokens": 500,
        "gen_ai.client.inference.usage.cache_write.input_tokens": 50,
        "gen_ai.client.inference.usage.reasoning.output_tokens": 20,
    }
    assert {name: point.count for name, point in points.items() if ".usage." not in name} == {
        "gen_ai.client.inference.duration": 2,
        "gen_ai.client.inference.time_to_first_chunk": 1,
        "gen_ai.client.inference.operation.input_tokens": 2,
        "gen_ai.client.inference.operation.output_tokens": 2,
        "gen_ai.execute_tool.duration": 1,
        "gen_ai.invoke_agent.duration": 1,
        "gen_ai.invoke_agent.inference_calls": 1,
        "gen_ai.invoke_agent.tool_calls": 1,
    }
    assert points["gen_ai.invoke_agent.inference_calls"].sum == 2
    assert points["gen_ai.invoke_agent.tool_calls"].sum == 1


@pytest.mark.parametrize(
    ("error", "of_call", "of_turn"),
    [
        (ModelError("rate_limited", SECRET), "rate_limited", "rate_limited"),
        (KeyError(SECRET), "KeyError", "server_error"),
    ],
)
def test_nothing_that_was_said_or_read_is_recorded_and_an_error_is_its_code(
    ask, recording, error, of_call, of_turn
):
    calls = [call("query_db", sql=NAMES), call("query_db", sql=f"SELECT {SECRET}"), call(SECRET)]
    ask([*calls, call("show_table", **{SECRET: 1})], error)

    points = [point for points in recording.metrics().values() for point in points]
    everything = [*(span.to_json() for span in recording.spans), *(p.to_json() for p in points)]
    assert SECRET.lower() not in "".join(everything).lower()
    failed = [span for span in recording.spans if span.status.status_code == StatusCode.ERROR]
    assert [span.name for span in failed] == [
        "invoke_agent copilot",
        "execute_tool query_db",
        "execute_tool",
        "execute_tool show_table",
        "chat gemini",
    ]
    codes = [span.attributes["error.type"] for span in failed]
    assert (codes[0], codes[-2], codes[-1]) == (of_turn, "invalid_arguments", of_call)
    assert {point.attributes.get("error.type") for point in points} == {None, *codes}


def test_content_is_recorded_when_asked_for(ask, recording, settings):
    settings.MCP_TOOLS_TELEMETRY_CONTENT = True
    query = call("query_db", sql=NAMES)
    ask(query, "A customer.")

    def content(span, name):
        return json.loads(span.attributes[f"gen_ai.{name}"])

    [tool], last = recording.named("execute_tool query_db"), recording.named("chat gemini")[-1]
    assert content(tool, "tool.call.arguments") == {"sql": NAMES}
    assert content(tool, "tool.call.result")["rows"] == [[SECRET]]
    question, asked, told = content(last, "input.messages")
    assert question["parts"][0]["content"].endswith(f"Who is {SECRET}?")
    assert asked["parts"] == [
        {"type": "tool_call", "id": query.id, "name": "query_db", "arguments": {"sql": NAMES}}
    ]
    assert (told["role"], told["parts"][0]["id"]) == ("tool", query.id)
    parts = [{"type": "text", "content": "A customer."}]
    assert content(last, "output.messages") == [
        {"role": "assistant", "parts": parts, "finish_reason": "stop"}
    ]


def test_a_turn_past_its_deadline_ends_its_spans_and_keeps_its_tokens(
    ask, recording, settings, caplog
):
    async def hang(request):
        yield Usage(prompt=7)
        await asyncio.Event().wait()

    settings.COPILOT_REQUEST_DEADLINE_MS = 2000
    ask(hang)
    turn, model = recording.spans
    assert [span.attributes["error.type"] for span in (turn, model)] == ["timeout", "cancelled"]
    assert model.attributes["gen_ai.usage.input_tokens"] == 7
    assert not [record for record in caplog.records if record.name.startswith("opentelemetry")]


def test_a_tool_called_without_a_turn_is_a_child_of_its_request(api, ana, recording):
    with recording.tracer.start_as_current_span("request"):
        api(ana).post("/embed/v1/tool-call", {"name": "query_db", "args": {"sql": NAMES}})
    assert recording.tree() == [("request", ("execute_tool query_db",))]
