"""Named locks that hold across processes, on any database, until the transaction ends."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import router, transaction
from django.db.utils import OperationalError

from mcp_tools.internals.statements import upsert
from usage.models import Lock

# Names share a fixed number of rows, so the table neither grows nor says anything of anyone.
ROWS = 4096
# A row of its own: a rollup holds it for long, and no turn may wait behind that.
ROLLUP = "rollup"

# PostgreSQL's lock timeout, statement timeout, deadlock and serialisation failure.
_WAIT_STATES = ("55P03", "57014", "40P01", "40001")
_MYSQL_WAIT_CODES = (1205, 1213)


def database() -> str:
    """The primary. Limits are never read from a replica, which may lag."""
    return router.db_for_write(Lock)


def take(*names: str) -> None:
    """Call this first in a transaction: it is also the write that SQLite needs to come first."""
    rows = {ROWS if name == ROLLUP else zlib.crc32(name.encode()) % ROWS for name in names}
    # All take them in one order, so that nobody deadlocks.
    upsert([Lock(row) for row in sorted(rows)], unique=["id"], changed=["taken"])


@contextmanager
def holding(*names: str) -> Iterator[None]:
    with transaction.atomic(database()):
        take(*names)
        yield


def gave_up_waiting(error: OperationalError) -> bool:
    """Whether the database works, and only tired of waiting for another transaction."""
    cause = error.__cause__
    return (
        getattr(cause, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
        or getattr(cause, "sqlstate", getattr(cause, "pgcode", "")) in _WAIT_STATES
        or any(code in error.args[:1] for code in _MYSQL_WAIT_CODES)
    )
