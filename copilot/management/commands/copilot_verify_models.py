from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import ObjectDoesNotExist
from django.core.management.base import BaseCommand, CommandError

from copilot import conf
from copilot.preferences import codex, routes
from copilot.preferences.effective import Effective, preferences_for
from copilot.preferences.metering import LedgerMeter
from copilot.preferences.verification import Verdict, verify, verify_default
from copilot.providers.endpoint import Endpoint
from copilot.providers.vendors import FREE_ROTATE
from mcp_tools import Caller
from mcp_tools.errors import Refusal


class Command(BaseCommand):
    help = "Ask models to call a tool, and report for each: tools, text only, or error."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("models", nargs="*", help="by default, each connected provider's own")
        parser.add_argument("--tenant", default="")
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--provider", choices=conf.PROVIDERS, default="")
        which.add_argument("--free", action="store_true", help="OpenRouter's free pool")
        which.add_argument("--user", help="the provider that this user has chosen, Codex included")
        which.add_argument("--codex", type=Path, metavar="AUTH_JSON", help="a login, as a file")

    def handle(self, *args: Any, **options: Any) -> None:
        failures = 0
        try:
            for name, verdict in self._verdicts(options):
                line = f"{verdict.kind:<10} {name}  {verdict.detail} {verdict.report}"
                self.stdout.write(line.rstrip())
                failures += verdict.kind == "error"
        except Refusal as refusal:
            raise CommandError(refusal.message) from None
        if failures:
            raise CommandError(f"Models that failed: {failures}")

    def _verdicts(self, options: dict[str, Any]) -> Iterator[tuple[str, Verdict]]:
        caller = _caller(options["user"], options["tenant"])
        preferences, meter = preferences_for(caller.tenant), LedgerMeter(caller, "verify")
        provider, models = options["provider"], options["models"]
        if options["free"]:
            provider, models = "openrouter", models or [FREE_ROTATE]

        if options["codex"]:
            chosen = [_codex(options["codex"], model, preferences) for model in models or [""]]
        elif options["user"]:
            route = routes.chosen_route(caller, preferences)
            if route is None or models:
                raise CommandError("--user takes no models, and a user who has chosen a provider.")
            chosen = [route]
        elif provider or models:
            endpoints = (routes.server_endpoint(preferences, provider, m) for m in models or [""])
            chosen = list(map(routes.Route, endpoints))
        else:
            yield from verify_default(preferences, meter)
            chosen = [
                routes.Route(routes.server_endpoint(preferences, name))
                for name in routes.offered_providers(preferences)
                if name != preferences.provider.value
                and routes.has_server_access(name, preferences)
            ]
        for route in chosen:
            yield from verify(route, meter)


def _caller(username: str | None, tenant: str) -> Caller:
    if username is None:
        nobody = Caller(AnonymousUser(), tenant)
        nobody.unit, nobody.groups = "", []  # the host's adapter expects a real user
        return nobody
    try:
        return Caller(get_user_model()._default_manager.get_by_natural_key(username), tenant)
    except ObjectDoesNotExist:
        raise CommandError(f"There is no user named {username}.") from None


def _codex(path: Path, model: str, preferences: Effective) -> routes.Route:
    """A route with no stored row, since refreshing its token would sign the Codex CLI out."""
    if not conf.CODEX_EXPERIMENTAL.get():
        raise CommandError("Codex is off. COPILOT_CODEX_EXPERIMENTAL turns it on.")
    try:
        login = codex.normalise(path.read_text(errors="replace"))
    except OSError as error:
        raise CommandError(f"Could not read {path}: {error.strerror}") from None
    model, url = model or preferences.model("codex").value, preferences.base_url("codex").value
    return routes.Route(Endpoint("codex", model, url, login), "user")
