"""What a stranger does: install into an empty environment, add three lines, migrate, and ask."""

import os
import re
import subprocess
import sys
import venv
import zipfile

import pytest
from django.conf import settings

from tests.support.fake_providers import Call

pytestmark = pytest.mark.release
ROOT = settings.BASE_DIR


def run(*command, cwd, **more):
    ours = ("COPILOT_", "DJANGO_", "MCP_TOOLS_", "PYTHONPATH")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    done = subprocess.run(command, cwd=cwd, env=environment | more, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, cwd=ROOT)  # by way of the sdist
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_four_apps_and_all_that_they_need(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    apps = {"copilot", "dashboards", "mcp_tools", "usage"}
    assert {name.partition("/")[0] for name in names if ".dist-info" not in name} == apps
    for app in apps:
        assert {f"{app}/py.typed", f"{app}/locale/pt_BR/LC_MESSAGES/django.mo"} <= set(names)
    assert "copilot/locale/pt_BR/LC_MESSAGES/djangojs.mo" in names
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)
    assert any("/vendor/" in name and "licen" in name.lower() for name in names)
    assert "copilot/openapi.yaml" in names


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_readmes_three_lines_give_an_answer(source, wheel, tmp_path, fake_provider):
    venv.create(tmp_path / "venv", with_pip=True)
    python, project = tmp_path / "venv/bin/python", tmp_path / "mysite"
    package = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    run(python, "-m", "pip", "install", "--no-compile", package, cwd=tmp_path)
    run(python, "-m", "django", "startproject", "mysite", cwd=tmp_path)
    readme = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    for name, lines in re.findall(r"# (\w+\.py)\n([^#]*)", readme[0]):
        with (project / "mysite" / name).open("a") as file:
            file.write(f"from django.urls import include\n{lines}")

    def manage(*arguments):
        return run(python, "manage.py", *arguments, cwd=project, **fake_provider.settings)

    manage("migrate")
    assert "no issues" in manage("check")
    manage("shell", "--command", "User.objects.create_superuser('owner', 'owner@example.com')")
    fake_provider.queue(Call("show_table", {"sql": "SELECT email FROM auth_user"}), "One user.")
    answer = manage("copilot_ask", "owner", "Who are the users?")
    assert re.search(r"email\s+owner@\S+\s+One user\.", answer)
