from typing import Any

from mcp_tools.audit.models import AuditEntry
from mcp_tools.audit.redaction import redacted_arguments
from mcp_tools.encoding import dumps
from mcp_tools.errors import Refusal
from mcp_tools.internals.statements import insert
from mcp_tools.policy.access import ToolUnavailable
from mcp_tools.tools.base import Call

MAX_ARGUMENT_CHARS = 32_000


def record(call: Call, error: Refusal | None = None, **fields: Any) -> None:
    if error is not None:
        is_refusal = error.code == "not_permitted"
        outcome = AuditEntry.Outcome.REFUSED if is_refusal else AuditEntry.Outcome.FAILED
        # An error's message may quote data, so only its code is kept.
        fields = {"outcome": outcome, **fields, "error": error.code[:64]}
        if isinstance(error, ToolUnavailable):
            fields["detail"] = error.reason
    insert(AuditEntry(**entry_for(call, **fields)))


def entry_for(call: Call, **fields: Any) -> dict[str, Any]:
    """The values of an `AuditEntry`."""
    caller = call.caller
    return {
        "user_id": caller.user.pk,
        "tenant": caller.tenant,
        "token": caller.token_id,
        "entrance": caller.entrance,
        "origin": call.origin,
        # As JSON text, since a name that a model made up may hold any character.
        "tool": dumps(call.name)[1:-1][:255],
        "arguments": dumps(redacted_arguments(call))[:MAX_ARGUMENT_CHARS],
        "ms": call.elapsed_ms,
        "outcome": AuditEntry.Outcome.OK,
        **fields,
    }
