"""A write's transaction, which commits within the time limit or not at all."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, router, transaction
from django.db.models import Model

from mcp_tools.audit import log
from mcp_tools.audit.models import AuditEntry
from mcp_tools.encoding import to_json
from mcp_tools.execution.transactions import atomic_from_first_write, atomic_write
from mcp_tools.internals.statements import insert_each
from mcp_tools.runtime import release_connections
from mcp_tools.runtime.time_limit import TimeLimit
from mcp_tools.tools.base import Tool
from mcp_tools.tools.preview import Applied
from mcp_tools.tools.steps import Step, run_each


@dataclass
class Commit:
    """Once `is_done`, the call has succeeded and is audited, whatever fails afterwards."""

    time_limit: TimeLimit
    is_done: bool = False
    result: Any = None

    def write(
        self,
        steps: Sequence[Step],
        before: Callable[[], object] = lambda: None,
        after: Callable[[str | None, list[Applied]], object] = lambda database, applied: None,
        proposal: str = "",
    ) -> Any:
        """Run the steps, all or none. `before` and `after` run in their transaction."""
        database = _transaction_for(steps[0])
        with self._transaction(database, only_writes=steps[0].database is not None):
            before()
            applied = list(map(_as_applied, run_each(steps)))
            results = [to_json(item.result) for item in applied]
            self.result = results[0] if len(steps) == 1 else {"results": results}
            if database is None:
                self.time_limit.before_commit()
                self._mark_done()
            after(database, applied)
            entries = [
                log.entry_for(step.call, changes=to_json(item.changes) or None, proposal=proposal)
                for step, item in zip(steps, applied, strict=True)
            ]
            store_rows_with_write(database, AuditEntry, entries)
        self._mark_done()
        return self.result

    def _mark_done(self) -> None:
        self.is_done = True

    @contextmanager
    def _transaction(self, database: str | None, only_writes: bool) -> Iterator[None]:
        if database is None:
            release_connections()
            yield
            return
        with (atomic_write if only_writes else atomic_from_first_write)(database):
            # The first of the callbacks, since a host's may raise when the write is already there.
            transaction.on_commit(self._mark_done, database)
            with self.time_limit.interruptible(partial(_abort, connections[database].connection)):
                yield
            self.time_limit.before_commit()


def store_with_write(database: str | None, model: type[Model], store: Callable[[], object]) -> None:
    """Store our own row in the write's transaction, or else as soon as that has committed."""
    if database in (None, router.db_for_write(model)):
        store()
    else:
        transaction.on_commit(lambda: store(), database, robust=True)


def store_rows_with_write(
    database: str | None, model: type[Model], rows: Sequence[dict[str, Any]]
) -> None:
    """As in the admin's own bulk actions, only a single row is saved with its signals."""
    store = model(**rows[0]).save if len(rows) == 1 else partial(insert_each, model, rows)
    store_with_write(database, model, store)


def _transaction_for(step: Step) -> str | None:
    # A tool with a lane of its own waits on an outside service, and must hold no lock meanwhile.
    return step.database or (DEFAULT_DB_ALIAS if step.tool.lane == Tool.lane else None)


def _as_applied(returned: Any) -> Applied:
    return returned if isinstance(returned, Applied) else Applied(returned, {})


def _abort(driver: Any) -> None:
    """Roll back from another thread, so that a tool that hangs keeps none of its locks."""
    if cancel := getattr(driver, "cancel", None) or getattr(driver, "interrupt", None):
        cancel()
        driver.rollback()
