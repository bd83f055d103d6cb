"""Where a caller's data may go, and on whose key."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from copilot import conf
from copilot.preferences.effective import Effective
from copilot.preferences.models import ProviderConfig
from copilot.providers.endpoint import Endpoint
from copilot.providers.headers import configured_headers
from copilot.providers.vendors import VENDORS, is_free
from copilot.secrets import UnreadableSecret, unseal
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.features import Feature
from mcp_tools.versioned import VersionedRows

CHOSEN_PROVIDER = VersionedRows(
    ProviderConfig, lambda user, tenant: Q(user=user, tenant=tenant, is_selected=True)
)


@dataclass(frozen=True)
class Route:
    endpoint: Endpoint
    key_owner: Literal["server", "user"] = "server"
    config_id: int = 0


def configs_of(caller: Caller) -> QuerySet[ProviderConfig]:
    return ProviderConfig.objects.filter(user=caller.user, tenant=caller.tenant)


def default_provider(preferences: Effective) -> str:
    return "" if conf.gateway_mode() else preferences.provider.value


def offered_providers(preferences: Effective) -> list[str]:
    """The operator's default, and whichever others they allow."""
    allowed = conf.ALLOWED_PROVIDERS.get() or VENDORS
    # Nobody but the operator decides that the server runs a model, or uses its cloud account.
    withheld = {name for name, vendor in VENDORS.items() if vendor.is_operators_alone}
    withheld |= set() if conf.CODEX_EXPERIMENTAL.get() else {"codex"}
    default = default_provider(preferences)
    return [n for n in VENDORS if n == default or (n in allowed and n not in withheld)]


def has_server_access(provider: str, preferences: Effective) -> bool:
    if conf.gateway_mode() or provider == "codex":
        return False
    return not preferences.what_is_missing(provider, model="any")


def has_server_key_role(caller: Caller) -> bool:
    roles = conf.SERVER_KEY_ROLES.get()
    return not roles or any(group.name in roles for group in caller.groups)


def url_of(config: ProviderConfig, preferences: Effective) -> str:
    return config.base_url or preferences.base_url(config.provider).value


def needs_consent(config: ProviderConfig, preferences: Effective) -> bool:
    return bool(config.base_url) or config.provider != default_provider(preferences)


def require_offered(provider: str, preferences: Effective) -> None:
    if provider not in offered_providers(preferences):
        message = _("This site does not allow the provider “%(name)s”. Choose another.")
        raise Refusal("provider_not_allowed", message % {"name": provider}, 403)


def require_own_keys_allowed() -> None:
    if not conf.ALLOW_BYOK.get():
        message = _("This site does not allow your own keys or servers (COPILOT_ALLOW_BYOK).")
        raise Refusal("provider_not_allowed", message, 403)


def own_servers_allowed() -> bool:
    return conf.ALLOW_BYOK.get() and conf.ALLOW_OWN_SERVERS.get()


def require_own_servers_allowed() -> None:
    require_own_keys_allowed()
    if not conf.ALLOW_OWN_SERVERS.get():
        message = _(
            "This site does not allow a server of your own (COPILOT_ALLOW_OWN_SERVERS). "
            "Choose the site's default in the chat's settings."
        )
        raise Refusal("provider_not_allowed", message, 403)


def require_server_key_role(caller: Caller) -> None:
    if not has_server_key_role(caller):
        message = _(
            "You do not have a role that may use paid models on this site's key. "
            "Choose a free model, or use a key of your own."
        )
        raise Refusal("role_required", message, 403)


def server_endpoint(preferences: Effective, provider: str = "", model: str = "") -> Endpoint:
    if missing := preferences.what_is_missing(provider, model):
        raise Refusal("not_configured", missing, 503)
    provider = provider or preferences.provider.value
    url, key = preferences.base_url(provider), preferences.key(provider)
    # The settings' headers may be secrets, and may name the site's account. They follow neither an
    # address that was typed into the admin nor a tenant's own key.
    is_in_settings = url.source not in ("site", "tenant")
    has_headers = is_in_settings and key.source != "tenant"
    return Endpoint(
        provider,
        model or preferences.model(provider).value,
        url.value,
        key.value if provider != "local" else "",
        public_only=url.source == "tenant",  # whoever runs a tenant does not run the server
        headers=tuple(configured_headers().get(provider, {}).items()) if has_headers else (),
        context_tokens=conf.CONTEXT_TOKENS.get() if url.source != "tenant" else 0,
    )


def default_route(
    caller: Caller, preferences: Effective, provider: str = "", model: str = ""
) -> Route:
    endpoint = server_endpoint(preferences, provider, model)
    if endpoint.has_credentials and not is_free(endpoint.provider, endpoint.model):
        require_server_key_role(caller)
    return Route(endpoint)


def chosen_route(caller: Caller, preferences: Effective) -> Route | None:
    """None for a user who has made no choice. Every rule is checked again, as any may be new."""
    if not caller.can(Feature.CHOOSE_PROVIDER):
        return None
    config = next(iter(CHOSEN_PROVIDER.of(caller)), None)
    return route_of(config, caller, preferences) if config else None


def route_of(config: ProviderConfig, caller: Caller, preferences: Effective) -> Route:
    provider, url = config.provider, url_of(config, preferences)
    require_offered(provider, preferences)
    if VENDORS[provider].is_cloud:  # offered only as the default, and nothing of it is the user's
        return default_route(caller, preferences)
    if config.base_url:
        require_own_servers_allowed()
    label = VENDORS[provider].label
    if needs_consent(config, preferences) and not config.has_consent_for(url):
        message = _("Agree in the chat's settings to send your data to %(provider)s, or go back.")
        raise Refusal("consent_required", message % {"provider": config.base_url or label}, 403)

    if config.base_url or (config.has_key_for(url) and conf.ALLOW_BYOK.get()):
        model = config.model or preferences.model(provider).value
        endpoint = Endpoint(provider, model, url, _key(config), public_only=bool(config.base_url))
        return Route(endpoint, _payer(config, url, preferences), config.pk)
    if needs_consent(config, preferences) and not has_server_access(provider, preferences):
        message = _("Add your own key for %(provider)s in the chat's settings.")
        raise Refusal("key_required", message % {"provider": label}, 403)
    return default_route(caller, preferences, provider, config.model)


def _payer(config: ProviderConfig, url: str, preferences: Effective) -> Literal["server", "user"]:
    """A vendor bills whoever owns the key. The operator's own server may take any key at all."""
    operators = [conf.BASE_URL.get(), preferences.base_url("openai_compatible").value]
    if not config.base_url:
        is_operators = url in operators
    else:
        is_operators = any(_server_of(url) == _server_of(other) for other in operators if other)
    is_vendors = any(_server_of(url) == _server_of(v.base_url) for v in VENDORS.values())
    return "server" if is_operators and not is_vendors else "user"


def _server_of(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return (parts.hostname or "").rstrip("."), parts.port or (80 if parts.scheme == "http" else 443)


def _key(config: ProviderConfig) -> str:
    if not config.sealed_key:
        return ""
    try:
        return unseal(config.sealed_key, config.secret_context())
    except UnreadableSecret:
        message = _("Your saved key can no longer be read. Enter it again in the chat's settings.")
        raise Refusal("key_required", message, 403) from None
