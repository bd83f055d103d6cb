"""A user's question, from being stored to being answered. Every transport calls `ask`."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.messages import UserMessage
from copilot.attachments.images import attach, find_images
from copilot.conversations import lease
from copilot.conversations.models import Turn
from copilot.conversations.reads import TurnReads
from copilot.preferences import selection
from copilot.toolbox import ChatTool
from copilot.turns import admission
from copilot.turns.answering import answer
from copilot.turns.page_context import describe_page
from copilot.turns.running import require_room
from copilot.turns.task import start
from mcp_tools import Caller
from mcp_tools.errors import Refusal


@dataclass(frozen=True)
class Question:
    text: str
    conversation: str = ""  # by default, the token's own
    request_id: str = ""
    page: dict[str, Any] = field(default_factory=dict)  # a hint: `{url, record}`
    attachments: tuple[str, ...] = ()
    preamble: str = ""
    is_continuation: bool = False  # the preamble says all, so there need be no text
    client_tools: tuple[ChatTool, ...] = ()
    spending_context: str = "embed_chat"


def ask(caller: Caller, question: Question) -> Turn:
    """Store the question and start its turn. A repeated `request_id` gives the earlier turn."""
    _check_length(question)
    require_room()
    plan = selection.plan_for(caller)
    images = find_images(caller, question.attachments, sees_images=plan.sees_images)
    reads = TurnReads()
    caller.on_read = reads.add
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
        reads=reads.dump(),
        message=question.text,
        request_id=question.request_id,
        attachments=list(question.attachments),
    )
    if is_new:
        start(caller, turn, reads, partial(answer, question, plan))
    return turn


def default_conversation(caller: Caller) -> str:
    return f"token-{caller.token_id}" if caller.token else "default"


def _check_length(question: Question) -> None:
    if not (question.text.strip() or question.attachments or question.is_continuation):
        raise Refusal("bad_request", _("The message is empty."))
    limit = conf.MAX_MESSAGE_CHARS
    if len(question.text) > limit.get():
        message = _("The message is longer than %(limit)d characters (%(setting)s).")
        raise Refusal("too_large", message % {"limit": limit.get(), "setting": limit.name}, 413)
