"""Throwaway PostgreSQL, Redis and other servers on loopback, started when a test needs them."""

import itertools
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import redis
from django.db import connection
from psycopg import sql


def unavailable(reason):
    """Skip the test, or fail it where every test has to run."""
    if os.environ.get("COPILOT_TESTS_REQUIRE_ALL") == "1":
        pytest.fail(f"{reason}, and COPILOT_TESTS_REQUIRE_ALL=1 forbids skipping", pytrace=False)
    pytest.skip(reason)


def require_program(*names):
    """The path of the first of these programs that is installed."""
    for name in names:
        if path := shutil.which(name):
            return path
    unavailable(f"{names[0]} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what="the condition", timeout=90):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}.")
        time.sleep(0.05)
    return value


def wait_for_start(process, is_ready, log):
    """Wait until a server answers. If it dies or hangs instead, fail with its log."""
    try:
        wait_until(lambda: process.poll() is not None or is_ready(), f"{process.args[0]} to start")
    except TimeoutError:
        process.kill()
        process.wait()
    if process.poll() is not None:
        raise RuntimeError(f"{process.args} did not start:\n{log.read_text()}")


class Postgres:
    def __init__(self, max_connections=200):
        self._max_connections = max_connections
        # Debian keeps the server's programs off the PATH.
        debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")), reverse=True)
        self._programs = Path(require_program("initdb", *debian)).resolve().parent
        self._folder = Path(tempfile.mkdtemp(prefix="copilot-postgres-"))
        self._numbers = itertools.count(1)
        self.port = free_port()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8"]
        if self._spawn("initdb", *options, "--no-sync").wait():
            raise RuntimeError(f"initdb failed:\n{self._log.read_text()}")

    def start(self):
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": self._max_connections,
            "timezone": "UTC",
            "fsync": "off",
            "full_page_writes": "off",
            "synchronous_commit": "off",
        }
        self._process = self._spawn("postgres", *(f"--{k}={v}" for k, v in settings.items()))
        wait_for_start(self._process, self._is_ready, self._log)

    def stop(self):
        self._process.send_signal(signal.SIGINT)  # "fast": don't wait for clients to leave
        self._process.wait()

    def restart(self):
        """Drop every connection, keeping the port and the data."""
        if connection.vendor == "postgresql":  # the tests' own database is on this server too
            connection.close()
            connection.close_pool()
        self.stop()
        self.start()

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, name="postgres"):
        return f"postgres://postgres@127.0.0.1:{self.port}/{name}"

    def create_database(self, template_url="template1"):
        """Make a database, empty or a copy of another, and return its URL."""
        name = f"fresh_{next(self._numbers)}"
        names = map(sql.Identifier, (name, template_url.rpartition("/")[2]))
        with psycopg.connect(self.url(), autocommit=True) as server:
            server.execute(sql.SQL("CREATE DATABASE {} TEMPLATE {}").format(*names))
        return self.url(name)

    @property
    def _log(self):
        return self._folder / "log"

    def _spawn(self, program, *arguments):
        command = [self._programs / program, "-D", self._folder / "data", *arguments]
        with self._log.open("a") as log:
            return subprocess.Popen(
                command, user=self._user, cwd=self._folder, stdout=log, stderr=log
            )

    def _is_ready(self):
        try:
            psycopg.connect(self.url(), connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    server.start()
    yield server
    server.remove()


@contextmanager
def pgbouncer(postgres):
    """Gives the port of a PgBouncer in transaction mode, in front of all the server's databases.

    It resets a connection after each transaction, so whatever relies on a session fails every time
    and not only under load.
    """
    program, port = require_program("pgbouncer", "/usr/sbin/pgbouncer"), free_port()
    with tempfile.TemporaryDirectory(prefix="copilot-pgbouncer-") as name:
        folder = Path(name)
        folder.chmod(0o755)  # It refuses to run as root, so another user may have to read this.
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 4\n"
            "server_round_robin = 1\nserver_reset_query_always = 1\n"
        )
        with (folder / "log").open("w") as log:
            user = "nobody" if os.geteuid() == 0 else None
            command = [program, folder / "pgbouncer.ini"]
            process = subprocess.Popen(command, user=user, cwd=folder, stdout=log, stderr=log)
        try:
            wait_for_start(
                process, lambda: "process up" in Path(log.name).read_text(), Path(log.name)
            )
            yield port
        finally:
            process.kill()
            process.wait()


@contextmanager
def documented_nginx(folder, port, upstream_ports):
    """nginx as docs/deployment.md sets it up, in front of these servers."""
    program = require_program("nginx", "/usr/sbin/nginx")
    manual = (Path(__file__).parents[2] / "docs/deployment.md").read_text()
    block = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
    servers = "".join(f"server 127.0.0.1:{each}; " for each in upstream_ports)
    block = re.sub(r"(server 127.0.0.1:80\d\d; )+", servers, block)
    block = block.replace("listen 80", f"listen 127.0.0.1:{port}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{ worker_connections 4096; }}"
        f"http {{ access_log off; gzip on; gzip_types *; {folders} {block} }}"
    )
    with subprocess.Popen([program, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            wait_until(lambda: (folder / "pid").exists() or process.poll() is not None)
            yield
        finally:
            process.terminate()


@contextmanager
def redis_server(folder, port):
    """Gives its process and its URL."""
    program, log = require_program("redis-server"), folder / "redis.log"
    url = f"redis://127.0.0.1:{port}/0"
    options = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--logfile", log]
    process = subprocess.Popen([program, *options], cwd=log.parent)

    def is_ready():
        try:
            with redis.Redis.from_url(url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False

    try:
        wait_for_start(process, is_ready, log)
        yield process, url
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    with redis_server(tmp_path_factory.mktemp("redis"), free_port()) as (_process, url):
        yield url
