from typing import Literal, NotRequired, Self
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from pydantic import Field, StrictBool, model_validator
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot.console.api import ReportView
from copilot.console.learning import counts
from copilot.console.selection import ReportQuery
from copilot.console.shapes import LearningJson
from copilot.conversations.models import Conversation, Turn
from copilot.learning import memories, reviews
from copilot.learning.models import MAX_COMMENT_CHARS, CardResponse, Memory, MemoryJson, Rating
from mcp_tools.api import BearerView, Body, JsonAnswer, json_response, operation
from mcp_tools.bearer import require_scope


class Feedback(Body):
    turn_id: UUID | None = None
    rating: Literal["up", "down"] | None = None
    comment: str | None = Field(None, max_length=MAX_COMMENT_CHARS)
    review: StrictBool | None = Field(
        None, description="The user's consent to a review of the question; false withdraws it"
    )
    # A name and never a sentence, since it goes into a memory's template.
    action: str | None = Field(None, pattern=r"^[A-Za-z][A-Za-z0-9_.:-]*$", max_length=100)
    outcome: Literal["approved", "cancelled", "rejected"] | None = None

    @model_validator(mode="after")
    def is_of_one_kind(self) -> Self:
        given = {name for name, value in self if value is not None}
        is_on_a_turn = self.turn_id and given & {"rating", "review"}
        if given != {"action", "outcome"} and (given & {"action", "outcome"} or not is_on_a_turn):
            raise ValueError("send “turnId” with “rating” or “review”, or “action” and “outcome”")
        return self


class FeedbackResultJson(TypedDict):
    ok: bool
    review: NotRequired[reviews.ReviewJson | None]


class MemoriesJson(TypedDict):
    memories: list[MemoryJson]


class FeedbackView(BearerView):
    tag = "Account"

    @operation(
        "sendFeedback", body=Feedback, example={"action": "crm.close_deal", "outcome": "approved"}
    )
    def post(self, request: Request) -> JsonAnswer[FeedbackResultJson]:
        """Rate an answer, send its question to a reviewer, or report a decision."""
        feedback = self.parse(Feedback)
        if feedback.action:
            self.record_decision(feedback.action, is_approved=feedback.outcome == "approved")
            return json_response({"ok": True})
        own = Turn.objects.filter(conversation__in=Conversation.objects.of(self.caller))
        turn = get_object_or_404(own.only("status", "message"), pk=feedback.turn_id)
        if feedback.review:
            reviews.request_review(self.caller, turn, feedback.comment)
        elif feedback.review is False:
            reviews.withdraw(turn)
        if feedback.rating:
            self.record_rating(turn, feedback)
        if feedback.review is None:
            return json_response({"ok": True})
        review = reviews.reviews_of(self.caller, [turn.pk]).get(str(turn.pk))
        return json_response({"ok": True, "review": review})

    def record_decision(self, action: str, *, is_approved: bool) -> None:
        require_scope(self.caller, "write")  # it can end up in every later prompt
        tool = self.caller.access.named(action)
        if tool and tool in self.caller.access.tools:
            action = tool.name  # either spelling counts towards the same memory
        outcome = CardResponse.APPROVED if is_approved else CardResponse.CANCELLED
        memories.record_signal(self.caller, action, outcome)

    def record_rating(self, turn: Turn, feedback: Feedback) -> None:
        comment = feedback.comment or ""
        rated = {"value": feedback.rating, "comment": comment, "created_at": timezone.now()}
        if not Rating.objects.filter(turn=turn).update(**rated):
            Rating.objects.get_or_create(turn=turn, defaults=rated)


class MemoriesView(BearerView):
    tag = "Account"

    @operation("listMemories")
    def get(self, request: Request) -> JsonAnswer[MemoriesJson]:
        """The user's memories."""
        own = Memory.objects.active_for(self.caller)
        return json_response({"memories": [memory.as_json() for memory in own]})


class MemoryView(BearerView):
    tag = "Account"

    @operation("deleteMemory", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        """Forget one."""
        memories.forget(get_object_or_404(Memory.objects.of(self.caller), pk=id))
        return HttpResponse(status=204)


class LearningView(ReportView):
    @operation("getLearning", query=ReportQuery)
    def get(self, request: Request) -> JsonAnswer[LearningJson]:
        """Counts of what was learned."""
        return json_response(counts(self.selection))
