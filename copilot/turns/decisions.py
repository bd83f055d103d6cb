"""A decision on a card is a turn of its conversation, in which no model is called."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import Field, StrictBool, StrictInt

from copilot.agent.events import Event, TextDelta, ToolFinished, ToolStarted
from copilot.agent.loop import Progress
from copilot.agent.messages import UserMessage
from copilot.cards.origins import proposing_turn
from copilot.cards.outcomes import outcome_note
from copilot.conversations import lease
from copilot.conversations.models import Turn
from copilot.conversations.reads import TurnReads, reads_of
from copilot.turns import admission
from copilot.turns.question import default_conversation
from copilot.turns.running import RunningTurn
from copilot.turns.turn import register, run_to_end
from mcp_tools import Caller
from mcp_tools.api import Body
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.outcomes import Decision
from mcp_tools.approvals.reading import find_proposal, reads_of_proposal
from mcp_tools.execution.decisions import (
    approval_of,
    decide,
    require_right_to_decide,
)
from mcp_tools.policy.rights import Rights
from mcp_tools.runtime import spawn
from mcp_tools.tools.base import WriteProgress

PROGRESS_SECONDS = 0.5


class Confirm(Body):
    id: str = Field(max_length=64)
    approved: StrictBool
    values: dict[str, Any] | None = None
    skip: list[StrictInt] = Field([], description="The numbers of the rows that are unticked")


@dataclass(frozen=True)
class CardProgress(Event):
    type = "confirm_progress"
    id: str
    done: int
    total: int


@dataclass(frozen=True)
class CardDecided(Event):
    type = "confirm_result"
    decision: Decision

    def data(self) -> dict[str, Any]:
        return self.decision.as_json()


@admission.admitted()
def start_decision(
    caller: Caller, confirm: Confirm, request_id: str = "", conversation: str = ""
) -> Turn:
    """It goes where the card was shown. `conversation` is for a card that no turn proposed."""
    caller.prefetched.clear()  # a write is judged by the rules of its own moment
    proposal = find_proposal(caller, confirm.id)
    require_right_to_decide(caller, proposal, confirm.approved)
    if origin := proposing_turn(proposal):
        conversation = origin.conversation.key
    # Its steps and its outcome quote the card.
    rights = Rights(caller)
    with caller.activated():
        reads = TurnReads(reads_of_proposal(rights, proposal))
    if origin:
        reads.own |= reads_of(rights, origin).behind_prose
    caller.on_read = reads.add
    # Stored before anything runs, so that even after a crash the model does not propose it anew.
    answer = "approved" if confirm.approved else "rejected"
    notice = (
        f"From the server, not typed by the user: they {answer} the card {proposal.id} "
        f"({proposal.tool}). If no outcome follows, it is unknown: look before proposing it again."
    )
    message = UserMessage("", notice)
    turn, is_new = lease.begin(
        caller,
        conversation or default_conversation(caller),
        messages=[message],
        reads=reads.dump(),
        request_id=request_id,
    )
    if is_new:
        run = register(RunningTurn(caller, turn, reads, [message]))
        spawn(run_to_end(run, _carry_out(run, proposal, confirm)))
    return turn


async def _carry_out(
    run: RunningTurn, proposal: Proposal, confirm: Confirm
) -> AsyncGenerator[Progress, None]:
    step = f"decision-{run.turn.id}"
    will_run = confirm.approved and proposal.current_status == Proposal.Status.PENDING
    if will_run:
        params = approval_of(run.caller, proposal).args
        yield ToolStarted(step, proposal.tool, proposal.as_card()["title"], params)
    progress, told = WriteProgress(), 0
    deciding = asyncio.ensure_future(
        decide(run.caller, proposal.id, confirm.approved, confirm.values, confirm.skip, progress)
    )
    # A write cannot be stopped half way, and its outcome must be told. Its time limit bounds this.
    while not deciding.done():
        with suppress(asyncio.CancelledError):
            await asyncio.wait([deciding], timeout=PROGRESS_SECONDS)
        if not deciding.done() and progress.total > 1 and progress.done > told:
            told = progress.done
            yield CardProgress(proposal.id, told, progress.total)
    decision = deciding.result()
    if will_run:
        yield ToolFinished(
            step, decision.tool, decision.args, decision.ms, decision.result, decision.ok
        )
    yield CardDecided(decision)
    yield TextDelta(_as_markdown(decision.message))
    # Not in the assistant's voice, since it quotes records, whose text anyone may have written.
    yield UserMessage(
        "", outcome_note(decision.id, decision.status, decision.result, decision.edits)
    )


def _as_markdown(text: str) -> str:
    """It quotes a record's name, which must not become a link or an image."""
    return re.sub(r"[\\`*_\[\]<>~&@]|:(?=//)|(?<=www)\.", r"\\\g<0>", text, flags=re.IGNORECASE)
