"""What a user who is not staff starts with, and what each permission adds."""

import json

import pytest

from copilot.learning.models import Memory
from copilot.testing import Answer, call, scripted_model
from mcp_tools.policy.models import ToolRule
from mcp_tools.testing import caller_for, tool_names
from tests.dashboards.conftest import NAMES, figures, ok, save_dashboard
from tests.shop.models import Customer
from tests.support.cast import grant

LISTED = {"type": "table", "source": {"tool": "shop.list_customer", "args": {"fields": ["name"]}}}
COUNTRIES = {"tool": "query_db", "args": {"sql": "SELECT DISTINCT country FROM shop_customer"}}

on_threads = pytest.mark.django_db(transaction=True)


def chat(client, *replies):
    with scripted_model(*replies) as model:
        answer = Answer.from_response(client.post("/embed/v1/chat", {"message": "Hi"}))
    return answer, model.requests[0]


@pytest.fixture
def customer(api, cleo, shop):
    Customer.objects.create(name="Cleo's Café", country="Peru", owner=cleo)
    return api(cleo)


@pytest.fixture
def shared(api, ana, cleo, shop):
    """The URL of Ana's dashboard of SQL, which she shares with Cleo."""
    hers = api(ana)
    filters = [{"name": "country", "type": "select", "source": COUNTRIES}]
    url = save_dashboard(hers, NAMES, filters=filters)
    ok(hers.put(f"{url}/share", {"users": [cleo.pk]}))
    return url


def test_written_sql_is_a_permission(cleo):
    assert "shop.list_customer" in tool_names(cleo)
    assert not {"query_db", "db_schema"} & set(tool_names(cleo))
    grant(cleo, "write_sql")
    assert {"query_db", "db_schema"} <= set(tool_names(cleo))


@on_threads
def test_each_route_of_a_feature_names_what_is_lacking(customer, cleo):
    routes = {
        "write_sql": lambda: customer.post("/embed/v1/blocks/export", {"block": NAMES}),
        "own_dashboards": lambda: customer.post("/embed/v1/widgets", LISTED),
        "share_dashboards": lambda: customer.get("/embed/v1/share-targets"),
        "subscribe": lambda: customer.post("/embed/v1/subscriptions"),
        "attach_files": lambda: customer.post("/embed/v1/attachments"),
        "choose_provider": lambda: customer.get("/api/copilot/provider-config"),
    }
    for codename, send in routes.items():
        assert send().json()["error"] == "not_permitted", codename
        grant(cleo, codename)
        assert send().status_code != 403, codename


@on_threads
def test_the_chat_offers_charts_and_cards_but_no_more(customer, cleo):
    Memory.objects.create(user=cleo, source="saved", text="Likes euros")
    answer, request = chat(customer, call("show_table", sql=NAMES["sql"]), "No.")
    offered = {tool.name: tool for tool in request.tools}
    assert {"show_bar_chart", "confirm_action"} <= offered.keys()
    assert "sql" not in offered["show_table"].input_schema["properties"]
    assert not {"query_db", "save_widget", "save_memory", "list_memories"} & offered.keys()
    assert (answer.results[0]["error"], answer.blocks) == ("not_permitted", [])
    assert "Likes euros" not in request.system
    grant(cleo, "use_memory")
    assert "Likes euros" in chat(customer, "Hi")[1].system


@on_threads
def test_a_rule_denies_a_feature_or_a_chat_tool_to_staff_too(api, ana, reps, shop):
    for pattern in ("write_sql", "show_*_chart", "copilot_mcp.use_memory"):
        ToolRule.objects.create(pattern=pattern, group=reps, effect="deny")
    answer, request = chat(api(ana), call("show_bar_chart", sql=NAMES["sql"]), "No.")
    offered = {tool.name for tool in request.tools}
    assert "show_table" in offered
    assert not {"query_db", "show_bar_chart", "save_memory"} & offered
    assert answer.results[0]["error"] == "not_permitted"


def test_keeping_all_tools_to_one_group_leaves_the_others_their_features(ana, olga, reps):
    ToolRule.objects.create(pattern="*", group=reps, effect="allow")
    assert "own_dashboards" in caller_for(olga).features
    ToolRule.objects.create(pattern="own_dashboards", group=reps, effect="allow")
    assert "own_dashboards" not in caller_for(olga).features
    assert "own_dashboards" in caller_for(ana).features


@on_threads
def test_what_others_shared_runs_without_any_feature_and_shows_no_query(customer, shared):
    assert figures(customer, shared) == [[["Cleo's Café"]]]
    ok(customer.post(f"{shared}/home"))
    rendered = ok(customer.get(f"{shared}/render"))
    assert [choice["value"] for choice in rendered["filters"][0]["choices"]] == ["Peru"]
    block = rendered["widgets"][0]["block"]
    exported = customer.post("/embed/v1/blocks/export", {"block": block})
    assert "Cleo's Café" in exported.getvalue().decode()
    answers = [
        customer.get("/embed/v1/dashboards"),
        customer.get(f"{shared}/render"),
        customer.get(f"{shared}/render?stream=true"),
        customer.get(f"/embed/v1/widgets/{rendered['widgets'][0]['id']}/render"),
        customer.post("/embed/v1/blocks/run", {"block": block}),
        customer.post("/embed/v1/blocks/run-all", {"blocks": [block]}),
    ]
    for answer in answers:
        assert answer.status_code == 200
        assert b"SELECT" not in answer.getvalue()


@on_threads
def test_a_client_cannot_pass_its_own_sql_off_as_shared(api, ana, customer, shared):
    block = ok(customer.get(f"{shared}/render"))["widgets"][0]["block"]

    def run(source):
        return customer.post("/embed/v1/blocks/run", {"block": block | {"source": source}})

    own = {"tool": "query_db", "args": {"sql": "SELECT country FROM shop_customer"}}
    assert run(own).status_code == 403
    assert run({"tool": "sealed", "args": {"seal": json.dumps(own)}}).status_code == 400
    assert run(block["source"]).status_code == 200
    ok(api(ana).put(f"{shared}/share", {}))
    assert run(block["source"]).status_code == 403


@on_threads
def test_sql_that_never_ran_for_its_author_is_not_shared(api, ana, cleo, reps, customer):
    ToolRule.objects.create(pattern="write_sql", group=reps, effect="deny")
    filters = [{"name": "country", "type": "search", "source": COUNTRIES}]
    url = save_dashboard(api(ana), filters=filters)
    ok(api(ana).put(f"{url}/share", {"users": [cleo.pk]}))
    block = {"type": "table", "source": COUNTRIES}
    assert customer.post("/embed/v1/blocks/run", {"block": block}).status_code == 403


@on_threads
def test_whoever_loses_own_dashboards_can_still_open_unshare_and_delete(api, ana, reps, shared):
    for pattern in ("own_dashboards", "share_dashboards"):
        ToolRule.objects.create(pattern=pattern, group=reps, effect="deny")
    hers = api(ana)
    assert figures(hers, shared) == [[["Acme"], ["Birch & Son"]]]
    assert hers.patch(shared, {"title": "New"}).status_code == 403
    assert hers.put(f"{shared}/share", {"groups": [reps.pk]}).status_code == 403
    assert ok(hers.put(f"{shared}/share", {}))["users"] == []
    assert hers.delete(shared).status_code == 204
