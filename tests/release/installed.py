"""A virtual environment outside the checkout, and a Django project that runs in it."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.services import free_port, wait_for_start

PACKAGE = "django-embedded-copilot"

# Starting Django takes longer than most commands do, so several share one process.
_SEVERAL_COMMANDS = """
import contextlib, io, json, sys
from django.core.management import execute_from_command_line
printed = []
for arguments in json.loads(sys.argv[1]):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        execute_from_command_line(["manage.py", *arguments])
    printed.append(output.getvalue().strip())
print(json.dumps(printed))
"""


def variables(**more):
    """This process's environment, less what would lead back to the checkout or its settings."""
    ours = ("COPILOT_", "DJANGO_", "MCP_TOOLS_", "PYTEST_", "PYTHON")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {name: str(value) for name, value in more.items()}


def attempt(*command, cwd=None, **more):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    return subprocess.run(command, cwd=cwd, env=variables(**more), **options)


def run(*command, cwd=None, **more):
    done = attempt(*command, cwd=cwd, **more)
    assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    return done.stdout


def uv(*arguments):
    return run(sys.executable, "-m", "uv", "--system-certs", *arguments)


def build(source, folder, *options):
    uv("build", "--python", sys.executable, "--out-dir", folder, *options, source)
    return next(folder.glob("*.whl"))


class Environment:
    def __init__(self, folder):
        uv("venv", "--python", sys.executable, folder)
        self.python = folder / "bin/python"

    def install(self, *arguments):
        """Install these, and remove every package that they do not need.

        Packages that stay keep their bytecode. Compiling it again would take most of the time.
        """
        uv("pip", "install", "--python", self.python, "--exact", *arguments)


class Project:
    """A folder with a `manage.py`. All that it imports is its own, or else installed."""

    def __init__(self, environment, folder, settings_module, **variables):
        self.python, self.folder, self.port = environment.python, folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.variables = {
            "DJANGO_SETTINGS_MODULE": settings_module,
            "PYTHONPATH": Path(__file__).parent / "sealed",
            **variables,
        }

    def run(self, *arguments, **more):
        return run(self.python, *arguments, cwd=self.folder, **self.variables | more)

    def manage(self, *commands, **more):
        """Run management commands, each a list of arguments, and return what each printed."""
        return json.loads(self.run("-c", _SEVERAL_COMMANDS, json.dumps(commands), **more))

    def failure_of(self, *arguments, **more):
        """What a management command says as it fails."""
        command = (self.python, "manage.py", *arguments)
        done = attempt(*command, cwd=self.folder, **self.variables | more)
        assert done.returncode != 0, done.stdout
        return done.stdout + done.stderr

    @contextmanager
    def serving(self, *arguments, **more):
        """Run a server on `port`. It is killed at the end, with no chance to tidy up."""
        log = self.folder / f"server-{self.port}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [self.python, *arguments],
                cwd=self.folder,
                env=variables(**self.variables | more),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        try:
            wait_for_start(process, self._is_listening, log)
            yield
        finally:
            process.kill()
            process.wait()
            print(log.read_text()[-8000:])  # pytest shows it if the test has failed

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
