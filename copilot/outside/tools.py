"""An outside server's tool, run like any other: matrix, card, time limit, result cap and audit."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.forms.utils import pretty_name
from django.utils import translation
from django.utils.translation import gettext as _

from copilot import conf
from copilot.outside import listing
from copilot.outside.models import USE_PERMISSION, McpServer
from copilot.outside.servers import servers_for
from mcp_tools import Caller
from mcp_tools.encoding import dumps, is_storable
from mcp_tools.errors import ToolError
from mcp_tools.runtime import release_connections
from mcp_tools.runtime.loop import submit
from mcp_tools.tools.base import Call, Tool
from mcp_tools.tools.preview import Preview, fingerprint_of

MAX_ERROR_CHARS = 2000


class OutsideTool(Tool):
    def __init__(self, server: McpServer, listed: listing.ListedTool) -> None:
        self.server, self.listed = server, listed
        self.name = f"{server.namespace}.{listed.name}"
        self.description = listed.description
        self.label = f"{server.name}: {pretty_name(listed.name)}"
        # The server's own `readOnlyHint` counts for nothing.
        self.risk = "read" if listed.name in server.read_only_tools else "confirm"
        self.lane = server.namespace  # so that a slow server holds up nobody else's tools

    @property
    def namespace(self) -> str:
        return self.server.namespace

    def denial_reason(self, caller: Caller) -> str | None:
        if not self.is_entitled(caller):
            return f"needs the permission {USE_PERMISSION}"
        return "its server did not answer" if self.server.error else None

    def is_entitled(self, caller: Caller) -> bool:
        return caller.has_perm(USE_PERMISSION)

    def input_schema(self, caller: Caller) -> dict[str, Any]:
        return self.listed.schema

    def validate(self, call: Call) -> Any:
        """The rest is left to the server, since a stranger's patterns could take for ever."""
        if missing := [n for n in self.listed.schema.get("required", ()) if n not in call.args]:
            message = _("These arguments are required: %(names)s.") % {"names": ", ".join(missing)}
            raise ToolError(message, "invalid_arguments")
        return call.args

    def preview(self, call: Call, arguments: Any) -> Preview:
        effect = _("This is sent to “%(name)s”, a service outside this site.")
        return replace(
            super().preview(call, arguments),
            effects=[effect % {"name": self.server.name}],
            fingerprint=fingerprint_of(self.server.url),
        )

    def run(self, call: Call, arguments: Any) -> Any:
        answer = self._ask(call, arguments)
        text = "\n".join(map(_text_of, answer.content))
        if answer.is_error:
            said = self.server.redact(text)[:MAX_ERROR_CHARS]
            raise ToolError(said if said and is_storable(said) else _("The tool failed."))
        structured = answer.structured_content
        result = self.server.redact(_parsed(text) if structured is None else structured)
        # A write that was made must be reported as made, however much it has to say.
        if self.risk != "read" and len(dumps(result).encode()) > call.max_bytes:
            return {"_truncated": True}
        return result

    def _ask(self, call: Call, arguments: Any) -> Any:
        from copilot.outside import client

        async def ask() -> Any:
            with translation.override(call.caller.language):
                seconds = call.time_limit.remaining
                return await client.call_tool(self.server, self.listed.name, arguments, seconds)

        release_connections()
        if call.time_limit.is_over:
            raise call.time_limit.error()
        asking = submit(ask())
        try:
            with call.time_limit.interruptible(asking.cancel):
                return asking.result()
        except client.ServerFailed as failure:
            message = _("The call to “%(name)s” failed. %(cause)s")
            is_unknown = failure.may_have_run and self.risk != "read"
            raise ToolError(
                message % {"name": self.server.name, "cause": failure},
                "outcome_unknown" if is_unknown else "server_failed",
            ) from None


def outside_tools(caller: Caller) -> list[Tool]:
    if not (conf.ENABLED.get() and caller.has_perm(USE_PERMISSION)):
        return []  # at no cost: not a query, nor a wait for a server
    servers = servers_for(caller.tenant)
    listing.renew(servers)
    return [
        OutsideTool(server, listed) for server in servers for listed in listing.tools_of(server)
    ]


def _text_of(part: Any) -> str:
    """The text of one part of a result. An image or a file gives only its type."""
    holder = getattr(part, "resource", part)
    return str(getattr(holder, "text", f"[{part.type}]"))


def _parsed(text: str) -> Any:
    """An object, where the text is one, so that a long result is cut between its records."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    return {"text": text}
