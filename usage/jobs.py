"""Background jobs work in short transactions and stop on time; the next run does the rest."""

import time
from collections.abc import Callable
from typing import Any

from django.db import router
from django.db.models import QuerySet

from usage import conf

DELETE_BATCH = 500


def deadline() -> float:
    return time.monotonic() + conf.JOB_TIME_LIMIT_S.get()


def repeat(batch: Callable[[], int], until: float | None = None) -> int:
    """Run `batch` until it finds nothing to do or time is up, and add up what it did."""
    until = until or deadline()
    total = 0
    while count := batch():
        total += count
        if time.monotonic() >= until:
            break
    return total


def delete_in_batches(rows: QuerySet[Any], until: float | None = None) -> int:
    rows = rows.using(router.db_for_write(rows.model)).order_by()

    def batch() -> int:
        keys = list(rows.values_list("pk", flat=True)[:DELETE_BATCH])
        return rows.filter(pk__in=keys).delete()[1].get(rows.model._meta.label, 0)

    return repeat(batch, until)


def task_options() -> dict[str, Any]:
    """Celery's own limits, which end a job that hangs within a batch."""
    limit = conf.JOB_TIME_LIMIT_S.get()
    return {"soft_time_limit": limit + 30, "time_limit": limit + 60}
