"""What a stranger does: install, add the README's lines, migrate, and ask over HTTP."""

import re
import tomllib
import zipfile

import httpx2
import pytest
from django.conf import settings

from tests.release.first_release import APPS, git
from tests.release.installed import PACKAGE, Project, run, uv
from tests.support.fake_providers import Call, clouds
from tests.support.live_chat import LiveChat

pytestmark = pytest.mark.release

ROOT = settings.BASE_DIR
METADATA = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

SETTINGS = """
import environ
DATABASES["default"] = environ.Env().db_url("DATABASE_URL", f"sqlite:///{BASE_DIR}/db.sqlite3")
INSTALLED_APPS += ["mysite"]
"""
# The site's data is the admin's own history, of which each user may see their own entries.
MANIFEST = """
import mcp_tools
from django.contrib.admin.models import LogEntry

@mcp_tools.register(LogEntry)
class HistoryTools(mcp_tools.ModelTools):
    fields = ["id", "object_repr"]

    def get_queryset(self, caller):
        return LogEntry.objects.filter(user=caller.user)
"""
ROWS = """
from django.contrib.admin.models import LogEntry
for name, entries in {"ana": ["Acme", "Birch"], "bruno": ["Cobalt"]}.items():
    user = User.objects.create_user(name, is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="view_logentry"))
    for entry in entries:
        LogEntry.objects.create(user=user, object_repr=entry, action_flag=1)
"""
QUERY = "SELECT object_repr FROM django_admin_log ORDER BY 1"

CLOUDS = {
    "azure": {"COPILOT_MODEL": "gpt-6-luna"},
    "bedrock": {"COPILOT_MODEL": "eu.anthropic.claude-haiku-4-5-20251001-v1:0"},
    "vertex": {"COPILOT_MODEL": "claude-haiku-4-5@20251001"},
}
OAUTH = {"MCP_TOOLS_OAUTH_HOSTS": "localhost"}


class Site(Project):
    def prepare(self, **more):
        """Make the tables and the rows, and return Ana's token."""
        _, _, checked, token = self.manage(
            ["migrate"], ["shell", "--command", ROWS], ["check"], ["issue_mcp_token", "ana"], **more
        )
        assert "no issues" in checked
        return token

    def running(self, **more):
        return self.serving("manage.py", "runserver", "--noreload", str(self.port), **more)

    def ask(self, token=None):
        chat = LiveChat(f"{self.url}/copilot", token or self.token)
        return chat.send("history", "What have I worked on?").rest()

    def assert_it_answers(self, provider, token=None):
        provider.queue(Call("show_table", {"sql": QUERY}), "These are yours.")
        answer = self.ask(token)
        assert (provider.refused, answer.data("error"), answer.text) == ([], [], "These are yours.")
        assert [block["rows"] for block in answer.blocks] == [[["Acme"], ["Birch"]]]


@pytest.fixture(scope="module")
def site(environment, wheel, tmp_path_factory):
    environment.install("--upgrade", wheel)  # a stranger gets the latest of each dependency
    folder = tmp_path_factory.mktemp("project")
    run(environment.python, "-m", "django", "startproject", "mysite", folder)
    readme = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S))
    lines = dict(re.findall(r"^# (\w+\.py)\n((?:[^#\n].*\n|\n)*)", readme, re.MULTILINE))
    for name, text in {
        "settings.py": lines["settings.py"] + SETTINGS,
        "urls.py": "from django.urls import include\n" + lines["urls.py"],
        "mcp_manifest.py": MANIFEST,
    }.items():
        with (folder / "mysite" / name).open("a") as file:
            file.write(text)
    site = Site(environment, folder, "mysite.settings", HF_HOME=folder / "hub", HF_HUB_OFFLINE=1)
    site.token = site.prepare()
    return site


@pytest.fixture
def install(site, environment, wheel):
    return lambda extra="": environment.install(f"{PACKAGE}[{extra}] @ {wheel.as_uri()}")


@pytest.fixture
def cloud(tmp_path):
    """Fakes of the three clouds, and in `variables` the site's identity at each of them."""
    with clouds.FakeClouds() as fake:
        (account := tmp_path / "account.json").write_text(fake.service_account())
        fake.variables = {
            "AZURE_OPENAI_ENDPOINT": fake.origin,
            "AZURE_TOKEN_CREDENTIALS": "ManagedIdentityCredential",
            "IDENTITY_ENDPOINT": f"{fake.origin}/identity",
            "IDENTITY_HEADER": clouds.IDENTITY_SECRET,
            "AWS_REGION": clouds.AWS_REGION,
            "AWS_ACCESS_KEY_ID": clouds.AWS_KEY_ID,
            "AWS_SECRET_ACCESS_KEY": clouds.AWS_SECRET,
            "AWS_SESSION_TOKEN": clouds.AWS_SESSION,
            "ANTHROPIC_BEDROCK_BASE_URL": fake.origin,
            "GOOGLE_APPLICATION_CREDENTIALS": account,
            "GOOGLE_CLOUD_PROJECT": clouds.PROJECT,
            "GOOGLE_CLOUD_LOCATION": clouds.LOCATION,
            "ANTHROPIC_VERTEX_BASE_URL": f"{fake.origin}/v1",
        }
        yield fake


def test_the_wheel_holds_the_four_apps_and_all_that_they_need(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0] for name in names if ".dist-info" not in name} == set(APPS)
    assert set(git("ls-files", *APPS).decode().splitlines()) <= set(names)
    for app in APPS:
        assert {f"{app}/py.typed", f"{app}/locale/pt_BR/LC_MESSAGES/django.mo"} <= set(names)
    assert "copilot/locale/pt_BR/LC_MESSAGES/djangojs.mo" in names
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)
    assert any("/vendor/" in name and "licen" in name.lower() for name in names)
    assert "copilot/openapi.yaml" in names


def test_the_changelog_begins_with_this_version():
    [latest, *_] = re.findall(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)
    assert latest in (METADATA["version"], "Unreleased")


def test_every_extra_is_tried_here():
    tried = {*CLOUDS, "local", "oauth", "postgres"}
    assert METADATA["optional-dependencies"].keys() - {"dev"} == tried


def test_it_answers_with_no_extra(site, install, fake_provider):
    install()
    with site.running(**fake_provider.settings):
        site.assert_it_answers(fake_provider)


@pytest.mark.parametrize("extra", [*CLOUDS, "local"])
def test_a_provider_names_the_extra_that_it_lacks(site, install, cloud, extra):
    install()
    chosen = cloud.variables | CLOUDS.get(extra, {}) | {"COPILOT_PROVIDER": extra}
    assert f"needs the extra “{extra}”" in site.failure_of("copilot_ask", "ana", "Hi", **chosen)


def test_oauth_names_the_extra_that_it_lacks(site, install):
    install()
    assert "needs the extra “oauth”" in site.failure_of("check", **OAUTH)


def test_postgresql_names_the_extra_that_it_lacks(install, environment, postgres, tmp_path):
    """In the runnable project. In a host's own, Django reports the missing driver first."""
    install()
    project = Project(environment, ROOT, "config.settings", VAR_DIR=tmp_path)
    failure = project.failure_of("check", DATABASE_URL=postgres.url())
    assert "needs the extra “postgres”" in failure.splitlines()[-1]


def test_it_answers_on_postgresql(site, install, fake_provider, postgres):
    install("postgres")
    database = {"DATABASE_URL": postgres.create_database()}
    token = site.prepare(**database)
    with site.running(**fake_provider.settings, **database):
        site.assert_it_answers(fake_provider, token)


def test_it_answers_with_oauth_on_and_judges_a_grant(site, install, fake_provider):
    install("oauth")
    with (
        site.running(**fake_provider.settings, **OAUTH),
        httpx2.Client(base_url=f"{site.url}/copilot/mcp/oauth", trust_env=False) as http,
    ):
        site.assert_it_answers(fake_provider)
        client = http.post("/register", json={"redirect_uris": ["http://localhost/back"]}).json()
        grant = {"grant_type": "refresh_token", "refresh_token": "never-issued"}
        refusal = http.post("/token", data=grant | {"client_id": client["client_id"]})
        assert (refusal.status_code, refusal.json()["error"]) == (400, "invalid_grant")


@pytest.mark.parametrize("extra", CLOUDS)
def test_it_answers_through_a_cloud(site, install, cloud, extra):
    install(extra)
    with site.running(COPILOT_PROVIDER=extra, **CLOUDS[extra], **cloud.variables):
        site.assert_it_answers(cloud)


def test_it_answers_beside_the_local_runtime_which_lacks_only_a_model(site, install, fake_provider):
    install("local")
    with site.running(**fake_provider.settings):
        site.assert_it_answers(fake_provider)
    with site.running(COPILOT_PROVIDER="local"):
        [failure] = site.ask().data("error")
    assert "copilot_download_model" in failure["message"]
    site.run("-c", "import xllamacpp, copilot.providers.local_weights")


def test_it_answers_when_installed_from_a_git_url(site, environment, fake_provider):
    commit = git("rev-parse", "HEAD").decode().strip()
    environment.install(f"{PACKAGE} @ git+{ROOT.as_uri()}@{commit}")
    assert commit in uv("pip", "freeze", "--python", environment.python)
    with site.running(**fake_provider.settings):
        site.assert_it_answers(fake_provider)
