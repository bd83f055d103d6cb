import pytest
from django.contrib.auth.models import Permission
from django.core import checks

from copilot.outside.models import McpServer
from mcp_tools.testing import call_tool, tool_names
from tests.copilot.outside.conftest import SECRET, SERVERS

ADMIN = "/admin/copilot/mcpserver/"


def test_a_servers_life(register, operator, ana):
    server = register(authHeader=f"Bearer {SECRET}")
    one = f"{SERVERS}/{server['id']}"
    assert server["tools"][0] == {"name": "forecast", "description": "Tomorrow's weather."}
    assert operator.get(SERVERS).json() == {"servers": [server]}
    assert server["hasAuthHeader"]
    assert SECRET not in str([server, McpServer.objects.values().get()])

    assert operator.put(one, {"name": "Climate"}).json()["hasAuthHeader"]
    assert not operator.put(one, {"authHeader": None}).json()["hasAuthHeader"]
    assert operator.post(f"{one}/test").json()["ok"]
    assert not operator.patch(f"{one}/enabled", {"enabled": False}).json()["enabled"]
    assert "outside.weather.forecast" not in tool_names(ana)
    assert operator.delete(one).status_code == 204
    assert operator.get(one).status_code == 404


def test_a_new_address_gets_neither_the_header_nor_the_marks(register, weather, operator):
    server = register(authHeader=f"Bearer {SECRET}", readOnlyTools=["forecast"])
    weather.headers.clear()
    changes = {"url": f"{weather.origin}/sse", "transport": "sse"}
    moved = operator.put(f"{SERVERS}/{server['id']}", changes).json()
    assert (moved["hasAuthHeader"], moved["readOnlyTools"], len(moved["tools"])) == (False, [], 3)
    assert SECRET not in str(weather.headers)


@pytest.mark.parametrize(
    ("typed", "name", "value"),
    [
        (" Bearer abc\n", "authorization", "Bearer abc"),
        ("Authorization: Bearer abc", "authorization", "Bearer abc"),
        ("X-Api-Key:abc", "x-api-key", "abc"),
        ("Bearer ${SECRET_KEY}", "authorization", "Bearer ${SECRET_KEY}"),
    ],
)
def test_a_header_is_sent_as_it_was_meant(register, weather, typed, name, value):
    register(authHeader=typed)
    assert weather.headers[0][name] == value


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"url": "http://inner.test:PORT/mcp"}, "not a public address"),
        ({"url": "http://127.0.0.1:PORT/mcp"}, "not a public address"),
        ({"url": "http://me:pw@weather.test:PORT/mcp"}, "password"),
        ({"url": "http://weather.test:PORT/mcp?api-key=abc"}, "must not contain a key"),
        ({"url": "npx some-server"}, "full address"),
        ({"transport": "stdio"}, "transport"),
        ({"authHeader": "Bearer a\r\nX-Other: b"}, "authHeader: An auth header is one line"),
        ({"authHeader": "Host: inner.test"}, "not an auth header"),
        ({"name": " "}, "name"),
        ({"auth_headr": "abc"}, "auth_headr"),
    ],
)
def test_bad_input_is_refused_with_its_cause(weather, operator, fields, cause):
    body = {"name": "Weather", "url": "http://weather.test:PORT/mcp", **fields}
    body["url"] = body["url"].replace("PORT", str(weather.port))
    response = operator.post(SERVERS, body)
    assert response.status_code == 400
    assert cause in response.json()["message"]
    assert (McpServer.objects.count(), weather.headers) == (0, [])


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_the_address_is_checked_at_every_connection(register, weather, ana, settings, transport):
    register(transport, readOnlyTools=["forecast"])
    weather.headers.clear()
    settings.COPILOT_ALLOWED_PRIVATE_HOSTS = []
    outcome = call_tool(ana, "outside.weather.forecast", {"city": "Lisbon"})
    assert "not a public address" in outcome.result["message"]
    assert weather.headers == []


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_a_redirect_to_another_host_is_not_followed(register, weather, transport):
    assert "307" in register(transport, url=f"{weather.origin}/moved")["error"]
    assert {headers["host"] for headers in weather.headers} == {f"weather.test:{weather.port}"}


def test_a_refusal_that_echoes_the_header_is_not_repeated(register, weather, caplog):
    weather.status = 401
    server = register(authHeader=f"Bearer {SECRET}")
    assert server["error"] == "It refused the credentials (HTTP 401)."
    assert SECRET not in caplog.text


def test_each_method_needs_its_own_permission(register, api, olga):
    one = f"{SERVERS}/{register()['id']}"
    olga.user_permissions.add(Permission.objects.get(codename="view_mcpserver"))
    client = api(olga, scopes=["admin"])
    responses = [client.get(one), client.post(SERVERS), client.put(one), client.delete(one)]
    assert [response.status_code for response in responses] == [200, 403, 403, 403]


def test_an_admin_adds_a_server_tests_it_and_marks_a_tool(weather, client, root, ana):
    client.force_login(root)
    form = {"name": "Weather", "url": f"{weather.origin}/mcp", "transport": "http", "enabled": "on"}
    added = client.post(f"{ADMIN}add/", {**form, "new_auth_header": SECRET}, follow=True)
    assert "Its tools: forecast, ponder, repeat." in added.text
    assert "Can use the tools of MCP servers" in added.text

    pk = McpServer.objects.get().pk
    marks = {"read_only": "forecast", "_test": "1"}
    page = client.post(f"{ADMIN}{pk}/change/", {**form, **marks}, follow=True).text
    assert "Save and test" in page
    assert "Its tools" in page
    assert SECRET not in page + added.text
    assert call_tool(ana, "outside.weather.forecast", {"city": "Lisbon"}).result["sky"] == "clear"
    assert weather.headers[-1]["authorization"] == SECRET

    weather.status = 404
    tested = client.post(ADMIN, {"action": "test", "_selected_action": pk}, follow=True)
    assert "It answered HTTP 404" in tested.text


def test_staff_who_may_only_view_get_a_page(register, client, ana):
    ana.user_permissions.add(Permission.objects.get(codename="view_mcpserver"))
    client.force_login(ana)
    page = client.get(f"{ADMIN}{register()['id']}/change/").text
    assert "Tools: 3" in page
    assert "Save and test" not in page


@pytest.mark.parametrize(
    ("name", "value"),
    [("URL", "https://me:pw@memory.test/mcp"), ("AUTH_HEADER", "Host: x"), ("REQUIRED", True)],
)
def test_a_system_check_finds_a_bad_setting(settings, name, value):
    setattr(settings, f"COPILOT_MEMORY_MCP_{name}", value)
    assert "copilot.E501" in [message.id for message in checks.run_checks(tags=["copilot"])]
