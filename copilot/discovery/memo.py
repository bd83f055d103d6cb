"""What is worked out from a view of the site is shared by all the callers who have that view.

The view is what Django's permissions, the rules and the host's code have answered for this
caller in this turn. A changed right gives another view, so there is nothing to invalidate.
"""

from collections.abc import Hashable
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.utils.choices import BaseChoiceIterator

from mcp_tools import Caller
from mcp_tools.metrics.catalog import models_of
from mcp_tools.metrics.library import defined_for
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table

MAX_VIEWS = 256


def memo_for(caller: Caller) -> dict[str, Any]:
    """Keep nothing in it that refers to a caller. Call it inside `caller.activated()`."""
    access = caller.access
    asked_about = models_of(access)
    tables = dict.fromkeys([*asked_about.values(), *access.tables.values()])
    # A metric's definition may name a date.
    today = datetime.now(caller.time_zone).date()
    setting = caller.tenant, caller.language, caller.time_zone.key, today
    metrics = repr(defined_for(caller))
    return _memo((setting, metrics, tuple(asked_about), tuple(map(_view_of, tables))))


@lru_cache(maxsize=MAX_VIEWS)
def _memo(view: Hashable) -> dict[str, Any]:
    return {}


def _view_of(table: Table) -> Hashable:
    columns = tuple(map(_view_of_column, table.columns.values()))
    view = table.model, table.db_name, table.database, table.description, columns
    if (manifest := table.manifest) is None:
        return view
    words = tuple(manifest.metrics.items()), tuple(manifest.glossary.items())
    return view, manifest, manifest.time_field, words


def _view_of_column(column: Column) -> Hashable:
    # Choices that a function gives may differ from one call to the next.
    is_changing = isinstance(column.field.choices, BaseChoiceIterator)
    choices = tuple((str(v), str(label)) for v, label in column.choices) if is_changing else ()
    return column.name, column.is_masked, column.unit, bool(column.currency), choices
