"""A user's question, from being stored to being answered. Every transport calls `ask`."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.events import Notice
from copilot.agent.loop import Agent, Limits, Progress
from copilot.agent.messages import Message, UserMessage
from copilot.attachments.images import attach, find_images, load_images
from copilot.conversations.models import Turn
from copilot.discovery import offered_tools
from copilot.pages.context import describe_page
from copilot.prompt import system_prompt
from copilot.providers import selection
from copilot.providers.plan import ModelPlan
from copilot.toolbox import ChatTool, Toolbox, chat_tools
from copilot.turns import admission, lease
from copilot.turns.history import history_before
from copilot.turns.metering import LedgerMeter
from copilot.turns.running import require_room
from copilot.turns.task import TurnTask, start
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.runtime import in_database


@dataclass(frozen=True)
class Question:
    text: str
    conversation: str = ""  # by default, the token's own
    request_id: str = ""
    page: dict[str, Any] = field(default_factory=dict)  # a hint: `{url, record}`
    attachments: tuple[str, ...] = ()
    preamble: str = ""
    client_tools: tuple[ChatTool, ...] = ()
    spending_context: str = "embed_chat"


def ask(caller: Caller, question: Question) -> Turn:
    """Store the question and start its turn. A repeated `request_id` gives the earlier turn."""
    _check_length(question)
    require_room()
    plan = selection.plan_for(caller)
    images = find_images(caller, question.attachments, sees_images=plan.sees_images)
    preamble = "\n\n".join(filter(None, [describe_page(caller, question.page), question.preamble]))
    message = UserMessage(question.text, preamble, images)

    def before_commit(turn: Turn) -> None:
        admission.check_rate(caller)
        attach(caller, question.attachments, turn.conversation)

    turn, is_new = lease.begin(
        caller,
        question.conversation or default_conversation(caller),
        messages=[message],
        before_commit=before_commit,
        message=question.text,
        request_id=question.request_id,
        attachments=list(question.attachments),
    )
    if is_new:
        start(caller, turn, partial(_answer, question, plan))
    return turn


def default_conversation(caller: Caller) -> str:
    return f"token-{caller.token_id}" if caller.token else "default"


def _check_length(question: Question) -> None:
    if not (question.text.strip() or question.attachments):
        raise Refusal("bad_request", _("The message is empty."))
    limit = conf.MAX_MESSAGE_CHARS
    if len(question.text) > limit.get():
        message = _("The message is longer than %(limit)d characters (%(setting)s).")
        raise Refusal("too_large", message % {"limit": limit.get(), "setting": limit.name}, 413)


@dataclass
class _Briefing:
    notices: list[Notice]
    meter: LedgerMeter
    system: str
    toolbox: Toolbox
    messages: list[Message]


async def _answer(
    question: Question, plan: ModelPlan, task: TurnTask
) -> AsyncGenerator[Progress, None]:
    briefing = await in_database(_brief, question, plan, task)
    task.meter = briefing.meter
    for notice in briefing.notices:
        yield notice
    limits = Limits(
        steps=plan.max_steps,
        tokens=plan.max_tokens,
        calls_per_step=conf.MAX_CALLS_PER_STEP.get(),
        result_chars=conf.TOOL_RESULT_MAX_CHARS.get(),
        history_chars=conf.HISTORY_MAX_CHARS.get(),
    )
    agent = Agent(plan.connect(briefing.meter), briefing.toolbox, briefing.system, limits)
    async with aclosing(agent.run(briefing.messages)) as progress:
        async for item in progress:
            yield item


def _brief(question: Question, plan: ModelPlan, task: TurnTask) -> _Briefing:
    """All the database work that comes before the first model call."""
    caller, turn, context = task.caller, task.turn, question.spending_context
    notices = admission.admit(caller, plan, str(turn.id), turn.lease_expires_at, context)
    history = history_before(turn)
    with caller.activated():
        own = {name: tool for name, tool in chat_tools.items() if tool.is_available(caller)}
        specs = [*offered_tools(caller), *(tool.spec() for tool in own.values())]
        system = system_prompt(caller)
    for tool in question.client_tools:
        if tool.name not in own and caller.access.named(tool.name) is None:
            own[tool.name] = tool
            specs.append(tool.spec())
    toolbox = Toolbox(caller, str(turn.id), tuple(specs), own, history)
    meter = LedgerMeter(caller, context, str(turn.id))
    messages = load_images(caller, [*history, *task.messages], sees_images=plan.sees_images)
    return _Briefing(notices, meter, system, toolbox, messages)
