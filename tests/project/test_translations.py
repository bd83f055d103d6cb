import gettext
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import django
import pytest
from django.conf import settings

from tests.support.services import require_program

FOLDER = "locale/pt_BR/LC_MESSAGES"
APPS = ("copilot", "dashboards", "demo", "mcp_tools", "usage")
CATALOGS = [*((app, "django") for app in APPS), ("copilot", "djangojs"), ("dashboards", "djangojs")]


def messages(path):
    with path.open("rb") as file:
        return {key: text for key, text in gettext.GNUTranslations(file)._catalog.items() if key}


@pytest.mark.parametrize(("app", "domain"), CATALOGS)
def test_every_message_is_translated_and_compiled(app, domain, tmp_path):
    require_program("xgettext")
    copy = shutil.copytree(settings.BASE_DIR / app, tmp_path / app)
    extract = ["makemessages", "--locale=pt_BR", f"--domain={domain}", "--ignore=vendor"]
    environment = {"PATH": os.environ["PATH"]}  # with no project's settings
    subprocess.run(
        [sys.executable, "-Pm", "django", *extract], cwd=copy, env=environment, check=True
    )
    source, compiled = copy / FOLDER / f"{domain}.po", tmp_path / "fresh.mo"

    for kind in ("--untranslated", "--only-fuzzy"):
        assert subprocess.check_output(["msgattrib", "--no-obsolete", kind, source]) == b""
    subprocess.run(["msgfmt", "--check-format", "-o", compiled, source], check=True)
    assert messages(compiled) == messages(source.with_suffix(".mo"))


@pytest.mark.parametrize("app", APPS)
def test_the_admins_own_words_are_left_as_they_are(app):
    """Django merges all catalogues, and the README lists these apps first, so they would win."""
    ours = messages(settings.BASE_DIR / app / FOLDER / "django.mo")
    for part in ("conf", "contrib/admin", "contrib/auth"):
        theirs = messages(Path(django.__file__).parent / part / FOLDER / "django.mo")
        assert {key: theirs[key] for key in ours if theirs.get(key, ours[key]) != ours[key]} == {}


@pytest.mark.parametrize("domain", ["django", "djangojs"])
def test_a_message_that_two_apps_share_has_one_translation(domain):
    """Only one of them would be used. A word with two meanings needs a context."""
    translations = defaultdict(set)
    for path in settings.BASE_DIR.glob(f"*/{FOLDER}/{domain}.mo"):
        for key, text in messages(path).items():
            translations[key].add(text)
    assert translations
    assert {key: texts for key, texts in translations.items() if len(texts) > 1} == {}


@pytest.mark.django_db
def test_the_server_answers_in_the_users_language(api, ana):
    body = {"message": " ", "context": {"language": "pt-BR"}}
    assert api(ana).post("/embed/v1/chat", body).json()["message"] == "A mensagem está vazia."
