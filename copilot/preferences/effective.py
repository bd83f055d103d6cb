"""The values in force: a tenant's preferences, the site's, the settings, then the environment.

Rows are read once for each request, so a change reaches every worker with its next one.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

from django.utils.translation import gettext as _

from copilot import conf
from copilot.conf import MAX_STEPS, MAX_TOKENS
from copilot.preferences.models import Preferences
from copilot.providers.vendors import VENDORS
from copilot.providers.wire import clouds
from copilot.secrets import UnreadableSecret
from mcp_tools import Caller
from mcp_tools.setting import Setting
from mcp_tools.versioned import VersionedRows, of_site_or_tenant

T = TypeVar("T")

PREFERENCES = VersionedRows(Preferences, of_site_or_tenant)

_remembered: "WeakKeyDictionary[Caller, Effective]" = WeakKeyDictionary()


@dataclass(frozen=True)
class Sourced(Generic[T]):
    value: T = field(repr=False)  # it may be a key
    source: str = "default"  # or tenant, site, setting or environment
    name: str = ""  # of the setting or the variable


def preferences_for(tenant: str = "") -> "Effective":
    return Effective(Preferences.objects.filter(tenant__in={"", tenant}))


def preferences_of(caller: Caller) -> "Effective":
    """Remembered for as long as the caller is, like their rights."""
    if caller not in _remembered:
        _remembered[caller] = Effective(PREFERENCES.of(caller))
    return _remembered[caller]


class Effective:
    def __init__(self, rows: Iterable[Preferences]) -> None:
        self._rows = sorted(rows, key=lambda row: not row.tenant)  # the tenant's before the site's

    @cached_property
    def provider(self) -> Sourced[str]:
        if chosen := self._stored("provider") or _configured(conf.PROVIDER):
            return chosen
        keys = ((name, self.key(name)) for name in conf.VENDOR_KEYS)
        hints = [*keys, ("openai_compatible", self.base_url("openai_compatible"))]
        named = (Sourced(name, hint.source, hint.name) for name, hint in hints if hint.value)
        return next(named, Sourced(""))

    def model(self, provider: str) -> Sourced[str]:
        if chosen := self._stored(f"{provider}_model") or _own(provider, conf.MODEL):
            return chosen
        if provider == "local":
            from copilot.providers.local import DEFAULT_MODEL

            return Sourced(DEFAULT_MODEL)
        return Sourced(next(iter(VENDORS[provider].models), ""))

    def base_url(self, provider: str) -> Sourced[str]:
        stored = self._stored("base_url") if provider == "openai_compatible" else None
        if chosen := stored or _own(provider, conf.BASE_URL):
            return chosen
        for name, _equals, url in (entry.partition("=") for entry in conf.PROVIDER_URLS.get()):
            if name == provider:
                return Sourced(url, conf.PROVIDER_URLS.source, conf.PROVIDER_URLS.name)
        if VENDORS[provider].is_cloud:
            return _configured(conf.CLOUD_URLS[provider]) or Sourced(clouds.default_url(provider))
        return Sourced(VENDORS[provider].base_url)

    def key(self, provider: str) -> Sourced[str]:
        for row, keys in zip(self._rows, self._keys, strict=True):
            if keys and provider in keys:
                return Sourced(keys[provider], _source(row))
            if provider == "openai_compatible" and row.base_url:
                return Sourced("")  # a key from further down was meant for another address
        vendors = conf.VENDOR_KEYS.get(provider) or conf.CLOUD_KEYS.get(provider)
        found = [_own(provider, conf.API_KEY), _configured(vendors) if vendors else None]
        given = [key for key in found if key]
        return min(given, key=lambda key: key.source != "setting", default=Sourced(""))

    @property
    def max_steps(self) -> Sourced[int]:
        return self._stored("max_steps") or _configured(MAX_STEPS) or Sourced(MAX_STEPS.default)

    @property
    def max_tokens(self) -> Sourced[int]:
        return self._stored("max_tokens") or _configured(MAX_TOKENS) or Sourced(MAX_TOKENS.default)

    @property
    def free_daily_limit(self) -> int:
        stored = self._stored("free_daily_limit")
        return int(stored.value) if stored else conf.FREE_DAILY_LIMIT.get()

    @property
    def maintenance_mode(self) -> bool:
        return any(row.maintenance_mode for row in self._rows)

    @property
    def allow_public_signup(self) -> bool:
        return any(row.allow_public_signup for row in self._rows)

    @property
    def has_unreadable_keys(self) -> bool:
        return None in self._keys

    @property
    def is_tenants_own_account(self) -> bool:
        """Whether the provider in force is called with a tenant's key, or at its address."""
        if not (provider := self.provider.value):
            return False
        return "tenant" in (self.key(provider).source, self.base_url(provider).source)

    def what_is_missing(self, provider: str = "", model: str = "") -> str:
        """Why the operator's provider cannot be called, or nothing if it can."""
        if self.has_unreadable_keys:
            # Going on with a key from further down would charge another account.
            return _(
                "The API keys saved in the copilot's preferences can no longer be decrypted. "
                "Restore the earlier encryption key, or enter them again."
            )
        if not (provider := provider or self.provider.value):
            return _(
                "No model is connected. Set ANTHROPIC_API_KEY, OPENAI_API_KEY, GOOGLE_API_KEY or "
                "OPENROUTER_API_KEY, set COPILOT_PROVIDER, or choose a provider under Copilot, "
                "Preferences in the admin."
            )
        if VENDORS[provider].is_cloud:
            return self._what_a_cloud_lacks(provider, model)
        lacking = {
            "COPILOT_MODEL": not (model or self.model(provider).value),
            "COPILOT_BASE_URL": provider != "local" and not self.base_url(provider).value,
        }
        if provider in conf.VENDOR_KEYS:
            lacking[conf.VENDOR_KEYS[provider].name] = not self.key(provider).value
        names = ", ".join(name for name, is_lacking in lacking.items() if is_lacking)
        message = _("%(provider)s is not connected. Set %(names)s, or use the admin's preferences.")
        return names and message % {"provider": VENDORS[provider].label, "names": names}

    def _what_a_cloud_lacks(self, provider: str, model: str) -> str:
        """Its credentials are looked for only when it is called."""
        place = {
            "azure": {conf.CLOUD_URLS["azure"].name: self.base_url(provider).value},
            "bedrock": {conf.AWS_REGION.name: conf.aws_region()},
            "vertex": {
                s.name: s.get() for s in (conf.GOOGLE_CLOUD_PROJECT, conf.GOOGLE_CLOUD_LOCATION)
            },
        }
        needed = {conf.MODEL.name: model or self.model(provider).value, **place[provider]}
        about = {"provider": VENDORS[provider].label, "extra": provider}
        if names := ", ".join(name for name, value in needed.items() if not value):
            return _("%(provider)s is not connected. Set %(names)s.") % {**about, "names": names}
        if not clouds.is_installed(provider, has_key=bool(self.key(provider).value)):
            message = _("%(provider)s needs the extra “%(extra)s” of django-embedded-copilot.")
            return message % about
        return ""

    @cached_property
    def _keys(self) -> list[dict[str, str] | None]:
        return [_keys_of(row) for row in self._rows]

    def _stored(self, name: str) -> Sourced[Any] | None:
        for row in self._rows:
            if (value := getattr(row, name, None)) not in ("", None):
                return Sourced(value, _source(row))
        return None


def _source(row: Preferences) -> str:
    return "tenant" if row.tenant else "site"


def _keys_of(row: Preferences) -> dict[str, str] | None:
    try:
        return row.get_keys()
    except UnreadableSecret:
        return None


def _configured(setting: Setting[T]) -> Sourced[T] | None:
    value = setting.get()
    is_given = value and setting.source != "default"
    return Sourced(value, setting.source, setting.name) if is_given else None


def _own(provider: str, setting: Setting[str]) -> Sourced[str] | None:
    """COPILOT_MODEL, _BASE_URL and _API_KEY are for the provider that the settings select."""
    with_key = (name for name, key in conf.VENDOR_KEYS.items() if key.get())
    selected = conf.PROVIDER.get() or next(with_key, "openai_compatible")
    return _configured(setting) if provider == selected else None
