from typing import Any, Literal

from django.http import Http404, StreamingHttpResponse
from django.utils import translation
from django.utils.translation import gettext as _
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot import conf
from copilot.agent.model import ModelError
from copilot.gateway import passes
from copilot.gateway.relay import Relay
from copilot.preferences.effective import preferences_of
from copilot.preferences.metering import LedgerMeter
from copilot.preferences.routes import require_server_key_role
from copilot.preferences.selection import gateway_plan
from copilot.providers.gateway import fetch_pass
from copilot.providers.wire import gateway as wire
from copilot.transports.streaming import stream
from mcp_tools.api import BearerView, JsonAnswer, json_response, operation
from mcp_tools.api.http import parse_json, read_body
from mcp_tools.errors import Refusal
from mcp_tools.internals.drf import http_request
from mcp_tools.runtime import wait_for


class ProjectPassJson(TypedDict):
    token: str
    expires_in: int


class GatewayEventJson(TypedDict):
    """One frame of a model call. The last is `completion` or `error`. See docs/gateway.md."""

    type: Literal["text_delta", "usage", "warning", "error", "completion"]
    data: dict[str, Any]


class ProjectView(BearerView):
    """A route of the gateway's, for the holder of a project token."""

    tag = "Gateway"
    entrance = "gateway"

    def check_permissions(self, request: Request) -> None:
        if not conf.GATEWAY_ENABLED.get():
            raise Http404
        self.identify(request)

    def identify(self, request: Request) -> None:
        super().check_permissions(request)
        # Anyone who can sign in gets a launcher's token. A project's is minted by an operator.
        if self.caller.token is None or self.caller.token.is_from_launcher:
            message = _("The gateway takes only tokens that were minted with issue_mcp_token.")
            raise Refusal("not_permitted", message, 403)


class GatewayPassView(ProjectView):
    @operation("mintPass")
    def post(self, request: Request) -> JsonAnswer[ProjectPassJson]:
        """On a gateway: a short-lived JWT."""
        token = passes.mint(self.caller)
        return json_response({"token": token, "expires_in": conf.GATEWAY_TOKEN_SECONDS.get()})


class GatewayChatView(ProjectView):
    def identify(self, request: Request) -> None:
        credential = request.headers.get("Authorization", "").partition(" ")[2].strip()
        if credential.count(".") != 2:
            return super().identify(request)
        self.caller = passes.authenticate_pass(credential)
        self.localize(language=translation.get_language())

    @operation(
        "callModel",
        body=wire.ModelCall,
        example={"messages": [{"role": "user", "text": "Hello"}]},
        events=GatewayEventJson,
    )
    def post(self, request: Request) -> StreamingHttpResponse:
        """On a gateway: one model call."""
        call = parse_json(
            wire.ModelCall, read_body(http_request(request), conf.GATEWAY_MAX_BODY_BYTES)
        )
        return stream(http_request(request), Relay(self.caller, call).chunks)


class EmbedPassView(BearerView):
    """The app's route, where a client gets a pass and never sees the project token."""

    tag = "Gateway"

    @operation("getPass")
    def get(self, request: Request) -> JsonAnswer[wire.Pass]:
        """On a coding plan: a JWT for the gateway."""
        if conf.gateway_mode() != "coding_plan":
            raise Http404
        require_server_key_role(self.caller)
        plan = gateway_plan(preferences_of(self.caller))
        # The client's calls go past this site, so this is the one moment to look at its quotas.
        LedgerMeter(self.caller, "embed_chat").check(plan.billing)
        try:
            return json_response(wait_for(fetch_pass()))
        except ModelError as error:
            raise Refusal(error.code, error.message, 502) from None
