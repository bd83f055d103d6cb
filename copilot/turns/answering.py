"""The work of a question's turn: brief the model, run the loop, and check what it said."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from copilot import conf
from copilot.agent.events import BlockShown, Notice, TextDelta, ToolFinished
from copilot.agent.loop import Agent, Limits, Progress
from copilot.agent.messages import Message, UserMessage
from copilot.agent.model import Model
from copilot.attachments.images import load_images
from copilot.blocks.binding import Binding
from copilot.blocks.spec import Source
from copilot.cards.outcomes import untold_outcomes
from copilot.compact import profile
from copilot.preferences.metering import LedgerMeter
from copilot.providers.plan import ModelPlan
from copilot.toolbox import Toolbox
from copilot.turns.batching import TextBatcher
from copilot.turns.figures import figure_warning
from copilot.turns.history import history_before
from copilot.turns.offer import offer_for
from copilot.turns.prompt import introduction, system_prompt
from copilot.turns.task import TurnTask
from mcp_tools.runtime import in_database

if TYPE_CHECKING:
    from copilot.turns.questions import Question


@dataclass
class _Briefing:
    meter: LedgerMeter
    system: str
    toolbox: Toolbox
    messages: list[Message]
    adapt: Callable[[Model], Model]


async def answer(
    question: Question, plan: ModelPlan, task: TurnTask
) -> AsyncGenerator[Progress, None]:
    briefing = await in_database(_brief, question, plan, task)
    task.meter = briefing.meter
    limits = Limits(
        steps=plan.max_steps,
        tokens=plan.max_tokens,
        calls_per_step=conf.MAX_CALLS_PER_STEP.get(),
        result_chars=conf.TOOL_RESULT_MAX_CHARS.get(),
        history_chars=conf.HISTORY_MAX_CHARS.get(),
    )
    model = briefing.adapt(TextBatcher(plan.connect(briefing.meter)))
    agent = Agent(model, briefing.toolbox, briefing.system, limits)
    async with aclosing(agent.run(briefing.messages)) as progress:
        async for item in progress:
            yield item
    if warning := await _check_figures(task, briefing.messages):
        yield warning


def _brief(question: Question, plan: ModelPlan, task: TurnTask) -> _Briefing:
    """All the database work that comes before the first model call."""
    caller, turn, context = task.caller, task.turn, question.spending_context
    meter = LedgerMeter(caller, context, str(turn.id), turn.lease_expires_at)
    history, task.reads.inherited = history_before(caller, turn)
    if outcomes := untold_outcomes(caller, history):
        task.messages.insert(0, UserMessage("", outcomes))
    is_compact = plan.profile == "compact"
    with caller.activated():
        offer = offer_for(caller, has_map=not is_compact)
        system = system_prompt(caller, offer.text)
        messages = offer.site_map.beside([*history, *task.messages])
    own, specs = offer.chat_tools, offer.specs
    for tool in question.client_tools:
        if tool.name not in own and caller.access.named(tool.name) is None:
            own[tool.name] = tool
            specs.append(tool.spec())
    return _Briefing(
        meter,
        system,
        Toolbox(
            caller,
            str(turn.id),
            tuple(specs),
            own,
            history,
            lambda tool, args: Binding(caller, Source(tool=tool, args=args)).args,
        ),
        load_images(caller, messages, sees_images=plan.sees_images),
        profile.prepare(caller, question.text, history) if is_compact else lambda model: model,
    )


async def _check_figures(task: TurnTask, messages: list[Message]) -> Notice | None:
    frames = task.feed.frames
    text = "".join(frame.data["text"] for frame in frames if frame.type == TextDelta.type)
    if not any(map(str.isdigit, text)):
        return None
    results = [frame.data["result"] for frame in frames if frame.type == ToolFinished.type]
    results += [frame.data for frame in frames if frame.type == BlockShown.type]
    told = [message.content for message in messages if isinstance(message, UserMessage)]
    # Off the loop, as its time grows with the results.
    return await in_database(figure_warning, text, results, [*told, introduction(task.caller)])
