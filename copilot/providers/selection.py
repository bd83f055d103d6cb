"""Which model a caller gets."""

from django.utils.translation import gettext as _

from copilot import conf as chat_conf
from copilot.agent.model import Model
from copilot.providers import conf
from copilot.providers.endpoint import Endpoint
from copilot.providers.plan import Billing, Meter, ModelPlan
from copilot.providers.retry import Retrying
from copilot.providers.vendors import VENDORS, is_free
from copilot.providers.wire.remote import RemoteModel, prepare
from mcp_tools import Caller
from mcp_tools.errors import Refusal


def _provider() -> str:
    return conf.PROVIDER.get() or next((n for n, k in conf.VENDOR_KEYS.items() if k.get()), "")


def is_configured(tenant: str = "") -> bool:
    return bool(_provider())


def plan_for(caller: Caller) -> ModelPlan:
    name = _provider()
    if not name:
        message = _("No model is connected. Set COPILOT_PROVIDER or a provider's API key.")
        raise Refusal("not_configured", message, status=503)
    vendor = VENDORS[name]
    model = conf.MODEL.get() or next(iter(vendor.models), "")
    if name == "local":
        from copilot.providers.local import DEFAULT_MODEL, LocalModel

        model = model or DEFAULT_MODEL
    key = conf.API_KEY.get() or (conf.VENDOR_KEYS[name].get() if vendor.needs_key else "")
    endpoint = Endpoint(name, model, conf.BASE_URL.get() or vendor.base_url, key)
    billing = Billing(name, model, is_free=is_free(name, model))
    if name != "local":
        prepare(endpoint)

    def connect(meter: Meter) -> Model:
        if name == "local":
            return meter.count(LocalModel(model), billing)
        return Retrying(meter.count(RemoteModel(endpoint), billing))

    compact = (chat_conf.PROFILE.get() or ("compact" if name == "local" else "")) == "compact"
    return ModelPlan(
        billing,
        connect,
        "compact" if compact else "full",
        chat_conf.MAX_STEPS.get(),
        chat_conf.MAX_TOKENS.get(),
        sees_images=name != "local",
    )
