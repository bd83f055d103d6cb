import pytest
from celery import Celery
from django.conf import settings

from tests.support.services import wait_until
from tests.support.workers import celery_worker
from tests.usage.books import spend, spender
from usage.models import DailyUsage


@pytest.fixture
def worker_log(request, transactional_db):
    """The runnable project's worker, on this test's database."""
    with celery_worker(request) as log:
        yield log


def test_a_celery_worker_on_redis_runs_the_rollup_and_every_scheduled_job(
    worker_log, redis_url, ana
):
    for tokens in (100, 20, 3):
        spend(spender(ana), tokens)
    scheduled = [entry["task"] for entry in settings.CELERY_BEAT_SCHEDULE.values()]
    tasks = ["usage.tasks.rollup_usage", *scheduled]  # so the rollup runs twice at once
    with Celery(set_as_current=False) as app, app.connection_for_write(redis_url) as broker:
        for task in tasks:
            app.send_task(task, connection=broker)
    wait_until(lambda: worker_log.read_text().count("succeeded in") == len(tasks), "the tasks")
    assert DailyUsage.objects.values_list("calls", "prompt_tokens").get() == (3, 123)
