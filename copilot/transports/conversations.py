from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired

from django.core import signing
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from pydantic import Field, StringConstraints
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot.cards.origins import end_waiting_cards
from copilot.cards.transcript import update_cards
from copilot.conversations.models import Conversation, Turn
from copilot.conversations.reads import TurnReads, record_missing_reads
from copilot.conversations.transcript import transcript_page
from copilot.learning.ratings import add_feedback
from copilot.learning.reviews import ReviewJson
from copilot.transports.shapes import EventJson
from copilot.turns.stopping import stop_conversation
from mcp_tools import Caller
from mcp_tools.api import BearerView, Body, JsonAnswer, described_as, json_response, operation
from mcp_tools.errors import Refusal
from mcp_tools.internals.queries import any_of
from mcp_tools.policy.rights import Rights
from mcp_tools.words import loose_pattern

CURSOR_SALT = "copilot.conversations"
TRANSCRIPT_SALT = "copilot.transcript"


class ListQuery(Body):
    q: str = Field("", max_length=200)
    archived: bool = False
    cursor: str = ""
    limit: int = Field(30, ge=1, le=100)


class TranscriptQuery(Body):
    cursor: str = ""
    limit: int = Field(20, ge=1, le=100)


class ConversationChanges(Body):
    title: (
        Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
        | None
    ) = None
    archived: bool | None = None


class ConversationSummaryJson(TypedDict):
    id: str
    title: str
    archived: bool
    updatedAt: datetime


class ConversationsJson(TypedDict):
    conversations: list[ConversationSummaryJson]
    next: Annotated[str | None, Field(description="The `cursor` of the next page")]


class TurnJson(TypedDict):
    turnId: str
    message: str
    attachments: list[str]
    createdAt: datetime
    events: list[Annotated[dict[str, Any], described_as(EventJson)]]
    rating: NotRequired[Literal["up", "down"] | None]
    review: NotRequired[ReviewJson | None]


class ConversationJson(ConversationSummaryJson):
    transcript: list[Annotated[dict[str, Any], described_as(TurnJson)]]
    next: Annotated[str | None, Field(description="The `cursor` of the turns before these")]


class StoppedJson(TypedDict):
    stopped: bool


class ConversationListView(BearerView):
    tag = "Chat"

    @operation("listConversations", query=ListQuery)
    def get(self, request: Request) -> JsonAnswer[ConversationsJson]:
        """List or search the user's conversations."""
        query = self.parse_query(ListQuery)
        found = Conversation.objects.of(self.caller).filter(is_archived=query.archived)
        words = list(map(loose_pattern, query.q.split()))
        is_shown = ~Q(reads__in=_lost_reads(self.caller, found, words))
        for word in words:
            in_answer = Q(answer__regex=word) & is_shown
            turns = Turn.objects.filter(Q(message__regex=word) | in_answer)
            found = found.filter(
                Q(title__regex=word) | Exists(turns.filter(conversation=OuterRef("pk")))
            )
        page = list(_after(found, query.cursor).order_by("-updated_at", "-pk")[: query.limit + 1])
        has_more = len(page) > query.limit
        del page[query.limit :]
        return json_response(
            {
                "conversations": [_summary(conversation) for conversation in page],
                "next": _cursor_at(page[-1]) if has_more else None,
            }
        )


class OneConversationView(BearerView):
    """The base of the routes under one conversation, which is found through its owner."""

    tag = "Chat"

    def get_conversation(self) -> Conversation:
        return get_object_or_404(Conversation.objects.of(self.caller), key=self.kwargs["id"])


class ConversationView(OneConversationView):
    @operation("getConversation", query=TranscriptQuery)
    def get(self, request: Request, id: str) -> JsonAnswer[ConversationJson]:
        """Read a conversation's latest turns, or those before a cursor."""
        conversation, query = self.get_conversation(), self.parse_query(TranscriptQuery)
        before = _read_cursor(query.cursor, TRANSCRIPT_SALT) if query.cursor else None
        entries, earlier = transcript_page(self.caller, conversation, before, query.limit)
        update_cards(self.caller, entries)
        add_feedback(self.caller, entries)
        cursor = None if earlier is None else signing.dumps(earlier, salt=TRANSCRIPT_SALT)
        return json_response({**_summary(conversation), "transcript": entries, "next": cursor})

    @operation("updateConversation", body=ConversationChanges)
    def patch(self, request: Request, id: str) -> JsonAnswer[ConversationSummaryJson]:
        """Rename or archive a conversation."""
        conversation, changes = self.get_conversation(), self.parse(ConversationChanges)
        conversation.title = changes.title or conversation.title
        if changes.archived is not None:
            conversation.is_archived = changes.archived
        conversation.save(update_fields=["title", "is_archived"])
        return json_response(_summary(conversation))

    @operation("deleteConversation", status=204)
    def delete(self, request: Request, id: str) -> HttpResponse:
        """Delete a conversation."""
        conversation = self.get_conversation()
        stop_conversation(conversation)
        end_waiting_cards(conversation)
        conversation.delete()
        return HttpResponse(status=204)


class StopView(OneConversationView):
    @operation("stop")
    def post(self, request: Request, id: str) -> JsonAnswer[StoppedJson]:
        """Stop the running turn."""
        return json_response({"stopped": stop_conversation(self.get_conversation())})


def latest_turn(conversation: Conversation) -> Turn:
    turn = conversation.turns.defer("events", "messages", "answer").order_by("first_seq").last()
    if turn is None:
        raise Http404
    return turn


def _lost_reads(caller: Caller, among: QuerySet[Conversation], words: list[str]) -> list[str]:
    """The `reads` of the withheld answers that match any pattern. No search finds those."""
    if not words:
        return []
    rights = Rights(caller)
    has_a_word = any_of(("answer__regex", word) for word in words)
    turns = Turn.objects.filter(has_a_word, conversation__in=among)
    for conversation_id in turns.filter(reads="").values_list("conversation", flat=True).distinct():
        record_missing_reads(rights, conversation_id)
    stored = turns.exclude(reads="").values_list("reads", flat=True).distinct()
    return ["", *(text for text in stored if not rights.allow(TurnReads.load(text).behind_prose))]


def _summary(conversation: Conversation) -> ConversationSummaryJson:
    return {
        "id": conversation.key,
        "title": conversation.title,
        "archived": conversation.is_archived,
        "updatedAt": conversation.updated_at,
    }


def _cursor_at(conversation: Conversation) -> str:
    return signing.dumps([conversation.updated_at.isoformat(), conversation.pk], salt=CURSOR_SALT)


def _after(conversations: QuerySet[Conversation], cursor: str) -> QuerySet[Conversation]:
    if not cursor:
        return conversations
    moment, pk = _read_cursor(cursor, CURSOR_SALT)
    updated_at = datetime.fromisoformat(moment)
    return conversations.filter(Q(updated_at__lt=updated_at) | Q(updated_at=updated_at, pk__lt=pk))


def _read_cursor(cursor: str, salt: str) -> Any:
    try:
        return signing.loads(cursor, salt=salt)
    except signing.BadSignature:
        raise Refusal("bad_request", _("“cursor” must be the “next” of an earlier page.")) from None
