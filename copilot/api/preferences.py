from django.http import HttpResponse
from django.views.decorators.debug import sensitive_variables
from rest_framework.request import Request

from copilot.preferences.choices import Choice, choose, describe, forget
from copilot.preferences.effective import preferences_of
from mcp_tools.api import BearerView, Body, json_response
from mcp_tools.bearer import require_scope
from mcp_tools.features import Feature


class WhichProvider(Body):
    provider: str


class ProviderConfigView(BearerView):
    request_body = {"put": Choice}

    def get(self, request: Request) -> HttpResponse:
        self.caller.require(Feature.CHOOSE_PROVIDER)
        return json_response(describe(self.caller, preferences_of(self.caller)))

    @sensitive_variables()
    def put(self, request: Request) -> HttpResponse:
        # This decides where the user's data goes, which a read-only token must not.
        require_scope(self.caller, "write")
        self.caller.require(Feature.CHOOSE_PROVIDER)
        # The token says who asks. The cookie only proves that they are signed in as well.
        user = getattr(request._request, "user", None)
        is_signed_in = user is not None and user.pk == self.caller.user.pk
        choice = self.parse(Choice)
        choose(self.caller, choice, preferences_of(self.caller), is_signed_in=is_signed_in)
        return self.get(request)

    def delete(self, request: Request) -> HttpResponse:
        require_scope(self.caller, "write")
        forget(self.caller, self.parse_query(WhichProvider).provider)
        # Whoever may no longer choose can still remove their key.
        can_choose = self.caller.can(Feature.CHOOSE_PROVIDER)
        return self.get(request) if can_choose else HttpResponse(status=204)
