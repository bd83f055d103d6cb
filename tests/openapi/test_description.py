import inspect
import re
from pathlib import Path

import jsonschema
import pytest
import yaml
from django.conf import settings
from django.core.management import call_command

from config import openapi
from copilot.agent.events import Event, Notice
from copilot.testing import Answer, call, scripted_model
from copilot.turns.decisions import CardProgress
from mcp_tools.api import BearerView
from tests.docs.manual import WHOLE, page
from tests.test_route_guards import routes

FILE = Path(settings.BASE_DIR) / "copilot/openapi.yaml"
COMMAND = "python manage.py spectacular --validate --file copilot/openapi.yaml"


@pytest.fixture(scope="module")
def description():
    return yaml.safe_load(FILE.read_text(encoding="utf-8"))


def operations(description):
    return [(m.upper(), path) for path, item in description["paths"].items() for m in item]


def event_types(description, union="Event"):
    return set(description["components"]["schemas"][union]["discriminator"]["mapping"])


def strict_validator(description, name):
    """It also refuses a key that the description does not have."""
    schemas = {
        key: {"additionalProperties": False, **schema} if "properties" in schema else schema
        for key, schema in description["components"]["schemas"].items()
    }
    return jsonschema.Draft202012Validator(
        {"components": {"schemas": schemas}, "$ref": f"#/components/schemas/{name}"}
    )


def test_the_file_is_valid_and_not_stale(description, tmp_path):
    fresh = tmp_path / "openapi.yaml"
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", fresh)
    assert yaml.safe_load(fresh.read_bytes()) == description, f"Run: {COMMAND}"


def test_it_has_every_route_and_no_other(description):
    served = {re.sub(r"<(\w+)>", r"{\1}", route.path) for route in routes()}
    ours = {path for path in served if path.startswith(("/embed/", "/api/", "/mcp"))}
    assert set(description["paths"]) == ours


def test_a_handler_parses_what_it_declares():
    for _pattern, view in openapi.routes():
        for _method, handler, declared in openapi.operations_of(view):
            source = inspect.getsource(handler)
            parsed = re.findall(r"self\.parse(_query)?\((\w+)\)", source)
            for is_query, name in parsed:
                shape = declared.query if is_query else declared.body
                # The AG-UI SDK's own model is slow to import, so that route declares a summary.
                assert name in (getattr(shape, "__name__", None), "RunAgentInput"), declared.id


def test_a_handler_that_declares_nothing_cannot_be_described():
    class Silent(BearerView):
        def get(self, request):
            """It has no @operation."""

    with pytest.raises(LookupError, match=r"Silent\.get"):
        list(openapi.operations_of(Silent))


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("malformed", ["undefined", "-1", "²", "9" * 5000], ids=len)
def test_a_malformed_id_is_a_404_in_json(description, api, root, malformed):
    client = api(root, scopes=["read", "write", "admin"])
    numbered = [
        path.replace("{id}", malformed)
        for path, item in description["paths"].items()
        for method, operation in item.items()
        if method == "get" and "{id}" in path
        if operation["parameters"][0]["schema"]["type"] == "integer"
    ]
    assert {client.get(path).json()["error"] for path in numbered} == {"not_found"}
    assert client.delete(f"/api/copilot/memories/{malformed}").json()["error"] == "not_found"


def test_it_has_every_event(description):
    assert event_types(description) == {kind.type for kind in Event.__subclasses__()}


def test_the_manual_has_every_route_once_and_every_event(description):
    rows = re.findall(r"^\| ([A-Z, ]+) \| `(/\S*)` \|", WHOLE, re.MULTILINE)
    listed = [(method, path) for methods, path in rows for method in methods.split(", ")]
    assert sorted(listed) == sorted(operations(description))
    types = event_types(description) | event_types(description, "RenderEvent")
    assert [name for name in types if f"`{name}`" not in page("http-api")] == []


@pytest.mark.django_db(transaction=True)
def test_real_events_are_as_described(description, api, ana, shop):
    def chat(**body):
        return Answer.from_response(client.post("/embed/v1/chat", body))

    async def warn_and_fail(request):
        yield Notice("slow", "The model is slow.")
        raise RuntimeError

    client, rows = api(ana), "SELECT id, total + 1 AS total FROM shop_invoice"
    calls = [
        call("show_table", title="Invoices", sql="SELECT id, total, due_on FROM shop_invoice"),
        call("show_callout", text="Two are overdue."),
        call("show_dashboard", title="Both"),
        call("write_rows", model="shop.invoice", action="update", sql=rows),
        call("shop__update_customer", id=shop.acme.pk, country="Peru"),
    ]
    with scripted_model(calls, "There.", warn_and_fail):
        first = chat(message="Show me")
        approval = chat(confirm={"id": first.blocks[-1]["id"], "approved": True})
        events = [*first.events, *approval.events, *chat(message="Again").events]

    # Only a slow card of many rows sends this one.
    progress = CardProgress(first.blocks[-1]["id"], 1, 2)
    events.append({"type": progress.type, "data": progress.data(), "seq": 1})
    assert {event["type"] for event in events} == event_types(description)
    assert {block["type"] for block in first.blocks} == {"table", "callout", "dashboard", "confirm"}
    validator = strict_validator(description, "Event")
    for event in events:
        validator.validate(event)
    [listed] = client.get("/embed/v1/conversations").json()["conversations"][-1:]
    transcript = client.get(f"/embed/v1/conversations/{listed['id']}").json()
    strict_validator(description, "Conversation").validate(transcript)


@pytest.mark.django_db(transaction=True)
def test_real_blocks_and_dashboards_are_as_described(description, api, ana, shop):
    client = api(ana)
    query = {"model": "shop.invoice", "measures": ["count"], "by": ["status"]}
    spec = {"type": "bar", "title": "By status", "query": query}
    status = {"name": "status", "type": "select", "field": "shop.invoice.status"}
    dashboard = client.post("/embed/v1/dashboards", {"title": "Sales", "filters": [status]}).json()
    path = f"/embed/v1/dashboards/{dashboard['id']}"
    answers = {
        "Widget": client.post(f"{path}/widgets", spec),
        "Dashboard": client.get(path),
        "Rendering": client.get(f"{path}/render"),
        "Favorite": client.post("/embed/v1/favorites", {"title": "Mine", "block": spec}),
        "BlockResults": client.post(
            "/embed/v1/blocks/run-all", {"blocks": [spec, {"type": "table", "sql": "SELECT nope"}]}
        ),
        "ModelCatalog": client.get("/embed/v1/blocks/models/shop.invoice"),
    }
    for name, answer in answers.items():
        strict_validator(description, name).validate(answer.json())
