"""Each change to where a user's data goes is a row of the audit log."""

from typing import Any

from copilot.preferences.models import ProviderConfig
from mcp_tools import Caller
from mcp_tools.audit import log
from mcp_tools.audit.models import AuditEntry
from mcp_tools.errors import Refusal
from mcp_tools.tables.masks import MASK
from mcp_tools.tools.base import Call

ACTION = "provider_config"


def state_of(config: ProviderConfig) -> dict[str, Any]:
    return {
        "selected": config.is_selected,
        "model": config.model,
        "server": config.base_url,
        "key": config.sealed_key,
        "consent": config.has_consent_for(config.bound_url),
    }


def record_change(caller: Caller, before: dict[str, Any], after: ProviderConfig) -> None:
    changes = {
        name: {"old": before[name], "new": value}
        for name, value in state_of(after).items()
        if value != before[name]
    }
    if "key" in changes:
        changes["key"] = {side: key and MASK for side, key in changes["key"].items()}
    if changes:
        log.record(Call(caller, ACTION, {"provider": after.provider}), changes=changes)


def record_refusal(caller: Caller, config: ProviderConfig, refusal: Refusal) -> None:
    call = Call(caller, ACTION, {"provider": config.provider, "server": config.base_url})
    log.record(call, refusal, outcome=AuditEntry.Outcome.REFUSED)
