"""The operator's routes for outside MCP servers: their tenant's, or else the site's."""

from datetime import datetime
from typing import Annotated, Literal

from django.db import IntegrityError
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_variables
from pydantic import ConfigDict, Field
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot.console.api import OperatorView
from copilot.outside import listing
from copilot.outside.forms import McpServerForm
from copilot.outside.models import McpServer
from copilot.outside.servers import is_hidden
from mcp_tools.api import Body, JsonAnswer, described_as, json_response, operation
from mcp_tools.errors import Refusal

ToolName = Annotated[str, Field(min_length=1, max_length=128)]

_API_NAMES = {"new_auth_header": "authHeader", "read_only": "readOnlyTools"}


class McpServerChanges(Body):
    """What is left out stays as it is. An `authHeader` that is null or empty removes it."""

    model_config = ConfigDict(extra="forbid")  # a misspelt name must not pass for a change

    name: str = ""
    url: str = ""
    transport: Literal["http", "sse"] = "http"
    enabled: bool = True
    auth_header: str | None = Field(None, repr=False)
    read_only_tools: list[ToolName] = Field([], max_length=1000)


class NewMcpServer(McpServerChanges):
    """A server to register."""

    name: str
    url: str


class Enabled(Body):
    enabled: bool


class OutsideToolJson(TypedDict):
    name: str
    description: str


class McpServerJson(TypedDict):
    id: int
    name: str
    namespace: str
    url: str
    transport: Annotated[str, described_as(Literal["http", "sse"])]
    enabled: bool
    hasAuthHeader: bool
    isHidden: Annotated[bool, Field(description="The server from the settings has the same URL")]
    readOnlyTools: list[str]
    tools: list[OutsideToolJson]
    error: Annotated[str | None, Field(description="Why it did not list its tools")]
    listedAt: datetime | None


class TestedMcpServerJson(McpServerJson):
    ok: bool


class McpServersJson(TypedDict):
    servers: list[McpServerJson]


class RegistryView(OperatorView):
    actions = {"GET": "view", "HEAD": "view", "DELETE": "delete"}

    def check_permissions(self, request: Request) -> None:
        action = self.actions.get(request.method or "", "change")
        self.required_permission = f"copilot.{action}_mcpserver"
        super().check_permissions(request)

    @property
    def servers(self) -> QuerySet[McpServer]:
        return McpServer.objects.filter(tenant=self.caller.tenant)

    @sensitive_variables()
    def save(self, server: McpServer, changes: McpServerChanges) -> McpServerJson:
        given = changes.model_dump(exclude_unset=True)
        data = {name: getattr(server, name) for name in McpServerForm.Meta.fields} | given
        data["new_auth_header"] = changes.auth_header
        data["remove_auth_header"] = "auth_header" in given
        data["read_only"] = given.get("read_only_tools", server.read_only_tools)
        form = McpServerForm(data, instance=server)
        if not form.is_valid():
            problems = (f"{_API_NAMES.get(k, k)}: {v[0]}" for k, v in form.errors.items())
            raise Refusal("bad_request", " ".join(problems))
        try:
            form.save()
        except IntegrityError:
            raise Refusal("bad_request", _("Another server has this name.")) from None
        if server.enabled:
            listing.ask_now(server)
        return as_json(server)


class McpServersView(RegistryView):
    actions = {**RegistryView.actions, "POST": "add"}

    @operation("listMcpServers")
    def get(self, request: Request) -> JsonAnswer[McpServersJson]:
        """List the registered MCP servers."""
        return json_response({"servers": [as_json(server) for server in self.servers]})

    @operation(
        "addMcpServer",
        body=NewMcpServer,
        example={"name": "Weather", "url": "https://weather.example/mcp"},
        status=201,
    )
    def post(self, request: Request) -> JsonAnswer[McpServerJson]:
        """Register an MCP server, and ask it for its tools."""
        server = McpServer(tenant=self.caller.tenant)
        return json_response(self.save(server, self.parse(NewMcpServer)), 201)


class McpServerView(RegistryView):
    @operation("getMcpServer")
    def get(self, request: Request, id: int) -> JsonAnswer[McpServerJson]:
        """Read one MCP server."""
        return json_response(as_json(get_object_or_404(self.servers, pk=id)))

    @operation("updateMcpServer", body=McpServerChanges)
    def put(self, request: Request, id: int) -> JsonAnswer[McpServerJson]:
        """Change an MCP server."""
        server = get_object_or_404(self.servers, pk=id)
        return json_response(self.save(server, self.parse(McpServerChanges)))

    @operation("deleteMcpServer", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        """Remove an MCP server."""
        get_object_or_404(self.servers, pk=id).delete()
        return HttpResponse(status=204)


class McpServerEnabledView(RegistryView):
    @operation("enableMcpServer", body=Enabled)
    def patch(self, request: Request, id: int) -> JsonAnswer[McpServerJson]:
        """Switch an MCP server on or off."""
        server = get_object_or_404(self.servers, pk=id)
        changes = McpServerChanges(enabled=self.parse(Enabled).enabled)
        return json_response(self.save(server, changes))


class McpServerTestView(RegistryView):
    @operation("testMcpServer")
    def post(self, request: Request, id: int) -> JsonAnswer[TestedMcpServerJson]:
        """Ask an MCP server for its tools. `error` says why it did not answer."""
        server = get_object_or_404(self.servers, pk=id)
        listing.ask_now(server)
        return json_response({"ok": not server.error, **as_json(server)})


def as_json(server: McpServer) -> McpServerJson:
    return {
        "id": server.pk,
        "name": server.name,
        "namespace": server.namespace,
        "url": server.url,
        "transport": server.transport,
        "enabled": server.enabled,
        "hasAuthHeader": bool(server.sealed_auth_header),
        "isHidden": is_hidden(server),
        "readOnlyTools": server.read_only_tools,
        "tools": [
            {"name": tool.name, "description": tool.description}
            for tool in ([] if server.error else listing.tools_of(server))
        ],
        "error": server.error or None,
        "listedAt": server.listed_at,
    }
