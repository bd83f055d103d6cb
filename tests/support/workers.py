import os
import signal
import subprocess
import sys
from contextlib import contextmanager

from django.conf import settings
from django.db import connection


@contextmanager
def celery_worker(request, settings_module="config.settings", environment=()):
    """Two processes of the runnable project's worker, on this test's database. Gives its log."""
    folder, name = request.getfixturevalue("tmp_path"), connection.settings_dict["NAME"]
    on_sqlite = connection.vendor == "sqlite"
    url = f"sqlite:///{name}" if on_sqlite else request.getfixturevalue("postgres").url(name)
    environment = {
        **os.environ,
        "DATABASE_URL": url,
        "DJANGO_SETTINGS_MODULE": settings_module,
        "REDIS_URL": request.getfixturevalue("redis_url"),
        "VAR_DIR": str(folder),
        **dict(environment),
    }
    with running_worker(settings.BASE_DIR, environment, folder / "worker.log", 2):
        yield folder / "worker.log"
    print((folder / "worker.log").read_text())


@contextmanager
def running_worker(root, environment, log, processes):
    command = [sys.executable, "-m", "celery", "--app=config", "worker", "--loglevel=info"]
    command += [f"--concurrency={processes}", "--without-mingle", "--without-gossip"]
    with log.open("w") as output:
        worker = subprocess.Popen(
            command, cwd=root, env=environment, stdout=output, stderr=output, start_new_session=True
        )
    try:
        yield worker
    finally:
        os.killpg(worker.pid, signal.SIGKILL)  # with its pool; a warm shutdown takes seconds
        worker.wait()
