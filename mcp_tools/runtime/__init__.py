"""Where work runs: one event loop in each process, and a few threads for the database.

- Tools run on MCP_TOOLS_THREADS threads, of which one user gets MCP_TOOLS_THREADS_PER_USER.
- The ledger, the quotas and the storing of turns have one thread fewer, and so never queue behind
  a tool. The turns' heartbeat has one more, while any turn runs.
- Under `copilot.asgi.wrap`, the middleware and view of a streaming request run on half as many
  threads as tools have, and one thread sends the 503s of an overloaded process.

With a psycopg pool, the number for tools is lowered until the first two groups together are fewer
than the pool. Each job releases its connection, unless CONN_MAX_AGE lets its thread keep it.

Python cannot end a thread, so a tool past its time limit is abandoned. Its query is cancelled, it
can start no other and cannot commit, and a spare thread takes its place. In a rush the spares hold
the next calls, so that a free place need not wait for the event loop.

Work that moves to the loop or to a thread gets a new context, which keeps only its trace.

On SQLite our transactions write first. One that reads and then writes fails at once when another
writer is ahead, instead of waiting.
"""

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
