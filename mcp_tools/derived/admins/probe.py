"""An admin answers for one row at a time, and a table needs one answer for all its rows.

So the admin is asked about a stand-in that cannot be read. If it answers without trying to,
the answer holds for every row. Otherwise it is asked about each real one.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn, TypeVar

from django.db.models import Model, QuerySet

from mcp_tools import conf
from mcp_tools.internals.django import empty_row
from mcp_tools.internals.queries import annotations_of

T = TypeVar("T")
logger = logging.getLogger("mcp_tools")


class RowWasRead(BaseException):
    """A hook read the stand-in row. It is no `Exception`, so that the host does not catch it."""


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise RowWasRead


class _AnyKey:
    """Passes `if obj.pk`, and nothing that depends on which key it is."""

    __eq__ = __hash__ = __int__ = __str__ = _refuse


class _AnyValue(_AnyKey):
    __bool__ = _refuse


def for_every_row(rows: QuerySet[Any], ask: Callable[[Any], T]) -> list[T]:
    """The answers that the rows get. There are none if the rows are too many to ask about."""
    try:
        return [ask(_stand_in(rows))]
    except (RowWasRead, Exception):  # a real fault is raised again below
        limit = conf.ADMIN_ROW_CHECKS.get()
    found = list(rows[: limit + 1])
    if len(found) > limit:
        _warn_once(rows.model._meta.label)
        return []
    return [ask(row) for row in found or [None]]


def for_some_row(
    rows: QuerySet[Any], ask_stand_in: Callable[[Any], T], ask_real: Callable[[Any], T]
) -> T:
    """An answer that is only an example, at no query where the admin allows."""
    try:
        return ask_stand_in(_stand_in(rows))
    except (RowWasRead, Exception):
        row = next(iter(rows[:1]), None)
    return ask_real(row)


def with_fallback(hook: Callable[..., T], fallback: Callable[..., T]) -> Callable[..., T]:
    """Wrap an admin's hook, so that `fallback` answers when the hook reads the stand-in row."""

    def call(request: Any, obj: Any = None, *args: Any, **kwargs: Any) -> T:
        try:
            return hook(request, obj, *args, **kwargs)
        except (RowWasRead, Exception):
            if getattr(obj, "refresh_from_db", None) is not _refuse:
                raise
        return fallback(request, **kwargs)

    return call


@cache
def _warn_once(label: str) -> None:
    logger.warning(
        "The admin of %s decides row by row what it shows, for more rows than %s. "
        "Its tools show only the columns of its list. A manifest can show more.",
        *(label, conf.ADMIN_ROW_CHECKS.name),
    )


def _stand_in(rows: QuerySet[Any]) -> Model:
    model = rows.model
    row = empty_row(model)  # reading any field calls `refresh_from_db`
    row.refresh_from_db = _refuse
    vars(row).update({field.attname: _AnyKey() for field in model._meta.pk_fields})
    vars(row).update({name: _AnyValue() for name in annotations_of(rows)})
    return row  # type: ignore[no-any-return]
