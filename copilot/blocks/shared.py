"""SQL that someone else wrote and shared runs for a user who may not write their own."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from weakref import WeakKeyDictionary

from mcp_tools import Caller
from mcp_tools.features import Feature

# Each gives the SQL that others have shared with this caller, as the server has stored it.
shared_sql_sources: list[Callable[[Caller], Iterable[str]]] = []

_found: WeakKeyDictionary[Caller, tuple[set[str], Caller]] = WeakKeyDictionary()


def caller_for_sql(caller: Caller, sql: str) -> Caller:
    """Who to run this SQL as. Only its exact text makes it shared, so no client can claim that."""
    if caller.can(Feature.WRITE_SQL):
        return caller
    if caller not in _found:
        shared = {text for source in shared_sql_sources for text in source(caller)}
        _found[caller] = shared, replace(caller, runs_shared_query=True)
    shared, runner = _found[caller]
    return runner if sql in shared else caller
