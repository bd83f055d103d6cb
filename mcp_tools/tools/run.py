"""The one function that runs a tool, for every entrance."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ObjectDoesNotExist, PermissionDenied, ValidationError
from django.db import transaction
from django.http import Http404
from django.utils import translation
from django.utils.translation import gettext as _

from mcp_tools.audit import log
from mcp_tools.caller import Caller
from mcp_tools.encoding import dumps, is_storable, to_json
from mcp_tools.errors import Refusal, ToolError
from mcp_tools.runtime import in_database, in_lane, spawn
from mcp_tools.signals import tool_called
from mcp_tools.tools.base import Call, Tool
from mcp_tools.tools.sizes import ResultSize

logger = logging.getLogger("mcp_tools")


@dataclass(frozen=True)
class Outcome:
    tool: str  # the canonical name
    ok: bool
    result: Any  # plain JSON; a failure's is `{error, message}`
    ms: int

    def as_json(self) -> dict[str, Any]:
        return {"ok": self.ok, "result": self.result, "ms": self.ms}


async def call_tool(caller: Caller, name: str, args: Any, **options: Any) -> Outcome:
    """Run a tool on its lane's threads, and abandon it at its time limit. Options: see `Call`."""
    call = Call(caller, name, args, **options)
    running = asyncio.ensure_future(_run_in_lane(call))
    try:
        await asyncio.wait([running], timeout=call.time_limit.remaining)
    except asyncio.CancelledError:
        if call.time_limit.expire():
            running.cancel()
            spawn(in_database(_finish, call, ToolError("", "stopped")))
        raise
    if running.done() or not call.time_limit.expire():
        return await running
    running.cancel()
    with translation.override(caller.language):
        error = call.time_limit.error()
    return await in_database(_finish, call, error)


async def _run_in_lane(call: Call) -> Outcome:
    access = call.caller.access
    tool = (
        access.named(call.name) if access.is_loaded else await in_database(access.named, call.name)
    )
    return await in_lane(tool.lane if tool else Tool.lane, call.caller.user.pk, run_tool, call)


def run_tool(call: Call) -> Outcome:
    """Check permission, validate, gate, run under the time limit, and audit. On this thread."""
    result, error = None, None
    with translation.override(call.caller.language):
        try:
            with call.caller.activated(), call.time_limit.enforced():
                result = _run(call)
        except Exception as exception:
            error = _explain(call, exception)
        if not call.time_limit.settle():
            # Whoever gave up on the call has reported it.
            return Outcome(call.name, False, call.time_limit.error().as_json(), call.elapsed_ms)
    return _finish(call, error, result)


def _run(call: Call) -> Any:
    access = call.caller.access
    asked = call.name
    if known := access.named(asked):
        call.name = known.name  # so that the audit log has one spelling
    tool = access.find(asked)
    if not isinstance(call.args, dict):
        raise ToolError(_("The arguments must be a JSON object."), "invalid_arguments")
    if not is_storable(call.args):
        raise ToolError(_("The arguments hold a NUL or a broken character."), "invalid_arguments")
    arguments = tool.validate(call)
    if tool.risk == "confirm":
        raise ToolError(_("This change needs approval."), "not_permitted")
    if tool.risk == "read":
        result = to_json(tool.run(call, arguments))
        ResultSize(call).add(len(dumps(result).encode()))
        return result
    with transaction.atomic():
        result = to_json(tool.run(call, arguments))
        call.time_limit.before_commit()
    return result


def _explain(call: Call, exception: Exception) -> Refusal:
    """Only an error that was written for the user reaches them."""
    if call.time_limit.is_over:
        return call.time_limit.error()
    match exception:
        case Refusal():
            return exception
        case PermissionDenied():
            return ToolError(_("You do not have permission to do this."), "not_permitted")
        case ObjectDoesNotExist() | Http404():
            return ToolError(_("There is no such record."), "not_found")
        case ValidationError():
            return ToolError(" ".join(exception.messages), "invalid_arguments")
    logger.error("The tool %r failed.", call.name[:100], exc_info=exception)
    return ToolError(_("The tool failed. The cause is in the server's log."), "tool_failed")


def _finish(call: Call, error: Refusal | None, result: Any = None) -> Outcome:
    outcome = Outcome(call.name, not error, error.as_json() if error else result, call.elapsed_ms)
    log.record(call, error)
    tool_called.send_robust(Call, caller=call.caller, origin=call.origin, outcome=outcome)
    return outcome
