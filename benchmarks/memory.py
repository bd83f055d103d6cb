"""How much memory a long conversation and a long export take, each at two lengths.

    python -m benchmarks.memory [--postgresql]

Each turn shows a table of 1,000 rows, and each exported row has 12 columns and about 600 bytes.
A figure is the process's peak resident memory during a request, less what it held before. For a
command it is the peak, less that of the same command for a user who has no data. Linux only.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx2
import psutil
from django.conf import settings

from tests.support.environment import forget_the_developers_configuration
from tests.support.fake_providers import Call, FakeProvider
from tests.support.servers import Site
from tests.support.services import Postgres

TURNS = {"ana": 50, "admin": 500}
ROWS = (10_000, 100_000)
NOTES = """
note = Note.objects.filter(customer__rep__user__username="ana").values().first()
copies = (Note(**note | {"id": 10**6 + n, "text": f"{n:06} " * 70}) for n in range(100_000))
Note.objects.bulk_create(copies, batch_size=1000)
from django.contrib.auth.models import User
User.objects.create(username="nobody")
"""
TABLE = "SELECT id, created_at, SUBSTR(text, 1, 50) AS text FROM demo_note LIMIT 1000"
FIELDS = [
    *("id", "text", "created_at", "customer", "customer__name", "customer__id", "customer__rep"),
    *("customer__rep__id", "customer__rep__name", "customer__rep__team"),
    *("customer__rep__team__id", "customer__rep__team__name"),
]


def sources(rows):
    end = 10**6 + rows - 1
    more = ", ".join(f"id + {number} AS n{number}" for number in range(9))
    sql = f"SELECT id, text, created_at, {more} FROM demo_note WHERE id BETWEEN 1000000 AND {end}"
    listing = {"fields": FIELDS, "filters": {"id__gte": 10**6, "id__lte": end}}
    question = {"model": "demo.note", "measures": ["count"], "by": ["id"]}
    return {
        "SQL": {"tool": "query_db", "args": {"sql": sql}},
        "a list": {"tool": "demo.list_note", "args": listing},
        # One group for each row, in two columns. Totals need all the groups, so they are held.
        "a question": {"tool": "query_metrics", "args": question | {"filters": listing["filters"]}},
    }


def client(server, token):
    headers = {"Authorization": f"Bearer {token}"}
    url = f"{server.url}/embed/v1/"
    return httpx2.Client(base_url=url, headers=headers, timeout=600, trust_env=False)


def measure(server, chat, method, path, body=None):
    """The megabytes that a request takes, and those of its answer."""
    parent = psutil.Process(server.process.pid)
    folder = Path("/proc", str([parent, *parent.children()][-1].pid))

    def read(name):
        return int(re.search(rf"{name}:\s+(\d+)", (folder / "status").read_text())[1]) / 1024

    (folder / "clear_refs").write_text("5")  # resets the peak
    before = read("VmRSS")
    with chat.stream(method, path, json=body) as response:
        assert response.is_success, response.read()
        size = sum(map(len, response.iter_bytes()))
    return f"{read('VmHWM') - before:6.1f} MB ({size / 2**20:5.1f} MB sent)"


def peak_of(site, *arguments):
    command = [sys.executable, "manage.py", *arguments]
    process = subprocess.Popen(command, env=site.environment(), stdout=subprocess.DEVNULL)
    _pid, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


def report(name, figures):
    print(f"{name:32}", *figures, sep="   ", flush=True)


def fill(site, server, tokens, fake):
    for user, token in tokens.items():
        fake.queue(Call("query_db", {"sql": TABLE}), Call("show_table", {}), "Here they are.")
        answer = client(server, token).post("chat", json={"message": "Hi", "conversationId": user})
        assert '"type":"table"' in answer.text, answer.text
    calls = "; ".join(f"lengthen({user!r}, {turns})" for user, turns in TURNS.items())
    site.python(f"from tests.support.long_chat import lengthen; {calls}")


def requests(server, tokens):
    chats = {user: client(server, token) for user, token in tokens.items()}
    for name, method, body in [("open", "GET", None), ("rename", "PATCH", {"title": "Long"})]:
        figures = [measure(server, chats[u], method, f"conversations/{u}", body) for u in TURNS]
        report(f"{server.kind}: {name}", figures)
    for name in sources(0):
        bodies = [{"block": {"type": "table", "source": sources(rows)[name]}} for rows in ROWS]
        figures = [measure(server, chats["ana"], "POST", "blocks/export", body) for body in bodies]
        report(f"{server.kind}: CSV of {name}", figures)


def run(site, fake):
    site.manage("migrate")
    site.manage("seed_demo", "--scale=0.2")
    site.python(NOTES)
    tokens = {user: site.token(user) for user in TURNS}
    servers = [site.serve("daphne"), site.serve("gunicorn")]
    fill(site, servers[0], tokens, fake)
    print(f"At {' and '.join(map(str, TURNS.values()))} turns, or {ROWS[0]} and {ROWS[1]} rows:")
    for server in servers:
        client(server, tokens["ana"]).get("capabilities")  # loads the code
        requests(server, tokens)
    idle = peak_of(site, "export_copilot_data", "nobody")
    for name, *options in [["export_copilot_data"], ["erase_copilot_data", "--noinput"]]:
        report(name, [f"{peak_of(site, name, user, *options) - idle:6.1f} MB" for user in TURNS])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true")
    arguments = parser.parse_args()
    forget_the_developers_configuration()
    settings.configure(BASE_DIR=Path(__file__).parent.parent)
    with tempfile.TemporaryDirectory() as folder, FakeProvider() as fake, ExitStack() as stack:
        database = f"sqlite:///{folder}/db.sqlite3"
        if arguments.postgresql:
            postgres = Postgres()
            postgres.start()
            stack.callback(postgres.remove)
            database = postgres.create_database()
        limits = {"MCP_TOOLS_TIMEOUT_MS": 300_000}  # memory is measured here, and not time
        site = Site(Path(folder), database, "config.settings", fake.settings | limits)
        stack.callback(site.close)
        run(site, fake)


if __name__ == "__main__":
    main()
