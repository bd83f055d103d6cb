"""A dashboard of six widgets, mailed to 1,000 recipients by Celery while a user chats.

    python -m benchmarks.subscriptions [--recipients 1000] [--workers 1] [--scaling 80]

The site is the seeded demo on PostgreSQL under Daphne, with Redis and an SMTP server on loopback.
Every recipient sees all customers, and nothing is shared between their mails. A turn makes one tool
call, and its model answers at once. `--scaling` sends that many mails more, with one worker and
with two. Exits with 1 if a target is missed.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import psutil
import psycopg
from celery import Celery

from tests.support.fake_providers import Call, FakeProvider
from tests.support.servers import Site
from tests.support.services import Postgres, free_port, redis_server, wait_until
from tests.support.smtp import MailServer
from tests.support.workers import running_worker

ROOT = Path(__file__).resolve().parent.parent
TURN_TARGET, MEMORY_TARGET = 1.5, 1.1
PAUSE_S = 1  # between turns

PREPARE = """
from demo.dashboards import WIDGETS
from demo.seed.logins import MANAGERS
from copilot.blocks.spec import Spec
from dashboards.editing import save_dashboard
from dashboards.layout import Cell
from dashboards.widgets import save_widget
from mcp_tools import Caller

owner = Caller(User.objects.get(username="manager"))
table = {"type": "table", "title": "Overdue", "sql":
         "SELECT number, due_date, total FROM demo_invoice WHERE status = 'overdue' ORDER BY 2"}
specs = [*(spec for spec, _w, _h in WIDGETS[:5]), table]
layout = [Cell.of(save_widget(owner, Spec.model_validate(spec)).pk) for spec in specs]
dashboard = save_dashboard(owner, title="Six", layout=layout)
users = User.objects.bulk_create(
    User(username=f"u{n}", email=f"u{n}@bench.test", is_staff=True) for n in range(COUNT)
)
Group.objects.get(name=MANAGERS).user_set.add(*users)
for size in SIZES:
    group = Group.objects.create(name=f"{size} recipients")
    group.user_set.add(*users[:size])
    Share.objects.create(dashboard=dashboard, group=group)
    print([size, dashboard.pk, group.pk])
"""


class Counting(MailServer):
    """Keeps no mail, only who got one and when."""

    def keep(self, envelope):
        assert envelope.original_content.count(b"image/png") == 4, "a chart is missing"
        self.mails.append((envelope.rcpt_tos[0], time.monotonic(), len(envelope.original_content)))


class Bench:
    def __init__(self, stack, sizes):
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres, self.smtp = Postgres(), Counting()
        postgres.start()
        stack.callback(postgres.remove)
        self.smtp.start()
        stack.callback(self.smtp.stop)
        _process, self.redis_url = stack.enter_context(redis_server(self.folder, free_port()))
        self.provider = stack.enter_context(FakeProvider())
        environment = self.provider.settings | {
            "EMAIL_URL": f"smtp://127.0.0.1:{self.smtp.port}",
            "REDIS_URL": self.redis_url,
            "COPILOT_TURNS_PER_MINUTE": 1000,
        }
        url = postgres.create_database()
        self.site = Site(self.folder, url, "config.settings", environment, ROOT)
        stack.callback(self.site.close)
        self.site.manage("migrate")
        self.site.manage("seed_demo")
        made = self.site.python(f"COUNT, SIZES = {max(sizes)}, {set(sizes)}\n{PREPARE}")
        self.targets = {size: rest for size, *rest in map(json.loads, made.splitlines())}
        headers = {"Authorization": f"Bearer {self.site.token('manager')}"}
        client = httpx2.Client(
            base_url=self.site.serve().url, headers=headers, timeout=60, trust_env=False
        )
        self.client = stack.enter_context(client)

    def turn(self):
        """Its milliseconds."""
        time.sleep(PAUSE_S)
        self.provider.reset()
        self.provider.queue(Call("demo__list_invoice", {"limit": 10}), "Here they are.")
        start = time.perf_counter()
        assert (
            "Here they are."
            in self.client.post("/embed/v1/chat", json={"message": "Invoices?"}).text
        )
        return (time.perf_counter() - start) * 1000

    @contextmanager
    def sending(self, size, workers):
        """Gives the worker's processes, once they have been told to send."""
        dashboard, group = self.targets[size]
        body = {"dashboardId": dashboard, "groups": [group], "schedule": {"every": "month"}}
        made = self.client.post("/embed/v1/subscriptions", json=body).raise_for_status().json()
        with psycopg.connect(self.site.database_url) as connection:
            connection.execute("UPDATE copilot_dashboards_subscription SET next_at = now()")
        log = self.folder / "worker.log"
        with running_worker(ROOT, self.site.environment(), log, workers) as worker:
            wait_until(lambda: " ready." in log.read_text(), "the worker")
            with Celery() as app, app.connection_for_write(self.redis_url) as broker:
                app.send_task("dashboards.tasks.send_subscriptions", connection=broker)
            yield psutil.Process(worker.pid).children()
            wait_until(lambda: len(self.smtp.mails) >= size, "the mails", timeout=3 * size + 60)
        self.client.delete(f"/embed/v1/subscriptions/{made['id']}").raise_for_status()
        assert list(Counter(mail[0] for mail in self.smtp.mails).values()) == [1] * size

    def rate(self):
        """Mails a second, after the first few, for which each process also loads its libraries."""
        times = [at for _to, at, _size in self.smtp.take()][4:]
        return (len(times) - 1) / (times[-1] - times[0])


def measure(bench, recipients, workers):
    usual = [bench.turn() for _ in range(13)][3:]
    busy, memory = [], []
    with bench.sending(recipients, workers) as processes:
        wait_until(lambda: bench.smtp.mails, "the first mail")
        deadline = time.monotonic() + 3 * recipients
        while len(bench.smtp.mails) < recipients and time.monotonic() < deadline:
            busy.append(bench.turn())
            memory.append(
                (len(bench.smtp.mails), max(p.memory_info().rss for p in processes) / 1e6)
            )
        cpu_ms = 1000 * sum(sum(p.cpu_times()[:2]) for p in processes) / recipients
    size, rate = bench.smtp.mails[0][2] / 1000, bench.rate()
    print(f"{recipients} mails of {size:.0f} kB, {rate:.1f} a second, {cpu_ms:.0f} ms of CPU each")
    usual += [bench.turn() for _ in range(10)]
    early = next(megabytes for sent, megabytes in memory if sent >= recipients / 10)
    most = max(megabytes for _sent, megabytes in memory)
    print(f"memory: {early:.0f} MB after a tenth, at most {most:.0f} MB  {most / early:.2f}x")
    before, during = statistics.median(usual), statistics.median(busy)
    print(f"a turn: {before:.0f} ms usually, {during:.0f} ms meanwhile  {during / before:.2f}x")
    return most / early <= MEMORY_TARGET and during / before <= TURN_TARGET


def compare_workers(bench, size):
    rates = []
    for workers in (1, 2):
        with bench.sending(size, workers):
            pass
        rates.append(bench.rate())
    one, two = rates
    print(f"mails a second: {one:.1f} with one worker, {two:.1f} with two  {two / one:.2f}x")
    return two > one


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--recipients", type=int, default=1000)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--scaling", type=int, default=80)
    options = parser.parse_args()
    with ExitStack() as stack:
        bench = Bench(stack, list(filter(None, [options.recipients, options.scaling])))
        is_met = measure(bench, options.recipients, options.workers)
        return is_met & (not options.scaling or compare_workers(bench, options.scaling))


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
