import logging
from typing import Any, Literal, NotRequired

import redis
from django.db import router
from typing_extensions import TypedDict

from copilot import conf
from copilot.console import registry
from copilot.console.models import Console
from copilot.outside import listing
from copilot.outside.servers import memory_server
from copilot.preferences.selection import is_configured
from mcp_tools.api import ApiView, JsonAnswer, json_response, operation

logger = logging.getLogger(__name__)

# Some load balancers give a probe one second.
TIMEOUT_S = 0.5
# The chat works without these, and every process would lose them at the same moment.
DISPENSABLE = ("redis",)

Status = Literal["ok", "degraded", "failed", "unused"]


class ReadinessJson(TypedDict):
    ready: bool
    checks: dict[str, Status]
    error: NotRequired[str]
    message: NotRequired[str]


class ReadinessView(ApiView):
    """Open to anyone, so it says whether something fails and leaves the reason to the log."""

    tag = "Operators"

    @operation("getReadiness")
    def get(self, request: Any) -> JsonAnswer[ReadinessJson]:
        """Whether the site is ready; else 503."""
        checks = run_probes()
        is_ready = "failed" not in checks.values()
        answer: ReadinessJson = {"ready": is_ready, "checks": checks}
        if not is_ready:
            return json_response(
                {"error": "not_ready", "message": "A check failed.", **answer}, 503
            )
        return json_response(answer)


def run_probes() -> dict[str, Status]:
    results: dict[str, Status] = {}
    for name, probe in registry.probes.items():
        failure: Status = "degraded" if name in DISPENSABLE else "failed"
        try:
            passed = probe()
            results[name] = "unused" if passed is None else "ok" if passed else failure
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
