"""The one function that runs a tool, for every entrance."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from django.core.exceptions import ObjectDoesNotExist, PermissionDenied, ValidationError
from django.db import DatabaseError
from django.http import Http404
from django.utils import translation
from django.utils.translation import gettext as _
from pydantic import Field
from typing_extensions import TypedDict

from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.proposing import propose
from mcp_tools.approvals.reading import reads_of_proposal
from mcp_tools.audit import log
from mcp_tools.audit.models import AuditEntry
from mcp_tools.caller import Caller
from mcp_tools.encoding import dumps, to_json
from mcp_tools.errors import Refusal, ToolError
from mcp_tools.execution.applying import Approval, apply
from mcp_tools.execution.commit import Commit
from mcp_tools.policy.footprints import footprint, reads_of_result
from mcp_tools.policy.rights import Rights
from mcp_tools.runtime import in_database, in_lane, spawn
from mcp_tools.signals import tool_called
from mcp_tools.telemetry import ToolOperation
from mcp_tools.tools.base import Call, Tool, WriteRefused
from mcp_tools.tools.sizes import ResultSize
from mcp_tools.tools.steps import Step, Writes
from mcp_tools.tracing import Read, tracing

logger = logging.getLogger("mcp_tools")


class ToolOutcomeJson(TypedDict):
    ok: bool
    result: Annotated[Any, Field(description="The tool's; `{error, message}`; or `{confirm}`")]
    ms: int


@dataclass(frozen=True)
class Outcome:
    tool: str  # the canonical name
    ok: bool
    result: Any  # plain JSON; a failure's is `{error, message}`
    ms: int
    # Set for a gated write. Show only this as a card: any tool's result could imitate one.
    card: dict[str, Any] | None = None

    def as_json(self) -> ToolOutcomeJson:
        return {"ok": self.ok, "result": self.result, "ms": self.ms}


async def call_tool(caller: Caller, name: str, args: Any, **options: Any) -> Outcome:
    """Run a tool by its name. `Call` lists the options."""
    return await dispatch(Call(caller, name, args, **options))


async def dispatch(call: Call) -> Outcome:
    """Run a call on its lane's threads, and abandon it at its time limit."""
    with _observed(call) as operation:
        outcome = await _run_until_limit(call)
        operation.record_result(outcome.ok, outcome.result)
    return outcome


def run_tool(call: Call) -> Outcome:
    """Run a call on this thread, where it cannot be abandoned."""
    with _observed(call) as operation:
        outcome = _run_here(call)
        operation.record_result(outcome.ok, outcome.result)
    return outcome


@contextmanager
def _observed(call: Call) -> Iterator[ToolOperation]:
    with ToolOperation(call.call_id, call.args) as operation:
        try:
            yield operation
        finally:
            # Only now are the caller's tools sure to be loaded.
            access = call.caller.access
            if access.is_loaded and (tool := access.named(call.name)):
                operation.set_name(tool.name)


async def _run_until_limit(call: Call) -> Outcome:
    running = asyncio.ensure_future(_run_in_lane(call))
    try:
        # A card of many rows extends its limit once it knows how many there are.
        while not running.done() and (remaining := call.time_limit.remaining):
            await asyncio.wait([running], timeout=remaining)
    except asyncio.CancelledError:
        if call.time_limit.expire():
            running.cancel()
            spawn(in_database(_finish, call, ToolError("", "stopped")))
        raise
    if running.done() or not call.time_limit.expire():
        return await running
    running.cancel()
    with translation.override(call.caller.language):
        error = call.time_limit.error()
    return await in_database(_finish, call, error)


async def _run_in_lane(call: Call) -> Outcome:
    access = call.caller.access
    tool = (
        access.named(call.name) if access.is_loaded else await in_database(access.named, call.name)
    )
    return await in_lane(tool.lane if tool else Tool.lane, call.caller.user.pk, _run_here, call)


def _run_here(call: Call) -> Outcome:
    """Check permission, validate, gate, run under the time limit, and audit."""
    result, error, commit = None, None, Commit(call.time_limit)
    with translation.override(call.caller.language):
        try:
            with call.caller.activated(), call.time_limit.enforced():
                result = _run_traced(call, commit)
        except Exception as exception:
            if commit.is_done:
                logger.exception("%r made its change, and then something failed.", call.name)
            else:
                error = _explain(call, exception)
        if not call.time_limit.settle():
            # Whoever gave up on the call has reported it.
            return Outcome(call.name, False, call.time_limit.error().as_json(), call.elapsed_ms)
    if commit.is_done:
        return _announce(call, Outcome(call.name, True, commit.result, call.elapsed_ms))
    return _finish(call, error, result)


def _run_traced(call: Call, commit: Commit) -> Any:
    on_read = call.caller.on_read
    if on_read is None:
        return _run(call, commit)
    rights, shown = Rights(call.caller), list[Read]()
    with tracing() as trace:
        try:
            result = _run(call, commit)
        except Refusal:
            # Its message may quote a record.
            on_read(call.name, footprint(rights, trace, shown))
            raise
    if isinstance(result, Proposal):
        shown += reads_of_proposal(rights, result)
    elif tool := call.caller.access.named(call.name):
        shown += reads_of_result(rights, tool, commit.result if commit.is_done else result)
    on_read(call.name, footprint(rights, trace, shown))
    return result


def _run(call: Call, commit: Commit) -> Any:
    if isinstance(call, Approval):
        return apply(call, commit)
    if isinstance(call, Writes):
        return propose(call, [step.without_self_approval() for step in call.steps()])
    step = Step.permitted(call).without_self_approval()
    if step.tool.risk == "low" and not call.caller.confirms_every_write:
        try:
            return commit.write([step])
        except WriteRefused as refused:
            raise refused.refusal from None
    if step.tool.risk != "read":
        return propose(call, [step])
    result = to_json(step.run())
    ResultSize(call).add(len(dumps(result).encode()))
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
    """Audit a call that wrote nothing. A write is audited with its transaction."""
    if error:
        try:
            log.record(call, error, proposal=call.proposal.id if isinstance(call, Approval) else "")
        except DatabaseError:
            logger.exception("A failed call could not be audited.")
        return _announce(call, Outcome(call.name, False, error.as_json(), call.elapsed_ms))
    if isinstance(result, Proposal):
        log.record(call, outcome=AuditEntry.Outcome.PROPOSED, proposal=result.id)
        card = result.as_card()
        return _announce(call, Outcome(call.name, True, {"confirm": card}, call.elapsed_ms, card))
    log.record(call)
    return _announce(call, Outcome(call.name, True, result, call.elapsed_ms))


def _announce(call: Call, outcome: Outcome) -> Outcome:
    tool_called.send_robust(Call, caller=call.caller, origin=call.origin, outcome=outcome)
    return outcome
