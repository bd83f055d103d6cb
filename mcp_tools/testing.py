"""Helpers for a host's tests. They run on the test's own thread, so `TestCase` is enough."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mcp_tools.approvals.outcomes import Decision
from mcp_tools.approvals.reading import find_proposal
from mcp_tools.caller import Caller
from mcp_tools.execution.decisions import decide_now
from mcp_tools.execution.run import Outcome, run_tool
from mcp_tools.registry import registry
from mcp_tools.tools.base import Call
from mcp_tools.writes.undo import UndoCard, caller_to_undo


def caller_for(user: Any, tenant: str = "", **options: Any) -> Caller:
    """A caller whose rights are loaded afresh, and who is let in as by an issued token."""
    fresh = type(user)._default_manager.get(pk=user.pk)
    return Caller(fresh, tenant, **{"entrance": "test", "is_vouched_for": True, **options})


def call_tool(user: Any, name: str, args: Any = None, *, tenant: str = "") -> Outcome:
    """Run a tool as a user or a `Caller`, through the same policy and audit as the chat."""
    caller = user if isinstance(user, Caller) else caller_for(user, tenant)
    return run_tool(Call(caller, name, {} if args is None else args))


def decide(
    user: Any,
    card: Any,
    approved: bool = True,
    values: Any = None,
    *,
    skip: Sequence[int] = (),
    tenant: str = "",
) -> Decision:
    """Approve or reject a card, given as `outcome.card` or by its id. `skip` unticks rows."""
    caller = user if isinstance(user, Caller) else caller_for(user, tenant)
    return decide_now(caller, card if isinstance(card, str) else card["id"], approved, values, skip)


def undo(user: Any, card: Any, *, tenant: str = "") -> Outcome:
    """Propose the opposite of an applied card. Decide on the outcome's `card` as on any other."""
    caller = user if isinstance(user, Caller) else caller_for(user, tenant)
    proposal = find_proposal(caller, card if isinstance(card, str) else card["id"])
    return call_tool(caller_to_undo(caller, proposal), UndoCard.name, {"id": proposal.id})


def tool_names(user: Any, *, tenant: str = "") -> list[str]:
    return [tool.name for tool in caller_for(user, tenant).access.tools]


@contextmanager
def temporary_registry(*, replacing: Any = ()) -> Iterator[None]:
    """Forget on exit what is registered inside, where `replacing` can be registered anew."""
    manifests, tools, sources = registry.manifests, registry.tools, registry.sources
    replaced = [manifests[model] for model in replacing if model in manifests]
    registry.manifests = {model: m for model, m in manifests.items() if m not in replaced}
    registry.tools = {
        name: tool
        for name, tool in tools.items()
        if getattr(tool, "manifest", None) not in replaced
    }
    registry.sources = list(sources)
    try:
        yield
    finally:
        registry.manifests, registry.tools, registry.sources = manifests, tools, sources
