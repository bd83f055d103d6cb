from typing import Any

from django.core import checks
from django.core.exceptions import ImproperlyConfigured

from copilot import conf
from copilot.preferences.effective import Effective
from copilot.providers.headers import configured_headers
from copilot.providers.vendors import VENDORS, is_free
from mcp_tools.addresses import AddressRefused, parse_url

_SHORTEST_KEY = 32


@checks.register("copilot_providers")
def check_providers(**kwargs: Any) -> list[checks.CheckMessage]:
    """Of the settings alone, since checks also run before there is a database."""
    problems: list[checks.CheckMessage] = []
    settings = Effective([])
    is_started = settings.provider.value or conf.API_KEY.get() or conf.MODEL.get()
    if is_started and not conf.gateway_mode() and (missing := settings.what_is_missing()):
        hint = "Ignore this if the admin's preferences supply what is missing."
        problems.append(checks.Warning(missing, hint, id="copilot.W201"))

    moved = dict(entry.partition("=")[::2] for entry in conf.PROVIDER_URLS.get())
    named = {conf.ALLOWED_PROVIDERS: conf.ALLOWED_PROVIDERS.get(), conf.PROVIDER_URLS: list(moved)}
    try:
        named[conf.PROVIDER_HEADERS] = list(configured_headers())
    except ImproperlyConfigured as error:
        hint = "For example: anthropic=anthropic-workspace-id: wrkspc_01"
        problems.append(checks.Error(str(error), hint, id="copilot.E207"))
    for setting, names in named.items():
        if unknown := sorted(set(names) - set(VENDORS)):
            problem = f"{setting.name} names an unknown provider: {', '.join(unknown)}."
            problems.append(checks.Error(problem, f"Use {', '.join(VENDORS)}.", id="copilot.E202"))

    cloud = [url for name, url in conf.CLOUD_URLS.items() if name == settings.provider.value]
    urls = [
        (s.name, s.get())
        for s in (conf.BASE_URL, conf.GATEWAY_URL, conf.EMBED_STREAM_URL, *cloud)
        if s.get()
    ]
    for name, url in [*urls, *((conf.PROVIDER_URLS.name, url) for url in moved.values())]:
        try:
            parse_url(url)
        except AddressRefused as refusal:
            problems.append(checks.Error(f"{name} is not valid.", str(refusal), id="copilot.E203"))

    if paid := [model for model in conf.FREE_MODELS.get() if not is_free("openrouter", model)]:
        problem = f"COPILOT_FREE_MODELS names paid models, which are skipped: {', '.join(paid)}."
        problems.append(checks.Warning(problem, "Free ids end in :free.", id="copilot.W204"))

    if any(len(key) < _SHORTEST_KEY for key in conf.ENCRYPTION_KEYS.get()[:1]):
        problem = f"The first of COPILOT_ENCRYPTION_KEYS has under {_SHORTEST_KEY} characters."
        problems.append(checks.Warning(problem, "Try: openssl rand -hex 32", id="copilot.W205"))

    if conf.gateway_mode() and not conf.is_gateway_configured():
        problem = "A gateway mode is on without COPILOT_GATEWAY_URL and COPILOT_PROJECT_TOKEN."
        hint = "Mint the token on the gateway with issue_mcp_token."
        problems.append(checks.Warning(problem, hint, id="copilot.W206"))
    return problems
