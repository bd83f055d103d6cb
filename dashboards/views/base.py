from typing import Any

from django.http import Http404
from rest_framework.request import Request

from copilot.api.blocks import SpecView
from copilot.blocks.run import Block, run_spec
from copilot.blocks.spec import Spec
from copilot.conversations.frames import Frame
from copilot.conversations.sealing import with_sources_sealed
from dashboards import conf
from dashboards.subscriptions.locales import remember_locale
from mcp_tools.bearer import require_scope
from mcp_tools.encoding import dumps_plain
from mcp_tools.features import Feature
from mcp_tools.runtime import wait_for


class SavedView(SpecView):
    tag = "Dashboards"
    entrance = "widget"
    reading_methods: tuple[str, ...] = ("GET", "HEAD", "OPTIONS")
    # What a change needs. Whoever has lost it can still open and delete what they kept.
    feature: Feature | None = Feature.OWN_DASHBOARDS

    def check_permissions(self, request: Request) -> None:
        if not conf.is_enabled():
            raise Http404
        super().check_permissions(request)
        remember_locale(self.caller, has_language="Accept-Language" in request.headers)
        if request.method not in self.reading_methods:
            require_scope(self.caller, "write")
            if self.feature and request.method != "DELETE":
                self.caller.require(self.feature)

    def run(self, spec: Spec, origin: str = "") -> Block:
        """Run a spec. This is also the check before saving, since only a spec that runs is kept."""
        return wait_for(run_spec(self.caller, spec, origin=origin))


def as_event(seq: int, type: str, data: dict[str, Any], shows_queries: bool) -> bytes:
    data = data if shows_queries else with_sources_sealed(data)
    return f"data: {dumps_plain(Frame(seq, type, data).as_json())}\n\n".encode()
