"""Which model a caller gets, and what stands between it and the loop."""

from typing import Literal

from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.model import Model
from copilot.conf import PROFILE
from copilot.preferences.codex import CodexModel
from copilot.preferences.effective import Effective, preferences_for, preferences_of
from copilot.preferences.rotation import FreeRotation
from copilot.preferences.routes import Route, chosen_route, default_route, require_server_key_role
from copilot.providers.endpoint import Endpoint
from copilot.providers.gateway import GatewayModel
from copilot.providers.plan import Billing, Meter, ModelPlan
from copilot.providers.retry import Retrying
from copilot.providers.vendors import FREE_ROTATE, is_free
from copilot.providers.windows import Fitter
from copilot.providers.wire import clients, clouds
from copilot.providers.wire.remote import RemoteModel
from mcp_tools import Caller
from mcp_tools.errors import Refusal


def is_configured(tenant: str = "") -> bool:
    """Whether the operator has connected a model. A user may still bring their own."""
    if conf.gateway_mode():
        return conf.is_gateway_configured()
    return not preferences_for(tenant).what_is_missing()


def plan_for(caller: Caller, *, may_forward: bool = True) -> ModelPlan:
    """Raises `Refusal`: 503 with no model, 403 without the consent or the role that it needs."""
    # Looked up at each call, so `copilot.testing` can replace it however this was imported.
    return _plan(caller, may_forward)


def _plan(caller: Caller, may_forward: bool) -> ModelPlan:
    preferences = preferences_of(caller)
    route = chosen_route(caller, preferences)
    if route is None and may_forward and conf.gateway_mode():
        require_server_key_role(caller)
        return gateway_plan(preferences)
    route = route or default_route(caller, preferences)
    is_local = route.endpoint.provider == "local"
    prepare_route(route)
    return ModelPlan(
        billing=_billing(route, route.endpoint),
        connect=lambda meter: _resilient(route, caller, meter),
        profile=_profile(is_small=is_local),
        max_steps=preferences.max_steps.value,
        max_tokens=preferences.max_tokens.value,
        sees_images=not is_local,
    )


def prepare_route(route: Route) -> None:
    if route.endpoint.provider != "local":
        clients.load()
    if route.endpoint.vendor.is_cloud:
        clouds.load(route.endpoint)


def fitter_for(endpoint: Endpoint) -> Fitter | None:
    return Fitter(endpoint) if endpoint.is_self_hosted else None


def single_attempt(route: Route, endpoint: Endpoint, meter: Meter, session: str = "") -> Model:
    def counted(endpoint: Endpoint) -> Model:
        if endpoint.provider == "local":
            from copilot.providers.local import LocalModel

            return meter.count(LocalModel(endpoint.model), _billing(route, endpoint))
        return meter.count(RemoteModel(endpoint, session), _billing(route, endpoint))

    if endpoint.provider == "codex":
        return CodexModel(endpoint, counted, route.config_id)
    return counted(endpoint)


def _resilient(route: Route, caller: Caller, meter: Meter) -> Model:
    """Retry and failover go around the meter, so that each attempt is in the ledger."""

    def attempt(endpoint: Endpoint) -> Model:
        return single_attempt(route, endpoint, meter, session=meter.turn_id)

    endpoint = route.endpoint
    if endpoint.provider == "openrouter" and endpoint.model == FREE_ROTATE:
        return FreeRotation(endpoint, attempt, caller, meter)
    model = Retrying(attempt(endpoint), fitter_for(endpoint))
    spends_our_credit = route.key_owner == "server" and not is_free("openrouter", endpoint.model)
    if endpoint.provider == "openrouter" and spends_our_credit and conf.FREE_FALLBACK.get():
        return FreeRotation(endpoint, attempt, caller, meter, paid=model)
    return model


def gateway_plan(preferences: Effective) -> ModelPlan:
    if not conf.is_gateway_configured():
        message = _("No gateway is connected. Set COPILOT_GATEWAY_URL and COPILOT_PROJECT_TOKEN.")
        raise Refusal("not_configured", message, status=503)
    clients.load()
    billing = Billing("gateway", conf.gateway_mode(), "gateway")
    return ModelPlan(
        billing=billing,
        connect=lambda meter: meter.count(GatewayModel(), billing),
        profile=_profile(is_small=False),
        max_steps=preferences.max_steps.value,
        max_tokens=preferences.max_tokens.value,
        sees_images=True,
    )


def _billing(route: Route, endpoint: Endpoint) -> Billing:
    provider, model = endpoint.provider, endpoint.model
    return Billing(provider, model, route.key_owner, is_free(provider, model))


def _profile(is_small: bool) -> Literal["full", "compact"]:
    chosen = PROFILE.get() or ("compact" if is_small else "full")
    return "compact" if chosen == "compact" else "full"
