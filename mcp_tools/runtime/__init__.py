"""Where work runs: one event loop in each process, and a few threads for the database."""

from mcp_tools.runtime.loop import spawn, wait_for
from mcp_tools.runtime.threads import in_database, in_lane, in_request_thread, release_connections

__all__ = [
    "in_database",
    "in_lane",
    "in_request_thread",
    "release_connections",
    "spawn",
    "wait_for",
]
