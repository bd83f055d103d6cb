"""`serve_demo`, which `make demo` ends in."""

import socket
from types import SimpleNamespace
from unittest.mock import Mock
from urllib.request import urlopen

import pytest
from django.core.management import CommandError, call_command

from copilot import conf
from copilot.preferences import selection
from demo import local_model, mailbox
from tests.support.services import free_port, wait_until


@pytest.fixture
def local(monkeypatch, crm):
    """Stands in for the 3 GB model and its runtime."""
    module = SimpleNamespace(
        is_installed=Mock(return_value=True),
        is_downloaded=Mock(return_value=False),
        download_size=Mock(return_value=3_400_000_000),
        download=Mock(),
        warm=Mock(),
    )
    monkeypatch.setattr(local_model, "local", module)
    monkeypatch.setenv("COPILOT_PROVIDER", "")
    return module


def test_it_gives_the_size_before_it_downloads_and_then_warms_the_model(local):
    said = []
    local.download.side_effect = lambda: said.append("downloading")
    assert local_model.is_wanted()
    local_model.prepare(said.append)
    assert "3.4 GB" in said[0]
    assert said[1] == "downloading"
    assert "invoice(" in local.warm.call_args.args[0].system
    assert conf.PROVIDER.get() == "local"


def test_a_model_on_disk_is_not_downloaded_again(local):
    local.is_downloaded.return_value = True
    local_model.prepare(print)
    assert (local.download.called, local.warm.called) == (False, True)


@pytest.mark.parametrize("step", ["download_size", "download", "warm"])
def test_a_failure_leaves_the_site_with_no_provider(local, step):
    getattr(local, step).side_effect = OSError("No space left on device")
    said = []
    local_model.prepare(said.append)
    assert "No space left on device" in said[-2]
    assert not selection.is_configured()


def test_with_a_provider_it_downloads_nothing_and_ends_with_the_url_and_logins(new_site, tmp_path):
    server = new_site().serve(
        "serve_demo",
        COPILOT_PROVIDER="openai_compatible",
        COPILOT_BASE_URL=f"http://127.0.0.1:{free_port()}/v1",
        COPILOT_MODEL="any",
        HF_HOME=tmp_path,
        HF_HUB_OFFLINE=1,
    )
    assert f"{server.url}/admin/" in server.log()
    assert "ana       demo" in server.log()
    assert "local model" not in server.log()
    assert "download" not in server.log()


def test_it_sends_what_is_due_with_no_redis_and_no_mail_server(new_site, fake_provider):
    site = new_site(**fake_provider.settings, REDIS_URL="", EMAIL_URL="")
    site.python(
        "board = Dashboard.objects.filter(user__username='manager', title='Sales').get();"
        "made = Subscription.objects.create(user=board.user, dashboard=board,"
        " schedule={'every': 'day'}, root_url='http://site.test/', next_at='2020-01-01T08:00Z');"
        "made.recipients.create(user=board.user, is_named=True)"
    )
    site.serve("serve_demo")
    sent = "SELECT 1 FROM copilot_dashboards_recipient WHERE outcome = 'sent'"
    wait_until(lambda: site.rows(sent), "the mail")
    [mail] = map(mailbox.read, site.folder.glob("mail/*/*.eml"))
    assert (mail["To"], mail["Subject"]) == ("manager@harbor.example", "Sales")


def test_the_site_starts_when_the_model_cannot_be_had(new_site, tmp_path):
    offline = {"HF_HOME": tmp_path, "HF_HUB_CACHE": tmp_path, "HF_HUB_OFFLINE": 1}
    server = new_site().serve("serve_demo", **offline)
    assert "Starting without it" in server.log()
    with urlopen(f"{server.url}/") as response:
        assert "Sign in" in response.read().decode()


def test_a_port_in_use_is_reported_before_any_download(local):
    with (
        socket.create_server(("127.0.0.1", 0)) as other,
        pytest.raises(CommandError, match="PORT="),
    ):
        call_command("serve_demo", port=other.getsockname()[1])
    assert not local.download.called
