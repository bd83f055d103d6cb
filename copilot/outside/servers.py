"""Which servers a tenant has: the one from the settings, the site's, and then its own."""

import logging
from contextlib import suppress
from functools import lru_cache

from django.core.exceptions import ValidationError
from django.db import DatabaseError

from copilot import conf
from copilot.outside.cleaning import clean_header, clean_url
from copilot.outside.models import MEMORY_SLUG, McpServer

logger = logging.getLogger(__name__)


def servers_for(tenant: str) -> list[McpServer]:
    memory = memory_server()
    rows = McpServer.objects.filter(enabled=True, tenant__in={"", tenant}).order_by("tenant", "pk")
    try:
        registered = [row for row in rows if not is_hidden(row)]
    except DatabaseError:
        logger.exception("The registered MCP servers could not be read.")
        registered = []
    return [memory, *registered] if memory else registered


def is_hidden(row: McpServer) -> bool:
    memory = memory_server()
    return memory is not None and row.url.rstrip("/") == memory.url.rstrip("/")


def memory_server() -> McpServer | None:
    """Never saved. None if it is not set, or is set wrongly, which a system check reports."""
    if url := conf.MEMORY_MCP_URL.get():
        with suppress(ValidationError):
            return _unsaved(
                url,
                conf.MEMORY_MCP_TRANSPORT.get(),
                conf.MEMORY_MCP_AUTH_HEADER.get(),
                *conf.MEMORY_MCP_READ_ONLY_TOOLS.get(),
            )
    return None


@lru_cache(maxsize=1)
def _unsaved(url: str, transport: str, header: str, *read_only_tools: str) -> McpServer:
    server = McpServer(
        name="Memory",
        slug=MEMORY_SLUG,
        url=clean_url(url, look_up=False),
        transport=transport,
        read_only_tools=list(read_only_tools),
    )
    server.set_auth_header(clean_header(header))
    return server
