"""An admin answers for one row at a time, and a table needs one answer for all its rows.

So the admin is asked about a stand-in that cannot be read. If it answers without trying to,
the answer holds for every row. Otherwise it is asked about each real one.
"""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from django.db.models import Model, QuerySet
from django.db.models.base import ModelState

from mcp_tools.derived import conf

T = TypeVar("T")


class RowWasRead(BaseException):
    """Not an `Exception`, so that no handler of the host's takes it for a missing value."""


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise RowWasRead


class _AnyKey:
    """Passes `if obj.pk`, and nothing that depends on which key it is."""

    __eq__ = __hash__ = __int__ = __str__ = _refuse


def for_every_row(rows: QuerySet[Any], ask: Callable[[Any], T]) -> list[T]:
    """The answers that the rows get. There are none if the rows are too many to ask about."""
    try:
        return [ask(_stand_in(rows.model))]
    except (RowWasRead, Exception):  # a real fault is raised again below
        limit = conf.ADMIN_ROW_CHECKS.get()
    found = list(rows[: limit + 1])
    return [] if len(found) > limit else [ask(row) for row in found or [None]]


def with_a_real_row_if_needed(rows: QuerySet[Any], hook: Callable[..., T]) -> Callable[..., T]:
    """For a hook that commonly reads its row, to decide something other than what is shown."""

    def call(request: Any, obj: Any = None, *args: Any, **kwargs: Any) -> T:
        try:
            return hook(request, obj, *args, **kwargs)
        except (RowWasRead, Exception):
            if getattr(obj, "refresh_from_db", None) is not _refuse:
                raise
        return hook(request, next(iter(rows[:1]), None), *args, **kwargs)

    return call


def _stand_in(model: type[Model]) -> Model:
    # With no `__init__` every field is deferred, and reading one calls `refresh_from_db`.
    row: Any = model.__new__(model)
    row._state = ModelState()
    row._state.adding = False
    row.refresh_from_db = _refuse
    vars(row).update({field.attname: _AnyKey() for field in model._meta.pk_fields})
    return row  # type: ignore[no-any-return]
