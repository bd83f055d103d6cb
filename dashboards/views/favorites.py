import uuid

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot.agent.events import BlockShown, Event, Failure, TurnEnded
from copilot.blocks.shapes import EXAMPLE_SPEC
from copilot.blocks.spec import Spec
from copilot.transports.shapes import EventJson
from copilot.transports.sse import DONE
from copilot.transports.streaming import HEADERS
from dashboards.editing import Name
from dashboards.models import Favorite
from dashboards.shapes import (
    FavoriteJson,
)
from dashboards.views.base import SavedView, as_event
from mcp_tools.api import Body, JsonAnswer, json_response, operation
from mcp_tools.errors import Refusal
from mcp_tools.features import Feature
from mcp_tools.plain_words import plain_refusal


class NewFavorite(Body):
    title: Name
    note: str | None = Field(None, max_length=2000)
    block: Spec


class FavoritesJson(TypedDict):
    favorites: list[FavoriteJson]


class FavoritesView(SavedView):
    @operation("listFavorites")
    def get(self, request: Request) -> JsonAnswer[FavoritesJson]:
        """The user's favourites, newest first."""
        own = Favorite.objects.of(self.caller).order_by("-pk")
        return json_response({"favorites": [favorite.as_json() for favorite in own]})

    @operation("addFavorite", body=NewFavorite, example={"title": "Mine", "block": EXAMPLE_SPEC})
    def post(self, request: Request) -> JsonAnswer[FavoriteJson]:
        """Keep a block's spec. Its rows are dropped."""
        body = self.parse(NewFavorite)
        spec = body.block.model_copy(update={"title": body.title})
        Favorite.objects.require_room(self.caller)
        self.run(spec)
        saved = Favorite.objects.create_for(self.caller, spec=spec.as_json(), note=body.note or "")
        return json_response(saved.as_json())


class FavoriteView(SavedView):
    @operation("deleteFavorite", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        """Delete a favourite."""
        get_object_or_404(Favorite.objects.of(self.caller), pk=id).delete()
        return HttpResponse(status=204)


class FavoriteRunView(SavedView):
    reading_methods = ("POST",)

    @operation("runFavorite", events=EventJson)
    def post(self, request: Request, id: int) -> HttpResponse:
        """Run a favourite afresh, with no model. It answers in events, as a turn does."""
        favorite = get_object_or_404(Favorite.objects.of(self.caller), pk=id)
        outcome: Event
        try:
            outcome = BlockShown(self.run(favorite.load(), f"favorite:{id}"))
        except Refusal as refusal:
            outcome = Failure(refusal.code, plain_refusal(self.caller, refusal).message)
        events = enumerate([outcome, TurnEnded(str(uuid.uuid4()))], start=1)
        shows_queries = self.caller.can(Feature.SEE_QUERIES)
        frames = [as_event(seq, event.type, event.data(), shows_queries) for seq, event in events]
        return HttpResponse([*frames, DONE], headers=HEADERS)
