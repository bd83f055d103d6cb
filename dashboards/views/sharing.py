from pydantic import Field, StrictInt
from rest_framework.request import Request

from dashboards import sharing
from dashboards.shapes import (
    FoundTargetsJson,
    ShareJson,
)
from dashboards.views.base import SavedView
from dashboards.views.dashboards import BaseDashboardView
from mcp_tools.api import Body, JsonAnswer, json_response, operation
from mcp_tools.features import Feature


class Audience(Body):
    users: list[StrictInt | str] = Field([], max_length=500)
    groups: list[StrictInt | str] = Field([], max_length=500)


class Search(Body):
    q: str = Field("", max_length=100)


class ShareView(BaseDashboardView):
    feature = None  # whoever may no longer share can still stop sharing

    @operation("getShare")
    def get(self, request: Request, id: int) -> JsonAnswer[ShareJson]:
        """Who may view a dashboard of the user's."""
        return json_response(sharing.audience_of(self.owned(id)))

    @operation("share", body=Audience)
    def put(self, request: Request, id: int) -> JsonAnswer[ShareJson]:
        """Replace who may view it. They see its titles and queries, and their own figures."""
        dashboard, audience = self.owned(id), self.parse(Audience)
        if audience.users or audience.groups:
            self.caller.require(Feature.SHARE_DASHBOARDS)
        sharing.share(self.caller, dashboard, audience.users, audience.groups)
        return json_response(sharing.audience_of(dashboard))


class ShareTargetsView(SavedView):
    @operation("findShareTargets", query=Search)
    def get(self, request: Request) -> JsonAnswer[FoundTargetsJson]:
        """The users and groups that the user may share with."""
        self.caller.require(Feature.SHARE_DASHBOARDS)
        return json_response(sharing.find_targets(self.caller, self.parse_query(Search).q))
