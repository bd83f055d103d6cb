"""All that a turn needs from the database and from the host before it calls the model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from copilot import conf
from copilot.agent.loop import Limits
from copilot.agent.messages import Message, UserMessage
from copilot.agent.model import Model
from copilot.attachments.images import load_images
from copilot.blocks.binding import Binding
from copilot.blocks.spec import Source
from copilot.cards.outcomes import unreported_outcomes
from copilot.compact import profile
from copilot.conversations import lease
from copilot.learning.models import MEMORIES
from copilot.preferences.effective import PREFERENCES
from copilot.preferences.metering import PRICES, QUOTA_RULES, LedgerMeter
from copilot.preferences.routes import CHOSEN_PROVIDER
from copilot.providers.plan import ModelPlan
from copilot.toolbox import Toolbox
from copilot.turns import retrying
from copilot.turns.history import history_before
from copilot.turns.offer import offer_for
from copilot.turns.prompt import system_prompt
from copilot.turns.question import Question
from copilot.turns.running import RunningTurn
from copilot.verified.library import Entry
from copilot.verified.matching import Matches, by_spelling, find_matches
from copilot.verified.models import VERIFIED
from mcp_tools import Caller
from mcp_tools.auth.memberships import GROUP_PERMISSIONS, GROUPS, OWN_PERMISSIONS
from mcp_tools.metrics.library import METRICS
from mcp_tools.policy.field_rules import FIELD_RULES
from mcp_tools.policy.matrix import TOOL_RULES
from mcp_tools.versioned import VersionedRows, prefetch

# One query reads these. The host's own code is asked anew at every turn.
ROWS: tuple[VersionedRows[Any], ...] = (
    GROUPS,
    OWN_PERMISSIONS,
    GROUP_PERMISSIONS,
    PREFERENCES,
    CHOSEN_PROVIDER,
    TOOL_RULES,
    FIELD_RULES,
    METRICS,
    MEMORIES,
    VERIFIED,
    QUOTA_RULES,
    PRICES,
)


@dataclass(frozen=True)
class Snapshot:
    plan: ModelPlan
    meter: LedgerMeter
    limits: Limits
    system: str
    toolbox: Toolbox
    messages: list[Message]
    adapt: Callable[[Model], Model]  # for the plan's profile
    verified: Entry | None  # the verified question that answers it with no model
    has_written: bool  # an earlier attempt at the question changed data


@contextmanager
def prefetched(caller: Caller) -> Iterator[None]:
    """Afterwards the rows are dropped, so that what a tool of this turn changes is seen."""
    prefetch(caller, ROWS)
    try:
        yield
    finally:
        caller.prefetched.clear()


def load_snapshot(run: RunningTurn, question: Question, plan: ModelPlan) -> Snapshot:
    caller, turn_id = run.caller, str(run.turn.id)
    meter = run.meter = LedgerMeter(
        caller, question.spending_context, turn_id, lease=lease.DURATION
    )
    history, run.reads.inherited = history_before(caller, run.turn)
    if outcomes := unreported_outcomes(caller, history):
        run.messages.insert(0, UserMessage("", outcomes))
    if written := retrying.earlier_writes(caller, run.turn, question):
        # A model may ignore the reminder, or word the same write differently.
        caller.confirms_every_write = True
        run.messages.insert(-1, UserMessage("", retrying.reminder(written)))
    is_compact = plan.profile == "compact"
    with caller.activated():
        offer = offer_for(caller, has_map=not is_compact)
        system = system_prompt(caller, offer.text)
        verified = _verified_for(run, question, plan)
        messages = offer.site_map.beside([*history, *run.messages])
    own, specs = offer.chat_tools, offer.specs
    for tool in question.client_tools:
        if tool.name not in own and caller.access.named(tool.name) is None:
            own[tool.name] = tool
            specs.append(tool.spec())

    def bind(tool: str, args: dict[str, Any]) -> Any:
        return Binding(caller, Source(tool=tool, args=args)).args

    return Snapshot(
        plan,
        meter,
        Limits(
            steps=plan.max_steps,
            tokens=plan.max_tokens,
            calls_per_step=conf.MAX_CALLS_PER_STEP.get(),
            result_chars=conf.TOOL_RESULT_MAX_CHARS.get(),
            history_chars=conf.HISTORY_MAX_CHARS.get(),
        ),
        system,
        Toolbox(caller, turn_id, tuple(specs), own, history, bind),
        load_images(caller, messages, sees_images=plan.sees_images),
        profile.prepare(caller, plan.billing.provider, question.text, history, verified)
        if is_compact
        else lambda model: model,
        verified.same,
        bool(written),
    )


def _verified_for(run: RunningTurn, question: Question, plan: ModelPlan) -> Matches:
    may_answer = run.turn.first_seq == 1 and question.stands_alone
    is_compact = plan.profile == "compact"
    scores = partial(profile.example_scores, plan.billing.provider) if is_compact else by_spelling
    matches = find_matches(run.caller, question.text, may_answer=may_answer, scores_of=scores)
    # The model may quote an example, as it may its history.
    run.reads.inherited |= matches.reads
    asked = run.messages[-1]
    if not is_compact and matches.nearest and isinstance(asked, UserMessage):
        preambles = filter(None, [matches.for_the_prompt(run.caller), asked.preamble])
        run.messages[-1] = replace(asked, preamble="\n\n".join(preambles))
    return matches
