"""What the environment does to the runnable project, seen from a process of its own."""

import re
import stat

from django.conf import settings

from config import celery_app
from mcp_tools.setting import Setting

SETTINGS = "from django.conf import settings;"


def test_with_no_set_up_debug_is_off_and_the_key_is_made_once(new_site):
    site = new_site(SECRET_KEY="", DEBUG="")
    printed = site.python(f"{SETTINGS} print(settings.DEBUG, settings.SECRET_KEY)")
    stored = site.folder / "secret_key"
    assert printed == f"False {stored.read_text()}"
    assert len(stored.read_text()) >= 50
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    assert site.python(f"{SETTINGS} print(settings.SECRET_KEY)") == printed.split()[1]


def test_the_example_file_works_as_it_stands_and_the_environment_wins(new_site, tmp_path):
    example = (settings.BASE_DIR / ".env.example").read_text()
    (tmp_path / "env").write_text(re.sub(r"(?m)^#(?=[A-Z])", "", example))
    site = new_site(ENV_FILE=tmp_path / "env", TIME_ZONE="Asia/Tokyo")
    code = "import os; print(os.environ['COPILOT_MAX_STEPS'], settings.TIME_ZONE)"
    assert site.python(SETTINGS + code) == "8 Asia/Tokyo"


def test_the_example_file_shows_the_real_defaults(monkeypatch):
    example = (settings.BASE_DIR / ".env.example").read_text()
    shown = dict(re.findall(r"(?m)^#(\w+)=(.+)$", example))
    known = [setting for name, setting in Setting.declared.items() if name in shown]
    assert known
    for setting in known:
        monkeypatch.setenv(setting.name, shown[setting.name])
        assert setting.get() == setting.default, setting.name


def test_postgresql_is_pooled_and_takes_its_time_limits(new_site):
    limits = {"DB_POOL_SIZE": 3, "DB_STATEMENT_TIMEOUT_MS": 7000, "DB_IDLE_TX_TIMEOUT_MS": 9000}
    printed = new_site("postgresql", **limits).python(
        "from django.db import connection as c;"
        "show = lambda name: c.cursor().execute(f'SHOW {name}').fetchone()[0];"
        "print(c.pool.max_size, show('statement_timeout'),"
        "show('idle_in_transaction_session_timeout'))"
    )
    assert printed == "3 7s 9s"


def test_redis_carries_the_cache_between_processes_and_celerys_queue(new_site, redis_url):
    site = new_site(REDIS_URL=redis_url)
    site.python("from django.core.cache import cache; cache.set('greeting', 'olá')")
    printed = site.python(
        "from django.core.cache import cache; from config import celery_app as app;"
        "print(cache.get('greeting'), app.connection().connect() and app.conf.broker_url)"
    )
    assert printed == f"olá {redis_url}"


def test_every_scheduled_job_exists(db):
    celery_app.loader.import_default_modules()
    assert {job["task"] for job in settings.CELERY_BEAT_SCHEDULE.values()} <= set(celery_app.tasks)
