"""What the chat asks for before the first question."""

from typing import Any

from django.urls import NoReverseMatch, reverse
from django.utils.text import capfirst
from pydantic import Field
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot import conf
from copilot.agent.events import Chip
from copilot.attachments.images import no_vision_refusal
from copilot.learning.reviews import lately_fixed
from copilot.pages.capabilities import sections_for, starters_for, verified_first
from copilot.pages.session import fingerprint
from copilot.pages.suggestions import can_suggest, suggestions_for
from copilot.preferences.selection import plan_for
from copilot.transports.requests import Context
from copilot.turns.page_context import find_page
from mcp_tools import Caller
from mcp_tools.api import BearerView, Body, JsonAnswer, json_response, operation
from mcp_tools.errors import Refusal
from mcp_tools.features import Feature
from mcp_tools.oauth import resource as oauth
from mcp_tools.plain_words import plain_refusal


class PageQuery(Body):
    url: str = Field("", max_length=4000)
    model: str = Field("", max_length=200)
    id: str = Field("", max_length=200)

    def as_context(self) -> dict[str, Any]:
        record = {"model": self.model, "id": self.id} if self.model and self.id else None
        return {"url": self.url, "record": record}


class SectionJson(TypedDict):
    key: str
    title: str
    description: str
    starters: list[Chip]


class ImageLimitsJson(TypedDict):
    max: int
    refusal: str


class ModelStatusJson(TypedDict):
    notice: str | None
    images: ImageLimitsJson
    canSuggest: bool


class CapabilitiesJson(ModelStatusJson):
    name: str
    owner: str  # tells this user's drafts from those of a tab's earlier user
    page: str | None
    starters: list[Chip]
    sections: list[SectionJson]
    mcpServersUrl: str | None
    connectedAppsUrl: str | None
    fixed: list[str]


class FeaturesJson(TypedDict):
    features: list[Feature]


class SuggestionsJson(TypedDict):
    chips: list[Chip]
    isWritten: bool


class CapabilitiesView(BearerView):
    tag = "Chat"
    entrance = "chat"

    @operation("getCapabilities", query=PageQuery)
    def get(self, request: Request) -> JsonAnswer[CapabilitiesJson]:
        """What this user can ask, and the starters that fit their page."""
        caller = self.caller
        page = find_page(caller, self.parse_query(PageQuery).as_context())
        sections = sections_for(caller)
        return json_response(
            {
                "name": getattr(caller.user, "get_short_name", str)(),
                "owner": fingerprint(caller),
                "page": capfirst(page.label) if page else None,
                "starters": _chips(starters_for(caller, sections, page)),
                "sections": [
                    {
                        "key": section.key,
                        "title": str(section.title),
                        "description": str(section.description),
                        "starters": _chips(section.starters),
                    }
                    for section in sections
                ],
                "mcpServersUrl": _mcp_servers_url(caller),
                "connectedAppsUrl": _connected_apps_url(caller),
                "fixed": lately_fixed(caller),
                **_model_status(caller),
            }
        )


class FeaturesView(BearerView):
    tag = "Chat"

    @operation("listFeatures")
    def get(self, request: Request) -> JsonAnswer[FeaturesJson]:
        """What this user may do beyond asking, so that a page can hide the rest."""
        return json_response({"features": self.caller.features})


class SuggestionsView(BearerView):
    tag = "Chat"
    entrance = "chat"

    @operation("suggest", body=Context)
    def post(self, request: Request) -> JsonAnswer[SuggestionsJson]:
        """Questions that the model wrote for this page, or else the starters."""
        caller, context = self.caller, self.parse(Context)
        self.localize(context.time_zone, context.language)
        page = find_page(caller, context.model_dump())
        written = suggestions_for(caller, page)
        if written:
            questions = verified_first(caller, page, written)
        else:
            questions = starters_for(caller, sections_for(caller), page)
        return json_response({"chips": _chips(questions), "isWritten": bool(written)})


def _chips(starters: list[Any]) -> list[Chip]:
    return [Chip(str(starter), str(starter)) for starter in starters]


def _model_status(caller: Caller) -> ModelStatusJson:
    images: ImageLimitsJson = {"max": conf.MAX_IMAGES.get(), "refusal": ""}
    try:
        plan = plan_for(caller)
    except Refusal as refusal:
        notice = plain_refusal(caller, refusal).message
        return {"notice": notice, "images": images, "canSuggest": False}
    if not plan.sees_images:
        images["refusal"] = no_vision_refusal().message
    return {"notice": None, "images": images, "canSuggest": can_suggest(caller, plan)}


def _connected_apps_url(caller: Caller) -> str | None:
    """The page needs a sign-in on this site, which only the launcher's users are known to have."""
    has_page = oauth.is_enabled() and caller.token and caller.token.is_from_launcher
    return reverse("copilot:mcp-connections") if has_page else None


def _mcp_servers_url(caller: Caller) -> str | None:
    if not (getattr(caller.user, "is_staff", False) and caller.has_perm("copilot.view_mcpserver")):
        return None
    try:
        return reverse("admin:copilot_mcpserver_changelist")
    except NoReverseMatch:
        return None
