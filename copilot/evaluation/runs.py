"""Asking each question through the real loop, and keeping what came of it."""

import time
import uuid
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from copilot.blocks.run import read
from copilot.conversations.models import Conversation, Turn
from copilot.evaluation.cases import Case, InvalidCaseFile
from copilot.evaluation.scoring import Rows, Transcript, Verdict, failure_reason, verdict_of
from copilot.transports.terminal import frames_of
from copilot.turns.question import Question
from copilot.turns.turn import ask
from copilot.verified.wording import normalised
from mcp_tools import Caller
from mcp_tools.approvals.models import Proposal
from mcp_tools.bearer import localize
from mcp_tools.errors import Refusal
from mcp_tools.management.base import get_user
from mcp_tools.runtime import wait_for
from usage.models import ModelCall

RATE_LIMIT_PAUSE_S = 5
RATE_LIMIT_PAUSES = 14
QUOTA_ERRORS = ("quota_exceeded", "quota_unavailable", "price_unknown")


@dataclass(frozen=True)
class CaseResult:
    case: Case
    verdict: Verdict
    fault: str  # empty if the answer is right
    is_exact: bool  # right, and with no more columns than the reference
    outcome: str  # the same for two runs that gave the same answer
    text: str
    calls: list[dict[str, Any]]
    tokens: int
    cost: Decimal | None
    seconds: float


@dataclass(frozen=True)
class Evaluator:
    """Asks as `username`, unless a case names its own user."""

    username: str = ""
    tenant: str = ""
    time_zone: str | None = None
    language: str | None = None
    # The model is what is measured, so no question is answered from, or shown, its own spec.
    verified: Literal["others", "none"] = "others"

    def caller(self, case: Case) -> Caller:
        if not (case.user or self.username):
            raise InvalidCaseFile(
                f"Line {case.line} names no user. Add a column “user”, or pass --user."
            )
        return self.caller_named(case.user or self.username, case.language)

    def caller_named(self, username: str, language: str = "") -> Caller:
        user = get_user(username)
        caller = Caller(
            user, self.tenant, entrance="command", confirms_every_write=True, is_vouched_for=True
        )
        localize(caller, self.time_zone, language or self.language)
        caller.require_admitted()
        return caller

    def reference(self, case: Case) -> Rows:
        """The right rows, as the case's user sees them."""
        caller = self.caller(case)
        if case.reference is None:
            return []
        try:
            return wait_for(read(caller, case.reference)).data.rows
        except Refusal as refusal:
            what = f"Line {case.line}: its `sql`" if case.sql else f"The spec of “{case.question}”"
            raise InvalidCaseFile(f"{what} fails. {refusal.message}") from None

    def run(self, case: Case, reference: Rows) -> CaseResult:
        conversation = f"eval-{uuid.uuid4().hex}"
        try:
            if case.after:
                list(frames_of(self._start(case, case.after, conversation)))
            turn = self._start(case, case.question, conversation)
            started_at = time.monotonic()
            transcript = Transcript(list(frames_of(turn)))
            seconds = time.monotonic() - started_at
        finally:
            _forget(conversation)
        for error in transcript.data("error"):
            if error["code"] in QUOTA_ERRORS:  # scoring on would count it against the model
                raise Refusal(error["code"], error["message"])
        fault = failure_reason(case, transcript, reference)
        widths = {len(row) for rows in (reference, *transcript.tables) for row in rows}
        proposed = [(card["tool"], card["fields"]) for card in transcript.cards]
        return CaseResult(
            case,
            verdict_of(fault, transcript),
            fault,
            is_exact=not fault and len(widths) <= 1,
            outcome=repr((fault, transcript.tables, proposed)) if fault else "right",
            text=transcript.text,
            calls=[{k: step[k] for k in ("tool", "params", "ok")} for step in transcript.steps],
            tokens=sum(usage["total"] for usage in transcript.data("usage")),
            cost=_cost_of(turn),
            seconds=seconds,
        )

    def _start(self, case: Case, text: str, conversation: str) -> Turn:
        """Wait out the limit on turns a minute, which a fast model reaches."""
        question = Question(text, conversation, spending_context="evaluation")
        for _pause in range(RATE_LIMIT_PAUSES):
            try:
                return self._ask(case, question)
            except Refusal as refusal:
                if refusal.status != 429:
                    raise
                time.sleep(RATE_LIMIT_PAUSE_S)
        return self._ask(case, question)

    def _ask(self, case: Case, question: Question) -> Turn:
        caller, own = self.caller(case), normalised(question.text)
        caller.hides_example = lambda other: self.verified == "none" or normalised(other) == own
        return ask(caller, question)


def _forget(conversation: str) -> None:
    """The user finds neither these questions in their history nor a card to approve."""
    turns = Turn.objects.filter(conversation__key=conversation).values_list("id", flat=True)
    Proposal.objects.filter(origin__in=[f"turn:{turn_id}" for turn_id in turns]).delete()
    Conversation.objects.filter(key=conversation).delete()


def _cost_of(turn: Turn) -> Decimal | None:
    """Unknown if any of the turn's calls has no price."""
    costs = list(ModelCall.objects.filter(turn=str(turn.id)).values_list("cost", flat=True))
    return None if None in costs else sum(filter(None, costs), Decimal(0))
