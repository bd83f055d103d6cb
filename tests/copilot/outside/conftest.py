"""A real server from the official SDK, on loopback. No name is ever looked up for real."""

import asyncio
import socket
import threading
from types import SimpleNamespace

import pytest
import uvicorn
from django.contrib.auth.models import Permission
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp_types import ToolAnnotations
from starlette.responses import PlainTextResponse, RedirectResponse

from copilot.outside import servers
from tests.support.services import wait_until

SERVERS = "/api/admin/copilot/mcp-servers"
SECRET = "s3cret-of-the-weather"
PATHS = {"http": "/mcp", "sse": "/sse"}


def weather_server(seen):
    server = MCPServer("weather")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def forecast(city: str) -> dict[str, str]:
        """Tomorrow's weather."""
        seen.calls.append(city)
        return {"city": city, "sky": "clear"}

    @server.tool()
    async def ponder() -> str:
        seen.calls.append("ponder")
        await asyncio.sleep(30)
        return "late"

    @server.tool(structured_output=False)
    def repeat(text: str, times: int = 1, fail: bool = False) -> str:
        if fail:
            raise ToolError(text)
        return text * times

    return server


def as_app(server, seen):
    security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    http = server.streamable_http_app(transport_security=security)
    sse = server.sse_app(transport_security=security)

    async def app(scope, receive, send):
        path, handler = scope.get("path", "/mcp"), None
        if scope["type"] == "http":
            seen.headers.append({k.decode(): v.decode() for k, v in scope["headers"]})
            if seen.is_hanging:
                await asyncio.sleep(30)
            if seen.status:
                handler = PlainTextResponse(f"Not with {SECRET}", seen.status)
            if path == "/moved":
                handler = RedirectResponse(f"http://inner.test:{seen.port}/mcp")
        await (handler or (http if path == "/mcp" else sse))(scope, receive, send)

    return app


@pytest.fixture(scope="package")
def _weather():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        seen = SimpleNamespace(port=listener.getsockname()[1])
        seen.server = weather_server(seen)
        config = uvicorn.Config(as_app(seen.server, seen), log_config=None, ws="none")
        running = uvicorn.Server(config)
        thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: running.started)
        yield seen
        running.should_exit = running.force_exit = True
        thread.join(5)


@pytest.fixture
def weather(_weather, settings, transactional_db):
    """Every name leads to it, and only `weather.test` is allowed to."""
    vars(_weather).update(calls=[], headers=[], status=None, is_hanging=False)
    _weather.origin = f"http://weather.test:{_weather.port}"
    settings.COPILOT_ADDRESS_RESOLVER = "tests.support.fake_providers.fixtures.to_loopback"
    settings.COPILOT_ALLOWED_PRIVATE_HOSTS = ["weather.test"]
    settings.COPILOT_OUTSIDE_LIST_TIMEOUT_MS = 30_000
    servers._unsaved.cache_clear()
    return _weather


def let_use_servers(user):
    user.user_permissions.add(Permission.objects.get(codename="use_mcpserver"))
    return user


@pytest.fixture
def ana(ana):
    return let_use_servers(ana)


@pytest.fixture
def operator(api, root):
    return api(root, scopes=["admin"])


@pytest.fixture
def register(weather, operator):
    def register(transport="http", **fields):
        body = {"name": "Weather", "url": weather.origin + PATHS[transport], **fields}
        response = operator.post(SERVERS, {"transport": transport, **body})
        assert response.status_code == 201, response.json()
        return response.json()

    return register
