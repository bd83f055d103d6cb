"""One exchange with a server, on the official client. Each has a connection of its own."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any, TypeVar

import httpx2
import mcp_types as types
from django.utils.translation import gettext as _
from mcp import Client, MCPError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from copilot.outside.models import McpServer
from copilot.secrets import UnreadableSecret
from mcp_tools.addresses import AddressRefused, public_client
from mcp_tools.conf import MAX_RESULT_BYTES

T = TypeVar("T")

MAX_LIST_BYTES = 2_000_000

# With these a server says that it did not start on the request.
_REFUSALS = {types.INVALID_PARAMS, types.METHOD_NOT_FOUND}


class ServerFailed(Exception):
    """Its text is fit to show. `may_have_run` if the request was sent and no answer came."""

    def __init__(self, message: str, *, may_have_run: bool = False) -> None:
        super().__init__(message)
        self.may_have_run = may_have_run


async def list_tools(server: McpServer, seconds: float, limit: int) -> list[types.Tool]:
    exchange = _Exchange(server, MAX_LIST_BYTES)

    async def every_page(client: Client) -> list[types.Tool]:
        page = await client.list_tools()
        tools, size = list(page.tools), len(page.model_dump_json())
        while page.next_cursor and len(tools) <= limit and size <= MAX_LIST_BYTES:
            page = await client.list_tools(cursor=page.next_cursor)
            tools += page.tools
            size += len(page.model_dump_json())
        return tools

    return await exchange.run(every_page, seconds)


async def call_tool(
    server: McpServer, name: str, args: dict[str, Any], seconds: float
) -> types.CallToolResult:
    # A result may come twice: structured, and as text.
    exchange = _Exchange(server, 3 * MAX_RESULT_BYTES.get())
    return await exchange.run(lambda client: client.call_tool(name, args), seconds)


class _Exchange:
    def __init__(self, server: McpServer, max_response_bytes: int) -> None:
        self._server = server
        self._max_response_bytes = max_response_bytes
        self._status = 200  # of the latest POST or stream, which the SDK's errors leave out
        self._is_connected = False

    async def run(self, ask: Callable[[Client], Awaitable[T]], seconds: float) -> T:
        answers: list[T] = []
        try:
            async with asyncio.timeout(seconds), AsyncExitStack() as stack:
                client = await self._connect(stack)
                self._is_connected = True
                answers.append(await ask(client))
        except Exception as error:
            if not answers:  # a failure to say goodbye must not undo an answer
                raise self._explain(error) from None
        return answers[0]

    async def _connect(self, stack: AsyncExitStack) -> Client:
        url = self._server.url
        name, _colon, value = self._server.auth_header.partition(": ")
        # Loading the trusted certificates is too slow for the event loop.
        http = await asyncio.to_thread(
            public_client,
            max_response_bytes=self._max_response_bytes,
            headers={name: value} if value else {},
            timeout=None,
            event_hooks={"response": [self._note_status]},
        )
        options: dict[str, Any] = {"validate_tool_results": False, "cache": None}
        if self._server.transport == McpServer.Transport.SSE:
            options["mode"] = "legacy"
            transport = sse_client(
                url, httpx_client_factory=lambda *args, **kwargs: http, max_sse_event_size=None
            )
        else:
            await stack.enter_async_context(http)
            transport = streamable_http_client(url, http_client=http, max_sse_event_size=None)
        return await stack.enter_async_context(Client(transport, **options))

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST" or self._server.transport == McpServer.Transport.SSE:
            self._status = response.status_code

    def _explain(self, error: BaseException) -> ServerFailed:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        may_have_run = self._is_connected and not 300 <= self._status < 500
        match error:
            case UnreadableSecret():
                message = _("Its auth header can no longer be decrypted. Enter it again.")
            case AddressRefused():
                message = str(error)
            case TimeoutError():
                message = _("It did not answer in time.")
            case MCPError() if self._is_connected and error.code in _REFUSALS:
                message, may_have_run = self._server.redact(error.message)[:1000], False
            case _ if self._status in (401, 403):
                message = _("It refused the credentials (HTTP %d).") % self._status
            case _ if self._status >= 300:
                message = _("It answered HTTP %d. Check its URL and transport.") % self._status
            case httpx2.ConnectError():
                message = _("It could not be reached.")
            case _:
                message = _("Its answer was cut off, too large or not MCP.")
        return ServerFailed(message, may_have_run=may_have_run)
