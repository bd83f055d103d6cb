import os
import signal
import subprocess
import sys

import pytest
from celery import Celery
from django.conf import settings
from django.db import connection

from tests.support.services import wait_until
from tests.usage.books import spend, spender
from usage.models import DailyUsage


@pytest.fixture
def worker_log(request, transactional_db, redis_url, tmp_path):
    """The runnable project's worker, on this test's database."""
    name = connection.settings_dict["NAME"]
    on_sqlite = connection.vendor == "sqlite"
    url = f"sqlite:///{name}" if on_sqlite else request.getfixturevalue("postgres").url(name)
    environment = {"DATABASE_URL": url, "REDIS_URL": redis_url, "VAR_DIR": str(tmp_path)}
    environment = {**os.environ, **environment, "DJANGO_SETTINGS_MODULE": "config.settings"}
    command = [sys.executable, "-m", "celery", "--app=config", "worker", "--concurrency=2"]
    command += ["--loglevel=info", "--without-mingle", "--without-gossip"]
    log = tmp_path / "worker.log"
    with log.open("w") as output:
        worker = subprocess.Popen(
            command,
            cwd=settings.BASE_DIR,
            env=environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    yield log
    os.killpg(worker.pid, signal.SIGKILL)  # with its pool; a warm shutdown takes seconds
    worker.wait()
    print(log.read_text())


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
