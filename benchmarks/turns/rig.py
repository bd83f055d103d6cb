"""A throwaway PostgreSQL, the fake provider, and the servers under test, all on loopback."""

import asyncio
import json
import os
import resource
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import django
from django.db import connection

from benchmarks.turns.load import Load
from tests.support.environment import forget_the_developers_configuration
from tests.support.services import Postgres, documented_nginx, free_port, redis_server, wait_until

SERVERS = {
    "floor": ("benchmarks.turns.floor:application", {}),
    "plain loop": ("tests.odd_host.asgi:application", {"BENCH_PLAIN_LOOP": "1"}),
    "product": ("config.asgi:application", {}),
}
WITHOUT_WRAP = {"product without wrap": ("tests.odd_host.asgi:application", {})}


class Rig(ExitStack):
    def set_up(self):
        # A thousand streams take two thousand sockets.
        _soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 16_384), hard))
        postgres = Postgres(max_connections=400)
        postgres.start()
        self.callback(postgres.remove)
        self.database_url = postgres.create_database()
        port = free_port()
        self.enter_context(_process(port, "benchmarks.turns.provider", str(port)))
        forget_the_developers_configuration()
        os.environ.update(
            DJANGO_SETTINGS_MODULE="benchmarks.turns.settings",
            DATABASE_URL=self.database_url,
            VAR_DIR=self.enter_context(tempfile.TemporaryDirectory()),
            COPILOT_PROVIDER="openai_compatible",
            COPILOT_BASE_URL=f"http://127.0.0.1:{port}/v1",
            COPILOT_MODEL="bench",
            COPILOT_TURNS_PER_MINUTE="100000",  # still counted, but never reached
        )
        django.setup()
        self.callback(connection.close_pool)
        from benchmarks.turns import data

        self.headers = data.prepare()

    @contextmanager
    def serve(self, name, headers=None, **environment):
        application, own = (SERVERS | WITHOUT_WRAP)[name]
        port = free_port()
        options = ["-v", "0", "-b", "127.0.0.1", "-p", str(port), application]
        environment = {**own, **environment, "PGAPPNAME": f"bench-{port}"}
        with _process(port, "daphne", *options, **environment) as process:
            yield Load(port, process, headers or self.headers, self.database_url)

    @contextmanager
    def behind_nginx(self, processes):
        """The product's processes, sharing a Redis, behind the manual's nginx."""
        with ExitStack() as stack:
            folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
            _redis, url = stack.enter_context(redis_server(folder, free_port()))
            loads = [
                stack.enter_context(self.serve("product", REDIS_URL=url)) for _ in range(processes)
            ]
            for load in loads:
                asyncio.run(load.one_by_one(5))  # warm
            stack.enter_context(documented_nginx(folder, port, [load.port for load in loads]))
            yield Load(port, loads[0].process, self.headers, self.database_url)

    def stock_sqlite(self):
        """The environment of a site on SQLite with Django's default options, and its users."""
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        environment = {"DATABASE_URL": f"sqlite:///{folder}/db.sqlite3", "BENCH_STOCK": "1"}
        code = (
            "import django, json; django.setup(); from benchmarks.turns import data;"
            "print(json.dumps(data.prepare()))"
        )
        printed = subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | environment
        )
        return environment, json.loads(printed.splitlines()[-1])


@contextmanager
def _process(port, module, *arguments, **environment):
    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [sys.executable, "-m", module, *arguments]
    with subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.DEVNULL
    ) as child:
        try:
            wait_until(is_listening, module)
            yield child
        finally:
            child.kill()
