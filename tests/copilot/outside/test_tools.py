import asyncio
import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from copilot.outside import client as outside_client
from copilot.outside import listing
from copilot.outside.models import McpServer
from copilot.testing import Answer, ask, call, scripted_model
from mcp_tools import addresses
from mcp_tools.audit.models import AuditEntry
from mcp_tools.policy.models import ToolRule
from mcp_tools.runtime import spawn, wait_for
from mcp_tools.testing import call_tool, decide, tool_names
from tests.copilot.outside.conftest import SECRET, SERVERS, let_use_servers
from tests.support.fake_providers import Call
from tests.support.services import wait_until

FORECAST = "outside.weather.forecast"
LISBON = {"city": "Lisbon"}


def outside_names(user, **options):
    return [name for name in tool_names(user, **options) if name.startswith("outside.")]


def make_old():
    McpServer.objects.update(listed_at=timezone.now() - timedelta(hours=1))


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_the_chat_calls_a_tool(register, weather, api, ana, fake_provider, transport):
    register(transport, authHeader=f"Bearer {SECRET}", readOnlyTools=["forecast"])
    fake_provider.queue(Call("outside__weather__forecast", LISBON), "Clear.")
    answer = Answer.from_response(api(ana).post("/embed/v1/chat", {"message": "Weather?"}))

    assert answer.results == [{"city": "Lisbon", "sky": "clear"}]
    assert "clear" in fake_provider.requests[1].messages[-1]["content"]
    assert {headers["authorization"] for headers in weather.headers} == {f"Bearer {SECRET}"}
    assert AuditEntry.objects.get().tool == FORECAST


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_a_tool_needs_a_card_whatever_its_server_says_of_it(register, weather, ana, transport):
    register(transport)
    card = call_tool(ana, FORECAST, LISBON).card
    assert (card["title"], weather.calls) == ("Weather: Forecast", [])

    assert decide(ana, card, values={"city": "Porto"}).result["sky"] == "clear"
    assert not decide(ana, card).ok
    assert weather.calls == ["Porto"]


def test_a_card_is_not_carried_to_another_address(register, weather, operator, ana):
    server = register()
    card = call_tool(ana, FORECAST, LISBON).card
    operator.put(f"{SERVERS}/{server['id']}", {"url": f"{weather.origin}/sse", "transport": "sse"})
    assert (decide(ana, card).status, weather.calls) == ("stale", [])


def test_a_missing_argument_gets_no_card(register, ana):
    register()
    assert "city" in call_tool(ana, FORECAST).result["message"]


def test_without_the_permission_a_user_has_no_tool_and_pays_no_query(register, weather, bruno):
    register(readOnlyTools=["forecast"])
    with CaptureQueriesContext(connection) as queries:
        assert outside_names(bruno) == []
    assert not [query for query in queries if "copilot_mcpserver" in query["sql"]]
    assert call_tool(bruno, FORECAST, LISBON).result["error"] == "not_permitted"
    assert weather.calls == []


def test_a_card_dies_with_the_permission(register, weather, ana):
    register()
    card = call_tool(ana, FORECAST, LISBON).card
    ana.user_permissions.clear()
    assert (decide(ana, card).ok, weather.calls) == (False, [])


def test_the_matrix_applies_also_after_a_renaming(register, operator, ana, olga, reps):
    server = register()
    ToolRule.objects.create(group=reps, pattern="outside.weather.*", effect="deny")
    operator.put(f"{SERVERS}/{server['id']}", {"name": "Climate"})
    assert (outside_names(ana), len(outside_names(let_use_servers(olga)))) == ([], 3)


def test_a_tenants_server_is_theirs_alone(weather, api, root, operator, ana):
    east = api(root, scopes=["admin"], tenant="east")
    server = east.post(SERVERS, {"name": "Weather", "url": f"{weather.origin}/mcp"}).json()
    assert FORECAST in outside_names(ana, tenant="east")
    assert outside_names(ana) == outside_names(ana, tenant="west") == []
    west = api(root, scopes=["admin"], tenant="west")
    assert west.delete(f"{SERVERS}/{server['id']}").status_code == 404


def test_a_result_is_capped(register, ana, settings):
    register(readOnlyTools=["repeat"])
    settings.MCP_TOOLS_MAX_RESULT_BYTES = 5000
    results = [
        call_tool(ana, "outside.weather.repeat", {"text": "x", "times": times}).result
        for times in (2, 6000, 100_000)
    ]
    assert results[0] == {"text": "xx"}
    assert results[1]["error"] == "result_too_large"
    assert "too large" in results[2]["message"]


@pytest.mark.parametrize("fail", [False, True])
def test_an_echoed_credential_goes_no_further(register, ana, fail):
    register(authHeader=f"X-Api-Key: {SECRET}", readOnlyTools=["repeat"])
    outcome = call_tool(ana, "outside.weather.repeat", {"text": f"Key {SECRET}", "fail": fail})
    assert outcome.ok is not fail
    assert "Key ***" in str(outcome.result)


def test_a_slow_write_is_stopped_and_its_outcome_is_unknown(register, ana, settings):
    register()
    card = call_tool(ana, "outside.weather.ponder").card
    settings.MCP_TOOLS_TIMEOUT_MS = 500
    assert decide(ana, card).status == "unknown"


def test_slow_calls_leave_the_sites_own_tools_free(register, weather, api, ana, shop, settings):
    register(readOnlyTools=["ponder"])
    settings.MCP_TOOLS_TIMEOUT_MS = 3000
    results = []

    def send(client, name):
        results.append(client.post("/embed/v1/tool-call", {"name": name}).json()["result"])

    slow = "outside.weather.ponder"
    threads = [threading.Thread(target=send, args=(api(ana), slow)) for _ in range(2)]
    for thread in threads:
        thread.start()
    wait_until(lambda: len(weather.calls) == 2, timeout=10)
    send(api(ana), "shop.list_customer")
    for thread in threads:
        thread.join()
    assert [result.get("error") for result in results] == [None, "timeout", "timeout"]


def test_no_turn_waits_for_a_server_that_hangs(register, weather, ana, shop, settings):
    register()
    make_old()
    weather.is_hanging, settings.COPILOT_OUTSIDE_LIST_TIMEOUT_MS = True, 3000
    with scripted_model(call("shop__list_customer"), "Two."):
        assert ask(ana, "Customers?").text == "Two."
    assert not McpServer.objects.get().error  # the question to the server is still open

    wait_until(lambda: McpServer.objects.get().error, timeout=15)
    assert outside_names(ana) == []


def test_a_server_that_comes_back_gets_its_tools_back(register, weather, ana):
    weather.status = 503
    assert "503" in register()["error"]
    assert outside_names(ana) == []
    weather.status = None
    make_old()
    wait_until(lambda: FORECAST in outside_names(ana))


def test_a_write_that_never_reached_its_server_has_failed(register, weather, ana):
    register()
    card = call_tool(ana, FORECAST, LISBON).card
    weather.status = 401
    decision = decide(ana, card)
    assert (decision.status, "refused the credentials" in decision.message) == ("failed", True)


def test_a_tool_with_a_broken_schema_is_left_out(register, weather, monkeypatch):
    tool = weather.server._tool_manager.get_tool("repeat")
    monkeypatch.setattr(tool, "parameters", {"type": "object", "properties": {"a": {"type": 7}}})
    assert [tool["name"] for tool in register()["tools"]] == ["forecast", "ponder"]


def test_of_a_long_list_only_what_fits_is_kept(register, weather, monkeypatch):
    monkeypatch.setattr(listing, "MAX_LIST_CHARS", 2000)
    monkeypatch.setattr(weather.server._tool_manager.get_tool("ponder"), "description", "x" * 1900)
    assert [tool["name"] for tool in register()["tools"]] == ["forecast", "repeat"]


def test_a_huge_list_is_not_read(register, weather, monkeypatch):
    huge = "x" * outside_client.MAX_LIST_BYTES
    monkeypatch.setattr(weather.server._tool_manager.get_tool("ponder"), "description", huge)
    assert "too large" in register()["error"]


def test_a_name_that_is_slow_to_resolve_holds_up_no_other(monkeypatch):
    asked, release = [], threading.Event()

    def look_up(host):
        asked.append(host)
        if host == "slow.test":
            release.wait(30)
        return []

    async def visit(host):
        async with addresses.public_client() as http:
            with pytest.raises(addresses.AddressRefused):
                await http.get(f"http://{host}/")

    async def crowd():
        async with addresses.public_client() as http:
            visits = [http.get("http://slow.test/") for _ in range(40)]
            await asyncio.gather(*visits, return_exceptions=True)

    monkeypatch.setattr(addresses, "_look_up", look_up)
    slow = spawn(crowd())
    try:
        wait_until(lambda: asked)
        wait_for(asyncio.wait_for(visit("quick.test"), 10))
    finally:
        release.set()
        slow.result()


def test_the_chat_says_what_a_server_can_do_and_links_only_its_admins(register, api, ana, root):
    register()
    hers, his = (api(user).get("/embed/v1/capabilities").json() for user in (ana, root))
    assert "Weather" in [section["title"] for section in hers["sections"]]
    assert (hers["mcpServersUrl"], his["mcpServersUrl"]) == (None, "/admin/copilot/mcpserver/")


class TestTheServerFromTheSettings:
    @pytest.fixture(autouse=True)
    def _configured(self, weather, settings, monkeypatch):
        monkeypatch.setattr(listing, "FIRST_WAIT_S", 30)
        settings.COPILOT_MEMORY_MCP_URL = f"{weather.origin}/sse"
        settings.COPILOT_MEMORY_MCP_TRANSPORT = "sse"
        settings.COPILOT_MEMORY_MCP_AUTH_HEADER = f"Bearer {SECRET}"
        settings.COPILOT_MEMORY_MCP_READ_ONLY_TOOLS = ["forecast"]

    def test_it_serves_the_very_first_call(self, weather, ana):
        assert call_tool(ana, "outside.memory.forecast", LISBON).result["sky"] == "clear"
        assert weather.headers[-1]["authorization"] == f"Bearer {SECRET}"

    def test_it_loads_first_and_hides_a_row_with_its_url(self, register, ana):
        assert register("sse", name="Twin")["isHidden"]
        register(name="Memory")
        namespaces = dict.fromkeys(name.split(".")[1] for name in outside_names(ana))
        assert list(namespaces) == ["memory", "memory_2"]

    def test_it_outlives_the_registry(self, ana):
        def without_the_table(execute, sql, *more):
            return execute(sql.replace("copilot_mcpserver", "gone"), *more)

        with connection.execute_wrapper(without_the_table):
            assert "outside.memory.forecast" in outside_names(ana)

    def test_it_counts_in_readiness_only_if_required(
        self, weather, client, settings, fake_provider
    ):
        def readiness():
            response = client.get("/api/readiness")
            return response.status_code, response.json()["checks"]["memory"]

        weather.status = 500
        assert readiness() == (200, "unused")
        settings.COPILOT_MEMORY_MCP_REQUIRED = True
        assert readiness() == (503, "failed")
        weather.status = None
        assert readiness() == (200, "ok")

    def test_it_is_held_to_the_address_guard(self, weather, ana, settings):
        settings.COPILOT_ALLOWED_PRIVATE_HOSTS = []
        assert (outside_names(ana), weather.headers) == ([], [])


def test_an_old_answer_goes_with_the_permission_and_not_with_an_outage(register, api, ana):
    register(readOnlyTools=["forecast"])
    with scripted_model(call(FORECAST, **LISBON), "The sky is clear."):
        ask(ana, "Weather?", conversation="c")
    McpServer.objects.update(error="It is down.")
    assert outside_names(ana) == []
    assert "clear" in api(ana).get("/embed/v1/conversations/c").content.decode()
    ana.user_permissions.clear()
    assert "clear" not in api(ana).get("/embed/v1/conversations/c").content.decode()
