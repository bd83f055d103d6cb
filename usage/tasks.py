from celery import shared_task

from usage import jobs, retention, rollups

rollup_usage = shared_task(name="usage.tasks.rollup_usage", **jobs.task_options())(rollups.roll_up)
prune_usage = shared_task(name="usage.tasks.prune_usage", **jobs.task_options())(
    retention.prune_ledger
)
