"""The built wheel, in a new project outside the checkout, answers a question about Chinook."""

import csv
import json
import os
import site
import sqlite3
import subprocess
import sys
import sysconfig
import venv
from contextlib import closing

import pytest
from django.conf import settings

from copilot.testing import Answer

pytestmark = pytest.mark.real_model

SETTINGS = """
INSTALLED_APPS = ["copilot", "dashboards", "usage", "mcp_tools", *INSTALLED_APPS, "music"]
COPILOT_PROVIDER = "local"
COPILOT_REQUEST_DEADLINE_MS = 900_000
"""
URLS = """
from django.urls import include
urlpatterns.insert(0, path("copilot/", include("copilot.urls")))
"""
MANIFEST = """
import mcp_tools
from music.models import Album, Artist

@mcp_tools.register(Album, Artist)
class Tools(mcp_tools.ModelTools):
    fields = "__all__"
"""


def run(*command, cwd):
    ours = ("COPILOT_", "DJANGO_", "MCP_TOOLS_", "PYTHONPATH")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    return done.stdout


def install_wheel(folder):
    """Into a new environment that borrows this one's dependencies, but not its editable install."""
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, cwd=settings.BASE_DIR)
    venv.create(folder / "venv")
    python = folder / "venv" / "bin" / "python"
    pip = sys.executable, "-m", "pip", "--python", python
    run(*pip, "install", "--no-deps", "--no-compile", *folder.glob("*.whl"), cwd=folder)
    packages = sysconfig.get_path("purelib", "venv", {"base": folder / "venv"})
    with open(f"{packages}/dependencies.pth", "w") as paths:
        paths.write("\n".join(site.getsitepackages()))
    return python


def load_chinook(source, database):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.executescript((source / "schema.sqlite.sql").read_text("utf-8"))
        for path in source.glob("*.csv"):
            with path.open(encoding="utf-8", newline="") as file:
                header, *rows = csv.reader(file)
            insert = f"INSERT INTO {path.stem} VALUES ({', '.join('?' * len(header))})"
            connection.executemany(insert, ([cell or None for cell in row] for row in rows))


def test_a_new_project_answers_from_its_own_data(tmp_path, test_data):
    python = install_wheel(tmp_path)
    project = tmp_path / "store"

    def manage(*arguments):
        return run(python, "manage.py", *arguments, cwd=project)

    def append(name, text):
        with (project / name).open("a") as file:
            file.write(text)

    run(python, "-m", "django", "startproject", "store", cwd=tmp_path)
    load_chinook(test_data / "chinook", project / "db.sqlite3")
    manage("startapp", "music")
    # Reading the prompt takes most of the time, and each further table adds to it.
    append("music/models.py", manage("inspectdb", "Album", "Artist"))
    append("music/mcp_manifest.py", MANIFEST)
    append("store/settings.py", SETTINGS)
    append("store/urls.py", URLS)
    manage("migrate")
    origin = manage(
        "shell",
        "--verbosity=0",
        "--command=import copilot; User.objects.create_superuser('owner'); print(copilot.__file__)",
    )
    assert origin.startswith(str(tmp_path))

    events = manage("copilot_ask", "owner", "How many albums does Iron Maiden have?", "--json")
    answer = Answer([json.loads(line) for line in events.splitlines()])
    assert [block["rows"] for block in answer.blocks] == [[[21]]]
    assert "21" in answer.text
