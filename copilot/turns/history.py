from copilot import conf
from copilot.agent.history import size_of
from copilot.agent.messages import Message, load_messages
from copilot.conversations.models import Conversation, Turn

MAX_TURNS = 40


def history_before(turn: Turn) -> list[Message]:
    """What the model is told of the earlier turns.

    When they outgrow their budget, half goes at once and for good. Dropping one turn each time
    would change the prompt's start at every turn, and with it the provider's cache.
    """
    if turn.first_seq == 1:
        return []
    conversation = turn.conversation
    earlier = conversation.turns.filter(
        first_seq__gte=conversation.history_from, first_seq__lt=turn.first_seq
    )
    stored = earlier.order_by("first_seq").values_list("first_seq", "messages")
    turns = [(first_seq, load_messages(messages)) for first_seq, messages in stored]
    sizes = [sum(map(size_of, messages)) for _seq, messages in turns]
    # Half of the whole budget is left for the turn itself.
    budget = conf.HISTORY_MAX_CHARS.get() // 2
    if len(turns) > 1 and (sum(sizes) > budget or len(turns) > MAX_TURNS):
        while len(turns) > 1 and (sum(sizes) > budget // 2 or len(turns) > MAX_TURNS // 2):
            del turns[0], sizes[0]
        Conversation.objects.filter(pk=conversation.pk).update(history_from=turns[0][0])
    return [message for _seq, messages in turns for message in messages]
