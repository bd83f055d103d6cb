from celery import shared_task

from dashboards.subscriptions import queue
from usage import jobs

BATCH = 20  # recipients for each task


@shared_task(name="dashboards.tasks.send_subscriptions", **jobs.task_options())  # type: ignore[untyped-decorator]
def send_subscriptions() -> None:
    """Hand what is due to the workers."""
    owed = queue.collect_owed()
    for start in range(0, len(owed), BATCH):
        deliver_subscriptions.delay(owed[start : start + BATCH])


@shared_task(name="dashboards.tasks.deliver_subscriptions", **jobs.task_options())  # type: ignore[untyped-decorator]
def deliver_subscriptions(recipient_ids: list[int]) -> None:
    queue.deliver(recipient_ids, until=jobs.deadline())
