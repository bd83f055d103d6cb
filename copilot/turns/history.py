from dataclasses import replace

from copilot import conf
from copilot.agent.messages import AssistantMessage, Message, ToolResult, UserMessage, load_messages
from copilot.agent.trimming import size_of
from copilot.conversations.models import Conversation, Turn
from copilot.conversations.reads import TurnReads, reads_of
from mcp_tools import Caller
from mcp_tools.policy.footprints import SCHEMA_TOOLS
from mcp_tools.policy.rights import Rights
from mcp_tools.tracing import Read

MAX_TURNS = 40

WITHHELD_ANSWER = "(This answer is withheld: it came from data that the user may no longer see.)"
OUTDATED_SCHEMA = '{"error":"withheld","message":"The user\'s rights have changed. Call it again."}'


def history_before(caller: Caller, turn: Turn) -> tuple[list[Message], set[Read]]:
    """What the model is told of the earlier turns, and all that was read for what it is told."""
    rights = Rights(caller)
    history: list[Message] = []
    inherited: set[Read] = set()
    for earlier, messages in _within_budget(turn):
        reads = reads_of(rights, earlier)
        if rights.allow(reads.behind_prose):
            history += _with_current_schema(rights, reads, messages)
            inherited |= reads.behind_prose
        elif earlier.message:
            # The question alone, since its preamble may quote a record or the outcome of a card.
            history += [UserMessage(earlier.message), AssistantMessage(WITHHELD_ANSWER)]
    return history, inherited


def _within_budget(turn: Turn) -> list[tuple[Turn, list[Message]]]:
    """When the turns outgrow their budget, half of them go at once and for good.

    Dropping one each time would change the prompt's start at every turn, and with it the
    provider's cache.
    """
    if turn.first_seq == 1:
        return []
    conversation = turn.conversation
    earlier = conversation.turns.filter(
        first_seq__gte=conversation.history_from, first_seq__lt=turn.first_seq, is_replaced=False
    )
    latest = earlier.order_by("-first_seq").defer("events", "answer")[: MAX_TURNS + 1]
    turns = [(each, load_messages(each.messages)) for each in reversed(latest)]
    sizes = [sum(map(size_of, messages)) for _turn, messages in turns]
    # Half of the whole budget is left for the turn itself.
    budget = conf.HISTORY_MAX_CHARS.get() // 2
    if len(turns) > 1 and (sum(sizes) > budget or len(turns) > MAX_TURNS):
        while len(turns) > 1 and (sum(sizes) > budget // 2 or len(turns) > MAX_TURNS // 2):
            del turns[0], sizes[0]
        Conversation.objects.filter(pk=conversation.pk).update(history_from=turns[0][0].first_seq)
    return turns


def _with_current_schema(
    rights: Rights, reads: TurnReads, messages: list[Message]
) -> list[Message]:
    if rights.allow(reads.schema):
        return messages
    calls = [call for each in messages if isinstance(each, AssistantMessage) for call in each.calls]
    # On a large site they may have been called through `use_tool`.
    ids = {call.id for call in calls for name in SCHEMA_TOOLS if name in call.name + call.arguments}
    return [
        replace(each, content=OUTDATED_SCHEMA, is_error=True)
        if isinstance(each, ToolResult) and each.call_id in ids
        else each
        for each in messages
    ]
