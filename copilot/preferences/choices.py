"""A user's own choice of model: changing it, and describing it to them."""

from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any, Literal

from django.core.exceptions import ValidationError
from django.db import router, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import Field, SecretStr, StrictBool, StringConstraints
from typing_extensions import TypedDict

from copilot import conf
from copilot.preferences import audit, codex, routes
from copilot.preferences.catalogue import groups_for
from copilot.preferences.cleaning import clean_base_url, clean_key
from copilot.preferences.effective import Effective
from copilot.preferences.models import MODEL_ID, ProviderConfig
from copilot.providers.vendors import VENDORS
from copilot.secrets import seal
from mcp_tools import Caller
from mcp_tools.api import Body
from mcp_tools.errors import Refusal, suggest

_Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
_AT_A_FIXED_ADDRESS = {"codex", *(name for name, v in VENDORS.items() if v.is_operators_alone)}


class Choice(Body):
    """A field that is left out keeps what is saved for the provider."""

    provider: _Text | None
    model: _Text | None = None
    base_url: _Text | None = None
    api_key: SecretStr | None = None
    consent: StrictBool | None = None
    select: Annotated[
        StrictBool, Field(description="If false, the provider that is in use stays so")
    ] = True


class SavedProviderJson(TypedDict):
    model: str
    baseUrl: str
    hasByokKey: bool
    consent: bool
    consentedAt: datetime | None


class OfferedProviderJson(TypedDict):
    id: str
    label: str
    url: str
    needsConsent: bool
    hasServerKey: bool
    canUseServerKey: bool
    keyKind: Literal["apiKey", "authJson"] | None
    acceptsBaseUrl: bool
    defaultModel: str
    saved: SavedProviderJson | None
    groups: Annotated[list[dict[str, Any]], Field(description="Its models, grouped for a picker")]


class DefaultProviderJson(TypedDict):
    provider: str
    label: str
    model: str


class ProviderConfigJson(SavedProviderJson):
    provider: str
    needsConsent: bool
    isDefault: bool
    default: DefaultProviderJson | None
    allowByok: bool
    providers: list[OfferedProviderJson]


def choose(caller: Caller, choice: Choice, preferences: Effective, *, is_signed_in: bool) -> None:
    rows = routes.configs_of(caller)
    provider = (choice.provider or "").lower()
    if not provider:
        if choice.select and (selected := rows.filter(is_selected=True).first()):
            before, selected.is_selected = audit.state_of(selected), False
            with transaction.atomic(using=router.db_for_write(ProviderConfig)):
                rows.update(is_selected=False)
                audit.record_change(caller, before, selected)
        return
    if provider not in VENDORS:
        hint = suggest(provider, routes.offered_providers(preferences))
        message = _("There is no provider “%(name)s”.") % {"name": provider[:40]}
        raise Refusal("unknown_provider", message + hint)
    routes.require_offered(provider, preferences)

    identity = {"user": caller.user, "tenant": caller.tenant, "provider": provider}
    config = rows.filter(provider=provider).first() or ProviderConfig(**identity)
    before, state = dict(vars(config)), audit.state_of(config)
    _apply(choice, config, preferences)
    config.is_selected |= choice.select
    if config.sealed_key != before["sealed_key"]:
        is_unproven = caller.token and caller.token.is_from_launcher and not is_signed_in
        config.key_lapses_with = int(caller.token_id) if is_unproven else None
    if _opens_own_server(state, config):
        try:
            _require_say_over_servers(caller, is_signed_in)
        except Refusal as refusal:
            audit.record_refusal(caller, config, refusal)
            raise
    # Giving up a key or a consent always works, even if what is left cannot be used.
    gives_up = (before["sealed_key"] and not config.sealed_key) or (
        before["consent_withdrawn_at"] is None and config.consent_withdrawn_at
    )
    if config.is_selected and not gives_up:
        _require_usable(caller, config, preferences)

    # Only what changed: a Codex login may have been refreshed since the row was read.
    changes = {name: value for name, value in vars(config).items() if value != before[name]}
    if "sealed_key" in changes or "consented_at" in changes:
        bound = ("base_url", "bound_url", "is_server_confirmed", "key_lapses_with")
        changes |= {name: getattr(config, name) for name in bound}
    with transaction.atomic(using=router.db_for_write(ProviderConfig)):
        if choice.select:
            rows.update(is_selected=False)
            changes["is_selected"] = True
        rows.update_or_create(**identity, defaults=changes)
        audit.record_change(caller, state, config)


def forget(caller: Caller, provider: str) -> None:
    if config := routes.configs_of(caller).filter(provider=provider).first():
        with transaction.atomic(using=router.db_for_write(ProviderConfig)):
            config.delete()
            audit.record_change(caller, audit.state_of(config), ProviderConfig(provider=provider))


def _opens_own_server(before: dict[str, Any], config: ProviderConfig) -> bool:
    """Whether the change names a server of the user's, or lets data or a key go to one."""
    after = audit.state_of(config)
    gained = {name for name, value in after.items() if value and value != before[name]}
    starts_sending = after["consent"] and gained & {"consent", "selected"}
    return bool(config.base_url and (starts_sending or gained & {"server", "key"}))


def _require_say_over_servers(caller: Caller, is_signed_in: bool) -> None:
    """The choice outlives the request, so a token that lives in a page is not enough for it."""
    routes.require_own_servers_allowed()
    if not (is_signed_in or (caller.token and not caller.token.is_from_launcher)):
        message = _("To use a server of your own, sign in to this site and open the chat there.")
        raise Refusal("sign_in_required", message, 403)


def _apply(choice: Choice, config: ProviderConfig, preferences: Effective) -> None:
    given = choice.model_fields_set
    if "model" in given and not VENDORS[config.provider].is_operators_alone:
        config.model = choice.model or ""
        try:
            MODEL_ID(config.model)
        except ValidationError as error:
            raise Refusal("invalid_model", error.messages[0]) from None
    if "base_url" in given and (typed := choice.base_url or "") != config.base_url:
        if typed:
            routes.require_own_servers_allowed()  # first, since cleaning looks the host up
            if config.provider in _AT_A_FIXED_ADDRESS:
                raise Refusal("invalid_url", _("This provider's address cannot be changed."))
        config.base_url = typed and clean_base_url(typed, must_be_public=True)

    if (url := routes.url_of(config, preferences)) != config.bound_url:
        config.bound_url, config.sealed_key = url, ""
        config.consented_at = config.consent_withdrawn_at = None
    if "api_key" in given:
        config.sealed_key = _sealed(choice.api_key, config)
    if choice.consent and not config.has_consent_for(url):
        config.consented_at, config.consent_withdrawn_at = timezone.now(), None
        config.is_server_confirmed = bool(config.base_url)
    elif choice.consent is False and config.consented_at and not config.consent_withdrawn_at:
        config.consent_withdrawn_at = timezone.now()


def _sealed(key: SecretStr | None, config: ProviderConfig) -> str:
    if key is None or not key.get_secret_value().strip():
        return ""
    routes.require_own_keys_allowed()
    if config.provider == "local":
        raise Refusal("invalid_key", _("The local model takes no key."))
    if VENDORS[config.provider].is_cloud:
        raise Refusal("invalid_key", _("This provider works only with the site's own account."))
    clean = codex.normalise if config.provider == "codex" else clean_key
    return seal(clean(key.get_secret_value()), config.secret_context())


def _require_usable(caller: Caller, config: ProviderConfig, preferences: Effective) -> None:
    provider = config.provider
    if provider != "local" and not config.bound_url:
        raise Refusal(
            "invalid_url", _("Give the server's address, such as https://example.com/v1.")
        )
    if not (config.model or preferences.model(provider).value):
        raise Refusal("invalid_model", _("Give the id of a model on that server."))
    is_own = config.base_url or config.sealed_key
    if not is_own and routes.has_server_access(provider, preferences):
        routes.default_route(caller, preferences, provider, config.model)


def describe(caller: Caller, preferences: Effective) -> ProviderConfigJson:
    saved = {config.provider: config for config in routes.configs_of(caller)}
    selected = next((config for config in saved.values() if config.is_selected), None)
    default = _describe_default(preferences)
    provider, current = "", _describe_saved(ProviderConfig(), "")
    if selected:
        provider = selected.provider
        current = _describe_saved(selected, routes.url_of(selected, preferences))
        current["model"] = selected.model or preferences.model(provider).value
    elif default:
        provider, current["model"] = default["provider"], default["model"]
    providers = [
        _describe_provider(name, saved.get(name), caller, preferences)
        for name in routes.offered_providers(preferences)
    ]
    return {
        **current,
        "provider": provider,
        "needsConsent": bool(selected and routes.needs_consent(selected, preferences)),
        "isDefault": selected is None,
        "default": default,
        "allowByok": conf.ALLOW_BYOK.get(),
        "providers": providers,
    }


def _describe_default(preferences: Effective) -> DefaultProviderJson | None:
    if conf.gateway_mode():
        return {"provider": "", "label": _("This site's gateway"), "model": ""}
    with suppress(Refusal):
        endpoint = routes.server_endpoint(preferences)
        label = str(endpoint.vendor.label)
        return {"provider": endpoint.provider, "label": label, "model": endpoint.model}
    return None


def _describe_saved(config: ProviderConfig, url: str) -> SavedProviderJson:
    has_consent = config.has_consent_for(url)
    return {
        "model": config.model,
        "baseUrl": config.base_url,
        "hasByokKey": config.has_key_for(url),
        "consent": has_consent,
        "consentedAt": config.consented_at if has_consent else None,
    }


def _describe_provider(
    name: str, config: ProviderConfig | None, caller: Caller, preferences: Effective
) -> OfferedProviderJson:
    url, model = preferences.base_url(name), preferences.model(name).value
    has_access = routes.has_server_access(name, preferences)
    is_unpaid = has_access and not routes.server_endpoint(preferences, name, "any").has_credentials
    takes_key = conf.ALLOW_BYOK.get() and not VENDORS[name].is_operators_alone
    return {
        "id": name,
        "label": str(VENDORS[name].label),
        "url": url.value if url.source == "default" else "",  # the operator's may be internal
        "needsConsent": name != routes.default_provider(preferences),
        "hasServerKey": has_access,
        "canUseServerKey": has_access and (is_unpaid or routes.has_server_key_role(caller)),
        "keyKind": ("authJson" if name == "codex" else "apiKey") if takes_key else None,
        "acceptsBaseUrl": routes.own_servers_allowed() and name not in _AT_A_FIXED_ADDRESS,
        "defaultModel": model,
        "saved": _describe_saved(config, routes.url_of(config, preferences)) if config else None,
        "groups": [asdict(group) for group in groups_for(name, model)],
    }
