"""Builds the tutorial's project from the page's own code blocks, and follows the page in it."""

import email
import email.policy
import json
import os
import re
import subprocess
import sys
from decimal import Decimal

import pytest
from django.core.management import call_command

from tests.docs.manual import ROOT, examples, page

TUTORIAL = page("tutorial")
INSTALLING, USING = re.split(r"^(?=## 3\. )", TUTORIAL, flags=re.MULTILINE)
# The test's language model is a script, and its browser needs no server.
NOT_RUN = ("startapp", "copilot_download_model", "runserver", "copilot_ask")
[QUESTION] = re.findall(r"^python (manage\.py copilot_ask .*)", TUTORIAL, re.MULTILINE)


def write_files(text, project):
    for source in examples(text):
        name, at_the_end = re.match(r" *# (\S+\.py)(, at the end)?\n", source).groups()
        file = project / name
        if "EMAIL_BACKEND" in source and "MAILERS" in file.read_text():
            continue  # The page says to skip it then.
        file.write_text((file.read_text() if at_the_end else "") + source)


def follow(part, text, project):
    write_files(text, project)
    lines = re.findall(r"^python (manage\.py .*)", text, re.MULTILINE)
    commands = [line for line in lines if line.split()[1] not in NOT_RUN]
    ours = ("COPILOT_", "MCP_TOOLS_", "REDIS_URL")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    environment |= {"DJANGO_SETTINGS_MODULE": "mysite.settings", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "tests.docs.tutorial_reader", part, QUESTION, *commands]
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "WARNINGS" not in done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    (folder / "shop").mkdir()
    call_command("startproject", "mysite", folder)
    call_command("startapp", "shop", folder / "shop")
    with (folder / "mysite/settings.py").open("a") as file:
        file.write('PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]\n')
    return folder


@pytest.fixture(scope="module")
def installed(project):
    return follow("install", INSTALLING, project)


@pytest.fixture(scope="module")
def seen(project, installed):
    return follow("use", USING, project)


def dollars(amount):
    return f"${Decimal(amount):,.2f}"


def mails(printed):
    """The plain text of each mail that Django's console backend printed, by recipient."""
    texts = printed.split("-" * 79 + "\n")[:-1]
    messages = [email.message_from_string(text, policy=email.policy.default) for text in texts]
    return {message["To"]: message.get_body("plain").get_content() for message in messages}


def test_the_admin_alone_gives_every_customer(installed):
    assert installed["answer"] == str(installed["stored"])
    assert f"the answer is {installed['stored']}." in TUTORIAL


def test_the_manifest_keeps_a_rep_to_her_own_rows(seen):
    [lines] = re.findall(r"^```text\n(.*?)^```", TUTORIAL, re.DOTALL | re.MULTILINE)
    assert set(lines.splitlines()) <= set(seen["access"].splitlines())
    assert seen["answer"] == str(seen["customers"])
    assert f"the answer is now {seen['customers']}." in TUTORIAL


def test_the_admin_has_the_button_and_the_dashboards(seen):
    assert "copilot/host/launcher.js" in seen["admin"]
    assert "My Dashboards" in seen["admin"]


def test_the_chart_has_the_metrics_figures_and_says_what_they_are(seen):
    stored = seen["stored"]["ana"]
    assert seen["chart"]["rows"] == stored
    on_the_page = re.findall(r"^\| (\w+) \| (\$\S+) \|", TUTORIAL, re.MULTILINE)
    assert on_the_page == [(country, dollars(total)) for country, total in stored]
    assert f'"{seen["chart"]["reading"]}"' in TUTORIAL


def test_the_shared_dashboard_gives_each_rep_their_own_figures(seen):
    assert seen["dashboard"] == seen["stored"]
    [[country, total]] = seen["stored"]["bruno"]
    assert f"{dollars(total)} for {country}" in TUTORIAL


def test_the_change_waits_for_approval(seen):
    assert seen["stored while the card waits"] == seen["stored"]["ana"]
    assert seen["after"]["dashboard"] == seen["after"]["stored"]
    assert f"Brazil has risen to {dollars(dict(seen['after']['stored'])['Brazil'])}" in TUTORIAL
    assert seen["history"] == 1
    assert seen["cards for another's invoice"] == []


def test_the_weekly_mail_has_each_recipients_own_figures(seen):
    assert list(mails(seen["sent now"])) == ["ana@example.com"]
    assert seen["sent early"] == ""
    sent = mails(seen["sent in a week"])
    for name, stored in [("ana", seen["after"]["stored"]), ("bruno", seen["stored"]["bruno"])]:
        amounts = re.findall(r"\$[\d,.]+", sent[f"{name}@example.com"])
        assert amounts == [dollars(total) for _country, total in stored]
