from django.http import HttpResponse
from django.views.decorators.debug import sensitive_variables
from rest_framework.request import Request

from copilot.preferences.choices import Choice, ProviderConfigJson, choose, describe, forget
from copilot.preferences.effective import preferences_of
from mcp_tools.api import BearerView, Body, JsonAnswer, json_response, operation
from mcp_tools.bearer import require_scope
from mcp_tools.features import Feature
from mcp_tools.internals.drf import http_request


class WhichProvider(Body):
    provider: str


class ProviderConfigView(BearerView):
    tag = "Account"

    @operation("getProvider")
    def get(self, request: Request) -> JsonAnswer[ProviderConfigJson]:
        """Who answers this user."""
        self.caller.require(Feature.CHOOSE_PROVIDER)
        return json_response(describe(self.caller, preferences_of(self.caller)))

    @operation("chooseProvider", body=Choice, example={"provider": None})
    @sensitive_variables()
    def put(self, request: Request) -> JsonAnswer[ProviderConfigJson]:
        """Choose a provider."""
        # This decides where the user's data goes, which a read-only token must not.
        require_scope(self.caller, "write")
        self.caller.require(Feature.CHOOSE_PROVIDER)
        # The token says who asks. The cookie only proves that they are signed in as well.
        user = getattr(http_request(request), "user", None)
        is_signed_in = user is not None and user.pk == self.caller.user.pk
        choice = self.parse(Choice)
        choose(self.caller, choice, preferences_of(self.caller), is_signed_in=is_signed_in)
        return self.get(request)

    @operation("forgetProvider", query=WhichProvider)
    def delete(self, request: Request) -> JsonAnswer[ProviderConfigJson] | HttpResponse:
        """Forget a provider's key."""
        require_scope(self.caller, "write")
        forget(self.caller, self.parse_query(WhichProvider).provider)
        # Whoever may no longer choose can still remove their key.
        can_choose = self.caller.can(Feature.CHOOSE_PROVIDER)
        return self.get(request) if can_choose else HttpResponse(status=204)
