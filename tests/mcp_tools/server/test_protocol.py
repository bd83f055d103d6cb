"""The server as JSON-RPC over Django's test client, where a test can send what no client would."""

import re
import tomllib

import pytest
from django.conf import settings as django_settings
from django.db import connection

import mcp_tools
from mcp_tools.audit.models import AuditEntry
from mcp_tools.tools.functions import FunctionTool
from tests.support.writing import fresh

pytestmark = pytest.mark.django_db(transaction=True)

OLD, NEW = "2025-11-25", "2026-07-28"
FORMS = {"elicitation": {"form": {}}}
ACCEPT = {"action": "accept", "content": {"approve": True}}


def post(client, method, revision=NEW, capabilities=FORMS, headers=None, **params):
    sent = {"MCP-Protocol-Version": revision, "Mcp-Method": method}
    if revision == NEW:
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": NEW,
            "io.modelcontextprotocol/clientCapabilities": capabilities,
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        }
    if "name" in params:
        sent["Mcp-Name"] = params["name"]
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return client.post("/mcp", body, headers=sent | (headers or {}))


def call(client, name, arguments, **options):
    reply = post(client, "tools/call", name=name, arguments=arguments, **options).json()
    return reply.get("result") or reply


@pytest.fixture
def rename(shop):
    """`rename(client)` asks to rename Acme, and with `asked` and an `answer` asks again."""

    def send(client, asked=None, answer=None, name="Apex", **options):
        if asked:
            options["requestState"] = asked["requestState"]
        if answer:
            options["inputResponses"] = {"approval": answer}
        return call(client, "shop.update_customer", {"id": shop.acme.pk, "name": name}, **options)

    return send


@pytest.mark.parametrize("revision", [OLD, NEW])
@pytest.mark.parametrize("scopes", [["read"], ["read", "write"]])
def test_it_lists_the_tokens_tools_by_names_that_clients_accept(api, ana, revision, scopes):
    client = api(ana, scopes=scopes)
    listed = post(client, "tools/list", revision).json()["result"]["tools"]
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]) for tool in listed)
    assert [(t["name"], t["inputSchema"]) for t in listed] == [
        (t["name"], t["input_schema"]) for t in client.get("/embed/v1/tools").json()["tools"]
    ]
    assert any(not tool["annotations"]["readOnlyHint"] for tool in listed) is ("write" in scopes)


def test_annotations_tell_reading_adding_and_destroying_apart(api, ana):
    listed = post(api(ana), "tools/list").json()["result"]["tools"]
    hints = {tool["name"]: tool["annotations"] for tool in listed}
    assert [
        (hint["readOnlyHint"], hint["destructiveHint"], hint["idempotentHint"])
        for hint in (hints[f"shop__{verb}_customer"] for verb in ("list", "create", "delete"))
    ] == [(True, False, True), (False, False, False), (False, True, True)]


@pytest.mark.parametrize("revision", [OLD, NEW])
def test_a_read_keeps_the_policy_and_the_tenant_and_is_audited(api, ana, shop, revision):
    args = {"fields": ["name", "email"], "limit": 1}
    read = call(api(ana), "shop.list_customer", args, revision=revision)
    assert read["structuredContent"] == {"total": 2, "rows": [{"name": "Acme", "email": "ana@***"}]}
    assert '"Acme"' in read["content"][0]["text"]
    east = call(api(ana, tenant="east"), "shop.list_customer", args, revision=revision)
    assert east["structuredContent"]["rows"] == [{"name": "Delta", "email": None}]
    assert set(AuditEntry.objects.values_list("entrance", "outcome")) == {("mcp", "ok")}


def test_both_spellings_call_the_same_tool(api, ana, shop):
    dotted, listed = (call(api(ana), f"shop{join}list_customer", {}) for join in (".", "__"))
    assert dotted == listed and "Acme" in listed["content"][0]["text"]


@pytest.mark.parametrize("revision", [OLD, NEW])
def test_an_unknown_tool_and_a_forbidden_one_are_the_same_protocol_error(api, olga, revision):
    for name in ("shop__list_customer", "shop__list_unicorn"):
        error = call(api(olga), name, {}, revision=revision)["error"]
        assert error["code"] == -32602
        assert error["message"].startswith(f"You do not have permission to use “{name}”, or there")
    assert AuditEntry.objects.count() == 2


def test_the_server_states_the_packages_version(api, ana):
    project = tomllib.loads((django_settings.BASE_DIR / "pyproject.toml").read_text())["project"]
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": OLD, "capabilities": {}, "clientInfo": client}
    body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    stated = api(ana).post("/mcp", body).json()["result"]["serverInfo"]
    assert stated["version"] == project["version"]


def test_bad_arguments_are_a_result_that_the_model_can_read(api, ana):
    assert "limit" in call(api(ana), "shop.list_customer", {"limit": "many"})["content"][0]["text"]


def test_a_result_that_is_no_object_is_wrapped_and_a_fault_tells_nothing(api, ana, registry):
    @mcp_tools.tool(risk="read", name="t.numbers")
    def numbers(caller):
        return [2**60]

    class Broken(FunctionTool):
        def describe(self, caller):
            raise RuntimeError("postgres://secret")

    mcp_tools.registry.registry.add_tool(Broken(numbers, name="t.broken"))
    client = api(ana)
    assert call(client, "t.numbers", {}, revision=OLD)["structuredContent"] == {
        "result": [str(2**60)]
    }
    assert b"secret" not in post(client, "tools/list", OLD).content


def test_a_gated_write_asks_and_then_runs_once(api, ana, shop, rename):
    client = api(ana)
    asked = rename(client)
    assert '"Acme" → "Apex"' in asked["inputRequests"]["approval"]["params"]["message"]
    assert fresh(shop.acme).name == "Acme"
    assert rename(client, asked, ACCEPT)["structuredContent"]["row"]["name"] == "Apex"
    assert rename(client, asked, ACCEPT)["isError"]
    assert AuditEntry.objects.filter(outcome="ok").count() == 1


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ({"action": "decline"}, "rejected"),
        ({"action": "accept", "content": {"approve": False}}, "rejected"),
        ({"action": "cancel"}, "pending"),
        (None, "pending"),
    ],
)
def test_anything_but_a_yes_writes_nothing(api, ana, shop, rename, answer, status):
    client = api(ana)
    assert rename(client, rename(client), answer)["structuredContent"]["status"] == status
    assert fresh(shop.acme).name == "Acme"


def test_an_answer_counts_only_for_the_question_that_was_asked(api, ana, shop, rename):
    client = api(ana)
    asked = rename(client)
    card = rename(client, capabilities={})["structuredContent"]["confirm"]
    assert "error" in rename(client, asked, ACCEPT, name="Other")
    assert "error" in rename(api(ana), asked, ACCEPT)
    assert "error" in rename(client, {"requestState": card["id"]}, ACCEPT)
    assert "inputRequests" in rename(client, answer=ACCEPT)
    assert fresh(shop.acme).name == "Acme"


@pytest.mark.parametrize(
    ("scopes", "options"),
    [
        (["write", "approve"], {"revision": OLD}),
        (["write", "approve"], {"capabilities": {}}),
        (["write", "approve"], {"capabilities": {"elicitation": {"url": {}}}}),
        (["write"], {}),
    ],
)
def test_a_client_that_cannot_ask_gets_a_link(api, ana, shop, rename, client, scopes, options):
    link = rename(api(ana, scopes=scopes), **options)["structuredContent"]["approvalUrl"]
    assert fresh(shop.acme).name == "Acme"
    client.force_login(ana)
    client.post(link, {"decision": "approve"})
    assert fresh(shop.acme).name == "Apex"


def test_no_argument_and_no_rest_call_stands_in_for_the_user(api, ana, shop):
    client = api(ana)
    args = {"id": shop.acme.pk, "name": "Apex", "confirm": True}
    waiting = call(client, "shop.update_customer", args, revision=OLD)["structuredContent"]
    confirm = {"confirm": {"id": waiting["confirm"]["id"], "approved": True}}
    assert client.post("/embed/v1/chat", confirm).status_code == 403
    assert client.post(waiting["approvalUrl"], {"decision": "approve"}).status_code == 403
    assert fresh(shop.acme).name == "Acme"


def test_a_token_without_approve_cannot_go_round_by_a_card_of_its_own(api, ana, shop):
    client = api(ana, scopes=["read", "write"])
    write = {"name": "shop.update_customer", "args": {"id": shop.acme.pk, "name": "Apex"}}
    card = client.post("/embed/v1/tool-call", write).json()["result"]["confirm"]
    confirm = {"confirm": {"id": card["id"], "approved": True}}
    assert client.post("/embed/v1/chat", confirm).status_code == 403
    assert client.post("/embed/session").status_code in (401, 403)
    assert fresh(shop.acme).name == "Acme"


def test_a_question_names_the_records_in_a_list(api, ana, shop):
    asked = call(api(ana), "shop.update_customer", {"id": shop.acme.pk, "tags": []})
    assert 'Tags: ["key account"] → []' in asked["inputRequests"]["approval"]["params"]["message"]


@pytest.mark.parametrize("revision", [OLD, NEW])
@pytest.mark.parametrize("accept", ["text/event-stream", "application/json", "text/html", ""])
def test_whatever_is_accepted_the_answer_is_json(api, olga, revision, accept):
    response = post(api(olga), "tools/list", revision, headers={"Accept": accept})
    assert (response.status_code, response["Content-Type"]) == (200, "application/json")


def test_it_needs_a_token_and_takes_only_post(api, ana, client):
    client.force_login(ana)
    response = client.post("/mcp", {}, "application/json", headers={"Accept": "text/event-stream"})
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    response = api(ana).get("/mcp", headers={"Accept": "text/event-stream"})
    assert (response.status_code, response.json()["error"]) == (405, "method_not_allowed")


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("http://testserver", 200),
        ("https://tools.example", 200),
        ("http://testserver.example", 403),
        ("null", 403),
    ],
)
def test_only_known_origins_may_call_from_a_browser(api, olga, settings, origin, status):
    settings.MCP_TOOLS_ALLOWED_ORIGINS = ["https://tools.example"]
    assert post(api(olga), "tools/list", headers={"Origin": origin}).status_code == status


@pytest.mark.parametrize("revision", [OLD, NEW])
def test_bad_requests_are_refused_promptly(api, olga, settings, revision):
    client, headers = api(olga), {"MCP-Protocol-Version": revision}
    for body in ("", "{", "[]", '{"id": 1}'):
        assert client.post("/mcp", body or " ", headers=headers).status_code == 400
    assert "error" in post(client, "subscriptions/listen", revision, notifications={}).json()
    settings.MCP_TOOLS_MAX_BODY_BYTES = 10
    response = post(client, "tools/list", revision)
    assert response.status_code == 413
    assert "MCP_TOOLS_MAX_BODY_BYTES" in response.json()["message"]


def test_it_works_behind_a_strict_hosts_middleware(api, ana, shop, rename, settings, monkeypatch):
    login_required = "django.contrib.auth.middleware.LoginRequiredMiddleware"
    settings.MIDDLEWARE = [*django_settings.MIDDLEWARE, login_required]
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
    client = api(ana)
    assert rename(client, rename(client), ACCEPT)["structuredContent"]["updated"]


def test_many_rows_are_asked_about_by_their_summary_unless_some_must_be_unticked(api, ana, shop):
    def write_rows(total, **options):
        sql = f"SELECT id, {total} AS total FROM shop_invoice"
        arguments = {"model": "shop.invoice", "action": "update", "sql": sql}
        return call(client, "write_rows", arguments, **options)

    client = api(ana)
    assert write_rows("nullif(total, 10) + 1")["structuredContent"]["approvalUrl"]
    asked = write_rows("total + 1")
    assert "Total: 160.50 → 163.50" in asked["inputRequests"]["approval"]["params"]["message"]
    answer = {"requestState": asked["requestState"], "inputResponses": {"approval": ACCEPT}}
    assert write_rows("total + 1", **answer)["structuredContent"]["count"] == 3
    assert fresh(shop.paid).total == 101
