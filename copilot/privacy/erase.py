from contextlib import ExitStack
from typing import Any

from django.db import models, router, transaction
from django.db.models import Q, QuerySet

from copilot.privacy.subjects import Subject, our_models, querysets_of, treatment_of, user_keys
from mcp_tools.internals.queries import any_of
from usage import anonymity


def erase(subject: Subject) -> None:
    """All or nothing. The user's account stays, and so does spend, with no name on it."""
    with ExitStack() as stack:
        for alias in sorted({router.db_for_write(model) for model in our_models()}):
            stack.enter_context(transaction.atomic(alias))
        # Afterwards none of the books' rows is the subject's. It also writes first, for SQLite.
        anonymity.forget(**subject.lookups)
        # Those with a treatment go first, while what they may want to keep is still there.
        for rows in sorted(
            querysets_of(subject), key=lambda rows: treatment_of(rows).erase is None
        ):
            (treatment_of(rows).erase or _erase_rows)(rows, subject)


def kept_rows(rows: QuerySet[Any], subject: Subject) -> QuerySet[Any]:
    """As when a user is deleted, a row that is meant to outlive them only loses their key."""
    if kept := treatment_of(rows).kept:
        return kept(rows, subject)
    if subject.user is None or not (keys := _nullable_user_keys(rows)):
        return rows.none()
    return rows.filter(any_of([Q((name, subject.user.pk)) for name in keys]))


def _erase_rows(rows: QuerySet[Any], subject: Subject) -> None:
    if subject.user is not None:
        for name in _nullable_user_keys(rows):
            rows.filter(**{name: subject.user.pk}).update(**{name: None})
    rows.delete()


def _nullable_user_keys(rows: QuerySet[Any]) -> list[str]:
    keys = map(rows.model._meta.get_field, user_keys(rows.model))
    return [key.name for key in keys if key.remote_field.on_delete is models.SET_NULL]
