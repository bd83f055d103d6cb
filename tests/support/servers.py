"""The runnable project as real processes, on loopback ports and databases of their own.

    def test_two_processes_share_a_database(new_site):
        site = new_site(COPILOT_MAX_STEPS=2)
        first, second = site.serve(), site.serve("gunicorn")
        token = site.token("ana")

A module that shares one site uses `new_module_site`. Servers are killed with the fixture, and
their logs are added to the report of a test that fails.
"""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from functools import cache
from http.client import HTTPConnection, HTTPException

import psycopg
import pytest
from django.conf import settings

from tests.support.services import free_port, wait_for_start

SEED_SCALE = "0.2"

_COMMANDS = {
    "daphne": "-m daphne -b 127.0.0.1 -p {port} config.asgi:application",
    # As a host has it that does not use `copilot.asgi.wrap`.
    "plain-daphne": "-m daphne -b 127.0.0.1 -p {port} tests.odd_host.asgi:application",
    "gunicorn": "-m gunicorn -b 127.0.0.1:{port} --threads 32 --no-control-socket config.wsgi",
    "runserver": "manage.py runserver --noreload 127.0.0.1:{port}",
    "serve_demo": "manage.py serve_demo --port {port}",
}
# A short command spends a third of its time looking for garbage, as it starts and as it exits.
_MANAGE = (
    "import atexit, gc, runpy; gc.set_threshold(50_000); atexit.register(gc.freeze);"
    "runpy.run_path('manage.py', run_name='__main__')"
)
_running = []


class Server:
    def __init__(self, kind, environment, folder, root):
        self.kind, self.port = kind, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = folder / f"{kind}-{self.port}.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, *_COMMANDS[kind].format(port=self.port).split()],
                cwd=root,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # so that `kill` reaches gunicorn's workers
            )
        _running.append(self)

    def wait_until_ready(self):
        wait_for_start(self.process, self._answers, self._log)

    def log(self):
        return self._log.read_text()

    def kill(self):
        """End it as a crash would, with no chance to tidy up."""
        if self in _running:
            _running.remove(self)
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def _answers(self):
        # Higher-level clients load every CA certificate first, which is too slow for polling.
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            try:
                connection.request("GET", "/static/demo/icon.svg")
                connection.getresponse().read()
            except (OSError, HTTPException):
                return False
        return True


class Site:
    """One database and one environment, for any number of servers and commands."""

    def __init__(self, folder, database_url, settings_module, environment, root=None):
        self.folder, self.database_url = folder, database_url
        self.root = root or settings.BASE_DIR  # the checkout whose code it runs
        self._servers = []
        self._environment = {
            "DATABASE_URL": database_url,
            "DJANGO_SETTINGS_MODULE": settings_module,
            "PYTHONPATH": self.root,
            "PYTHONUNBUFFERED": "1",
            "VAR_DIR": folder,
            **environment,
        }

    def environment(self, **more):
        return {name: str(value) for name, value in (os.environ | self._environment | more).items()}

    def connect_through(self, url):
        """Have later processes reach the database at this URL. `rows` still goes directly."""
        self._environment["DATABASE_URL"] = url

    def serve(self, kind="daphne", **environment):
        """Start one of the `_COMMANDS`, and wait until it answers."""
        server = Server(kind, self.environment(**environment), self.folder, self.root)
        self._servers.append(server)
        server.wait_until_ready()
        return server

    def manage(self, *arguments, check=True, **environment):
        """Run a management command, and return its `CompletedProcess`."""
        done = subprocess.run(
            [sys.executable, "-c", _MANAGE, *arguments],
            cwd=self.root,
            env=self.environment(**environment),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0 or not check, f"{arguments}:\n{done.stdout}{done.stderr}"
        return done

    def python(self, code):
        """Run code with the models imported, and return what it printed."""
        return self.manage("shell", "--verbosity=0", "--command", code).stdout.strip()

    def rows(self, sql):
        """Ask the database directly, which saves starting a process."""
        is_sqlite = self.database_url.startswith("sqlite")
        connect = sqlite3.connect if is_sqlite else psycopg.connect
        with closing(connect(self.database_url.removeprefix("sqlite:///"))) as connection:
            return connection.execute(sql).fetchall()

    def token(self, username, *options):
        options = ("--scopes=read,write,approve", "--skip-checks", *options)
        return self.manage("issue_mcp_token", username, *options).stdout.strip()

    def close(self):
        for server in self._servers:
            server.kill()


@pytest.fixture(scope="session")
def _site_factory(request, tmp_path_factory, database_vendor):
    def build(database, settings_module, environment, original=None):
        folder = tmp_path_factory.mktemp("site")
        if database == "postgresql":
            template = [original.database_url] if original else []
            url = request.getfixturevalue("postgres").create_database(*template)
        else:
            url = f"sqlite:///{folder}/db.sqlite3"
            for file in original.folder.glob("db.sqlite3*") if original else []:
                shutil.copy(file, folder)
        return Site(folder, url, settings_module, environment)

    @cache
    def seeded(database, settings_module):
        site = build(database, settings_module, {})
        site.python(
            "from django.core.management import call_command as call;"
            "call('migrate');"
            "call('migrate', run_syncdb=True);"  # second, so that test apps can refer to users
            f"call('seed_demo', scale={SEED_SCALE}, verbosity=0)"
        )
        return site

    def create(database=database_vendor, settings="config.settings", **environment):
        return build(database, settings, environment, seeded(database, settings))

    return create


def _sites(_site_factory):
    """`(database=--database, settings="config.settings", **environment)` gives a seeded `Site`."""
    sites = []

    def new(*arguments, **options):
        sites.append(_site_factory(*arguments, **options))
        return sites[-1]

    yield new
    for site in sites:
        site.close()


new_site = pytest.fixture(_sites, name="new_site")
new_module_site = pytest.fixture(_sites, name="new_module_site", scope="module")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        report.sections += [(f"{s.kind} at {s.url}", s.log()[-8000:]) for s in _running]
    return report
