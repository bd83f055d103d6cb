"""What tools a server has. A turn uses the last answer, which is renewed in the background."""

import asyncio
import json
import logging
import re
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from django.utils import timezone, translation

from copilot import conf
from copilot.outside.models import McpServer
from mcp_tools.encoding import is_storable
from mcp_tools.runtime import in_database, release_connections, spawn

logger = logging.getLogger(__name__)

FRESH_FOR = timedelta(minutes=5)
RETRY_AFTER = timedelta(seconds=30)
FIRST_WAIT_S = 2
MAX_DESCRIPTION_CHARS = 2000
MAX_SCHEMA_CHARS = 32_000
MAX_LIST_CHARS = 400_000  # every turn reads the list from the database

_TOOL_NAME = re.compile(r"[A-Za-z0-9_./-]{1,128}")


class ListedTool(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class _Answer:
    """Named as the server's fields are."""

    tools_json: str
    error: str
    listed_at: datetime


class _Attempt(NamedTuple):
    answer: Future[_Answer]
    started_at: float


_lock = threading.Lock()
_attempts: dict[tuple[Any, ...], _Attempt] = {}  # those under way, one at most for a server


def tools_of(server: McpServer) -> list[ListedTool]:
    return _parse(server.tools_json)


def renew(servers: list[McpServer]) -> None:
    """Ask again where an answer is old. Only a server's very first is waited for, and briefly."""
    attempts = [(server, _start(server, stores=True)) for server in servers if _is_due(server)]
    for server, attempt in attempts:
        if server.listed_at is None:
            release_connections()
            left = attempt.started_at + FIRST_WAIT_S - time.monotonic()
            if wait([attempt.answer], max(left, 0)).done:
                _adopt(server, attempt.answer.result())


def ask_now(server: McpServer) -> None:
    """Wait for a new answer, which the server's fields then hold."""
    attempt = _start(server, stores=False)
    release_connections()
    answer = attempt.answer.result()
    _adopt(server, answer)
    _store(server, answer)


def _is_due(server: McpServer) -> bool:
    keeps_for = RETRY_AFTER if server.error else FRESH_FOR
    return server.listed_at is None or timezone.now() - server.listed_at > keeps_for


def _start(server: McpServer, *, stores: bool) -> _Attempt:
    # The SDK takes a second to import, which neither start-up nor the event loop should pay.
    import_module("copilot.outside.client")
    key = (server.pk, server.url, server.transport, server.sealed_auth_header)
    with _lock:
        if (attempt := _attempts.get(key)) is None or attempt.answer.done():
            answer = spawn(_ask(server, translation.get_language(), stores))
            attempt = _attempts[key] = _Attempt(answer, time.monotonic())
            answer.add_done_callback(lambda done: _attempts.pop(key, None))
        return attempt


async def _ask(server: McpServer, language: str | None, stores: bool) -> _Answer:
    from copilot.outside import client

    seconds, limit = conf.OUTSIDE_LIST_TIMEOUT_MS.get() / 1000, conf.OUTSIDE_MAX_TOOLS.get()
    try:
        with translation.override(language):
            listed = await client.list_tools(server, seconds, limit)
    except client.ServerFailed as failure:
        logger.warning("The MCP server “%s” did not list its tools. %s", server.name, failure)
        answer = _Answer(server.tools_json, str(failure), timezone.now())
    else:
        tools = await asyncio.to_thread(_usable, server, listed[:limit])
        if left_out := len(listed) - len(tools):
            logger.warning("Of the MCP server “%s”, %d tools are left out.", server.name, left_out)
        answer = _Answer(json.dumps(tools), "", timezone.now())
    if server.pk is None:
        _adopt(server, answer)  # the server from the settings is kept in this process alone
    elif stores:
        spawn(in_database(_store, server, answer))
    return answer


def _usable(server: McpServer, listed: list[Any]) -> list[ListedTool]:
    tools, room = {}, MAX_LIST_CHARS
    for each in listed:
        parts = [each.name, each.description or "", each.input_schema]
        name, description, schema = server.redact(parts)
        tool = ListedTool(name, description[:MAX_DESCRIPTION_CHARS], schema)
        if (size := len(json.dumps(tool))) <= room and _is_sound(tool):
            tools[name] = tool
            room -= size
    return list(tools.values())


def _is_sound(tool: ListedTool) -> bool:
    """A provider refuses a whole request for one bad tool."""
    from jsonschema import Draft202012Validator as Validator

    try:
        return bool(
            _TOOL_NAME.fullmatch(tool.name)
            and is_storable(list(tool))
            and len(json.dumps(tool.schema, allow_nan=False)) <= MAX_SCHEMA_CHARS
            and tool.schema.get("type") == "object"
            and Validator(Validator.META_SCHEMA).is_valid(tool.schema)
        )
    except (ValueError, RecursionError):  # a number that JSON lacks; endless nesting
        return False


def _adopt(server: McpServer, answer: _Answer) -> None:
    vars(server).update(asdict(answer))


def _store(server: McpServer, answer: _Answer) -> None:
    if server.pk is not None:
        # Not if the row has been pointed elsewhere meanwhile, or holds a later answer.
        same = McpServer.objects.filter(pk=server.pk, url=server.url, transport=server.transport)
        same.exclude(listed_at__gte=answer.listed_at).update(**asdict(answer))


@lru_cache(maxsize=64)
def _parse(tools_json: str) -> list[ListedTool]:
    return [ListedTool(*tool) for tool in json.loads(tools_json)]
