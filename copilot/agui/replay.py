"""A thread's history as one run, for a client that opens it. A running turn is followed."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from ag_ui import core

from copilot.agui.events import Events, Translator
from copilot.agui.threads import message_id_of, turns_of
from copilot.turns.follow import Watcher
from copilot.turns.history import MAX_TURNS
from mcp_tools import Caller
from mcp_tools.approvals.models import Proposal
from mcp_tools.runtime import in_database


class Replay:
    def __init__(self, caller: Caller, given: core.RunAgentInput) -> None:
        self.caller, self.given = caller, given
        self.client_tools = {tool.name for tool in given.tools or ()}
        turns = turns_of(caller, given.thread_id).defer("events", "messages", "answer")
        latest = list(turns.reverse()[:MAX_TURNS])
        self.watchers = [Watcher(caller, turn, self.client_tools) for turn in reversed(latest)]

    async def events(self) -> AsyncGenerator[Events, None]:
        run, cards = Translator(self.given, set()), list[dict[str, Any]]()
        yield [run.started()]
        for watcher in self.watchers:
            turn = watcher.turn
            # A call that an ended turn handed over gets a result, or the client would run it again.
            run = Translator(self.given, self.client_tools if turn.is_running else set())
            if turn.message:
                yield _user_message(message_id_of(turn), turn.message)
            async with aclosing(watcher.frames()) as batches:
                async for frames in batches:
                    yield [event for frame in frames for event in run.translate(frame, turn)]
            # The latest question's cards count, although a decision on one of them has followed.
            cards = run.cards if turn.message else [*cards, *run.cards]
        if cards:
            run.cards = await in_database(self._still_pending, cards)
        yield [run.finished()]

    def _still_pending(self, cards: list[dict[str, Any]]) -> list[dict[str, Any]]:
        proposals = Proposal.objects.of(self.caller).filter(pk__in=[card["id"] for card in cards])
        pending = {one.id for one in proposals if one.current_status == Proposal.Status.PENDING}
        return [card for card in cards if card["id"] in pending]


def _user_message(message_id: str, text: str) -> Events:
    return [
        core.TextMessageStartEvent(message_id=message_id, role="user"),
        core.TextMessageContentEvent(message_id=message_id, delta=text),
        core.TextMessageEndEvent(message_id=message_id),
    ]
