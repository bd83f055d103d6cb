from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from dashboards.models import Subscription
from tests.dashboards.conftest import REVENUE, ok, save_dashboard
from tests.support.smtp import MailServer

URL = "/embed/v1/subscriptions"
DAILY = {"every": "day", "at": "08:00"}


@pytest.fixture
def smtp(settings, ana, bruno):
    for user in (ana, bruno):
        user.email = f"{user.username}@shop.test"
        user.save()
    server = MailServer()
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    yield server
    server.stop()


@pytest.fixture
def shared(hers, reps):
    """The id of Ana's dashboard of revenue, which all reps can open."""
    return share(hers, save_dashboard(hers, REVENUE), groups=[reps.pk])


def share(client, url, **audience):
    ok(client.put(f"{url}/share", audience))
    return id_of(url)


def id_of(url):
    return int(url.rpartition("/")[2])


def subscribe(client, **fields):
    """Returns its URL."""
    return f"{URL}/{ok(client.post(URL, {'schedule': DAILY, 'timeZone': 'UTC', **fields}))['id']}"


def fall_due():
    Subscription.objects.update(next_at=timezone.now() - timedelta(microseconds=1))


def send():
    call_command("send_subscriptions", verbosity=0)


def next_mails(smtp):
    """What arrives at the next due time, by user name."""
    fall_due()
    send()
    return by_name(smtp.take())


def by_name(mails):
    named = {mail["To"].partition("@")[0]: mail for mail in mails}
    assert len(named) == len(mails), "someone has got two mails"
    return named


def outcomes(client):
    [subscription] = ok(client.get(URL))["subscriptions"]
    return {each["outcome"]: each["count"] for each in subscription["outcomes"]}
