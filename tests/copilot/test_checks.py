import pytest
from django.core import checks


def found(**options):
    messages = checks.run_checks(tags=["copilot"], **options)
    return {message.id: f"{message.msg} {message.hint}" for message in messages}


urlpatterns = []


def test_missing_urls_come_with_the_line_to_add(settings):
    assert "copilot.W020" not in found()
    settings.ROOT_URLCONF = __name__
    assert 'include("copilot.urls")' in found()["copilot.W020"]


def test_a_misspelt_setting_is_named_with_the_right_one(settings):
    assert "copilot.W021" not in found()
    settings.COPILOT_MAX_STEP = 3
    assert "Did you mean “COPILOT_MAX_STEPS”?" in found()["copilot.W021"]


def test_in_the_environment_only_a_near_miss_is_ours(monkeypatch):
    monkeypatch.setenv("COPILOT_AGENT_SESSION", "another program's")
    assert "copilot.W021" not in found()
    monkeypatch.setenv("COPILOT_PROVIDOR", "openai")
    assert "COPILOT_PROVIDER" in found()["copilot.W021"]


def test_deploy_warns_of_what_suits_one_process_only(settings):
    assert {"copilot.W032", "copilot.W033"} <= set(found(include_deployment_checks=True))
    settings.REDIS_URL = "redis://127.0.0.1:1"
    assert "copilot.W032" not in found(include_deployment_checks=True)


@pytest.fixture(scope="module")
def site(new_module_site):
    return new_module_site()


def test_unapplied_migrations_are_reported(site):
    empty = f"sqlite:///{site.folder}/empty.sqlite3"
    assert "copilot.W022" in site.manage("check", DATABASE_URL=empty).stderr
    assert "copilot.W022" not in site.manage("check").stderr


def test_a_missing_app_comes_with_the_line_to_add(site):
    (site.folder / "lacking.py").write_text(
        "from config.settings import *\nINSTALLED_APPS.remove('usage')"
    )
    done = site.manage("check", "--settings=lacking", check=False, PYTHONPATH=site.folder)
    assert "(copilot.E001) The app 'copilot' needs 'usage'." in done.stderr
