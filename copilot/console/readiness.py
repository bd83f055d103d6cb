import logging
from typing import Any

import redis
from django.db import router
from django.http import HttpResponse

from copilot import conf
from copilot.console import registry
from copilot.console.models import Console
from copilot.outside import listing
from copilot.outside.servers import memory_server
from copilot.preferences.selection import is_configured
from mcp_tools.api import ApiView, json_response

logger = logging.getLogger(__name__)

# Some load balancers give a probe one second.
TIMEOUT_S = 0.5
# The chat works without these, and every process would lose them at the same moment.
DISPENSABLE = ("redis",)


class ReadinessView(ApiView):
    """Open to anyone, so it says whether something fails and leaves the reason to the log."""

    def get(self, request: Any) -> HttpResponse:
        checks = run_probes()
        is_ready = "failed" not in checks.values()
        answer = {"ready": is_ready, "checks": checks}
        if not is_ready:
            return json_response(
                {"error": "not_ready", "message": "A check failed.", **answer}, 503
            )
        return json_response(answer)


def run_probes() -> dict[str, str]:
    results = {}
    for name, probe in registry.probes.items():
        failure = "degraded" if name in DISPENSABLE else "failed"
        try:
            results[name] = {True: "ok", False: failure, None: "unused"}[probe()]
        except Exception as error:
            logger.warning("The readiness check “%s” failed: %s", name, error)
            results[name] = failure
    return results


@registry.probe("memory")
def memory_answers() -> bool | None:
    if not conf.MEMORY_MCP_REQUIRED.get():
        return None
    if server := memory_server():
        listing.ask_now(server)
    return server is not None and not server.error


@registry.probe("database")
def _database() -> bool:
    # A real table, so that a database which is not migrated is not ready either.
    Console.objects.using(router.db_for_write(Console)).exists()
    return True


@registry.probe("redis")
def _redis() -> bool | None:
    if not (url := conf.REDIS_URL.get()):
        return None
    timeouts = {"socket_timeout": TIMEOUT_S, "socket_connect_timeout": TIMEOUT_S}
    with redis.Redis.from_url(url, **timeouts) as client:
        return bool(client.ping())


@registry.probe("provider")
def _provider() -> bool:
    return is_configured()
