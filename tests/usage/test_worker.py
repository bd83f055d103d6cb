import subprocess
import sys

from django.conf import settings

from tests.support.services import wait_until

SPEND = """
from tests.usage.books import spend, spender
from usage.models import DailyUsage, ModelCall
from usage.tasks import rollup_usage

assert not rollup_usage.app.conf.task_always_eager
for tokens in (100, 20, 3):
    spend(spender(User.objects.get(username="ana")), tokens)
rollup_usage.delay()
rollup_usage.delay()
print(DailyUsage.objects.count())
"""


def test_a_celery_worker_on_redis_runs_the_rollup(new_site, redis_url, tmp_path):
    site = new_site(REDIS_URL=redis_url)
    assert site.python(SPEND) == "0"

    log = tmp_path / "worker.log"
    command = [sys.executable, "-m", "celery", "--app=config", "worker", "--concurrency=2"]
    command += ["--loglevel=info", "--without-mingle", "--without-gossip"]
    with log.open("w") as output:
        worker = subprocess.Popen(
            command, cwd=settings.BASE_DIR, env=site.environment(), stdout=output, stderr=output
        )
    try:
        wait_until(lambda: log.read_text().count("succeeded in") == 2 or worker.poll() is not None)
    finally:
        worker.terminate()
        print(log.read_text())
        rolled_up = site.python("print(*DailyUsage.objects.values_list('calls', 'prompt_tokens'))")
        worker.wait()
    assert rolled_up == "(3, 123)"
