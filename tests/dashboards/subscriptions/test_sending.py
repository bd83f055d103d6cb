import json
from datetime import timedelta

import pytest
import time_machine
from celery import Celery
from django.contrib.auth.models import Group, Permission, User
from django.db.models import Sum
from django.test import Client, override_settings
from django.utils import timezone

from copilot.privacy.erase import erase
from copilot.privacy.export import export
from copilot.privacy.subjects import Subject
from dashboards.models import Recipient, Share, Subscription
from dashboards.signals import subscription_delivered
from dashboards.subscriptions import queue
from mcp_tools.audit.models import AuditEntry
from mcp_tools.policy.models import ToolRule
from tests.dashboards.conftest import REVENUE, ok, save_dashboard
from tests.dashboards.subscriptions.conftest import (
    URL,
    by_name,
    fall_due,
    next_mails,
    outcomes,
    send,
    share,
    subscribe,
)
from tests.shop.models import Invoice
from tests.support.certificates import self_signed
from tests.support.services import wait_until
from tests.support.smtp import text_of
from tests.support.workers import celery_worker


def revenue_of(user, tenant=""):
    invoices = Invoice.objects.filter(customer__owner=user, customer__tenant=tenant)
    return f"Sum: {invoices.aggregate(sum=Sum('total'))['sum']:,.2f}"


@pytest.fixture
def for_reps(hers, shared, reps, smtp):
    return subscribe(hers, dashboardId=shared, groups=[reps.pk])


def test_racing_celery_workers_give_each_rep_one_mail_with_their_own_figures(
    request, for_reps, smtp, redis_url, ana, bruno
):
    assert revenue_of(ana) != revenue_of(bruno)
    fall_due()
    environment = {"EMAIL_URL": f"smtp://127.0.0.1:{smtp.port}"}
    with celery_worker(
        request, "tests.dashboards.subscriptions.worker_settings", environment
    ) as log:
        with Celery(set_as_current=False) as app, app.connection_for_write(redis_url) as broker:
            for _ in range(4):
                app.send_task("dashboards.tasks.send_subscriptions", connection=broker)

        def is_idle():
            text = log.read_text()
            return text.count("] received") == text.count("succeeded in") > 4

        wait_until(lambda: is_idle() and not Recipient.objects.exclude(due_at=None), "the mails")
    mails = by_name(smtp.take())
    assert mails.keys() == {"ana", "bruno"}
    for user, other in [(ana, bruno), (bruno, ana)]:
        assert revenue_of(user) in text_of(mails[user.username])
        assert revenue_of(other) not in text_of(mails[user.username])


def test_nothing_is_sent_early_and_a_days_outage_gives_one_mail(hers, shared, smtp):
    subscribe(hers, dashboardId=shared, schedule={"every": "hour"})
    send()
    assert smtp.take() == []
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        send()
        send()
        assert len(smtp.take()) == 1
        assert Subscription.objects.get().next_at > timezone.now()


def test_a_sender_that_finds_another_at_work_leaves_the_mail_to_it(for_reps, smtp, monkeypatch):
    fall_due()
    owed = queue.collect_owed()
    compose = queue.Delivery.send_due

    def interrupted(delivery, *arguments):
        monkeypatch.undo()
        assert queue.deliver(queue.collect_owed()) == {"sent": 1}
        return compose(delivery, *arguments)

    monkeypatch.setattr(queue.Delivery, "send_due", interrupted)
    assert queue.deliver(owed) == {"sent": 1}
    assert by_name(smtp.take()).keys() == {"ana", "bruno"}


def test_mail_waits_while_the_server_is_down_and_then_arrives_once(for_reps, hers, smtp):
    smtp.stop()
    assert next_mails(smtp) == next_mails(smtp) == {}
    assert outcomes(hers) == {"delayed": 2}
    assert hers.post(f"{for_reps}/send").status_code == 503
    smtp.start()
    send()
    send()
    assert by_name(smtp.take()).keys() == {"ana", "bruno"}


@pytest.mark.parametrize(
    "fault",
    [
        {"EMAIL_USE_TLS": True},
        {"EMAIL_USE_TLS": True, "EMAIL_USE_SSL": True},
        {"DEFAULT_FROM_EMAIL": "Shop, Inc. <reports@shop.test"},
    ],
    ids=["an untrusted certificate", "settings that conflict", "a malformed sender"],
)
def test_mail_waits_until_the_sites_set_up_is_mended(for_reps, hers, smtp, tmp_path, fault):
    smtp.stop()
    smtp.start(tls_context=self_signed(tmp_path / "own.pem", "127.0.0.1"))
    with override_settings(**fault):
        assert next_mails(smtp) == {}
    assert outcomes(hers) == {"delayed": 2}
    send()
    assert by_name(smtp.take()).keys() == {"ana", "bruno"}


@pytest.mark.parametrize("address", ["ana@@shop.test", "ana@shop.test\nBcc: eve@shop.test"])
def test_a_malformed_address_is_not_tried_again(for_reps, hers, smtp, ana, address):
    User.objects.filter(pk=ana.pk).update(email=address)
    assert next_mails(smtp).keys() == {"bruno"}
    assert outcomes(hers) == {"sent": 1, "rejected": 1}


@pytest.mark.parametrize(
    ("reply", "later"),
    [("450 Busy", {"ana"}), ("530 Authentication required", {"ana"}), ("550 Unknown", set())],
)
def test_an_address_that_is_refused_holds_up_nobody(for_reps, smtp, reply, later):
    smtp.refusals["ana@shop.test"] = reply
    assert next_mails(smtp).keys() == {"bruno"}
    smtp.refusals.clear()
    send()
    assert by_name(smtp.take()).keys() == later


def test_a_crash_after_sending_repeats_the_mail_under_the_same_id(hers, shared, smtp, monkeypatch):
    subscribe(hers, dashboardId=shared)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(queue, "_record", lambda *arguments: exit())
        next_mails(smtp)
    send()
    [first] = smtp.take()
    with time_machine.travel(timezone.now() + queue.LEASE):
        Subscription.objects.update(next_at=timezone.now() + timedelta(days=1))
        send()
    assert [mail["Message-ID"] for mail in smtp.take()] == [first["Message-ID"]]


@pytest.mark.parametrize(
    "loss",
    [
        lambda user: User.objects.filter(pk=user.pk).update(is_active=False),
        lambda user: User.objects.filter(pk=user.pk).update(is_staff=False),
        lambda user: Share.objects.all().delete(),
        lambda user: user.groups.clear(),
    ],
    ids=["the account", "the copilot", "the share", "the group"],
)
def test_whoever_loses_access_gets_nothing_even_if_it_was_queued(for_reps, smtp, bruno, loss):
    fall_due()
    owed = queue.collect_owed()
    loss(bruno)
    assert queue.deliver(owed) == {"sent": 1, "no_access": 1}
    assert by_name(smtp.take()).keys() == next_mails(smtp).keys() == {"ana"}
    assert AuditEntry.objects.filter(user=bruno, tool="send_subscription", outcome="refused")


def test_a_recipient_needs_no_feature_but_the_owner_does(for_reps, smtp, cleo, api, shared, reps):
    User.objects.filter(pk=cleo.pk).update(email="cleo@shop.test")
    cleo.user_permissions.add(Permission.objects.get(codename="use_copilot"))
    assert next_mails(smtp).keys() == {"ana", "bruno", "cleo"}
    refused = api(cleo).post(URL, {"dashboardId": shared, "schedule": {"every": "day"}})
    assert refused.status_code == 403
    ToolRule.objects.create(pattern="subscribe", effect="deny", group=reps)
    assert next_mails(smtp) == {}


def test_a_run_is_audited_and_signalled(for_reps, smtp, bruno):
    heard = {}

    def hear(caller, blocks, message, **kwargs):
        heard[caller.user.username] = blocks[0]["rows"], message.to

    subscription_delivered.connect(hear)
    next_mails(smtp)
    assert heard["bruno"] == ([["900.00"]], ["bruno@shop.test"])
    entries = AuditEntry.objects.filter(user=bruno, entrance="mail", outcome="ok")
    assert {entry.tool for entry in entries} == {"query_db", "send_subscription"}


def test_one_click_stops_it_and_fetching_the_link_does_not(for_reps, hers, his, smtp, bruno):
    mail = next_mails(smtp)["bruno"]
    link = mail["List-Unsubscribe"].strip("<>")
    assert link.startswith("http://testserver/") and link in text_of(mail)
    assert f"List-Unsubscribe: <{link}>".encode() in mail.raw
    assert mail["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    stranger = Client(enforce_csrf_checks=True)
    page = stranger.get(link)
    assert page.status_code == 200 and "Sales" not in page.text
    assert stranger.post(f"{link}x").status_code == 404
    assert "bruno" in next_mails(smtp)
    assert stranger.post(link, {"List-Unsubscribe": "One-Click"}).status_code == 200
    for users in ([], [bruno.pk]):  # naming him again changes nothing
        ok(hers.patch(for_reps, {"users": users, "groups": []}))
    assert next_mails(smtp) == {}
    assert ok(his.post(f"{for_reps}/accept"))["state"] == "receiving"
    assert next_mails(smtp).keys() == {"bruno"}


def test_in_a_tenant_a_recipient_gets_nothing_until_they_accept_there(
    api, shop, ana, bruno, reps, smtp
):
    Invoice.objects.filter(pk=shop.draft.pk).update(customer=shop.delta)
    east = api(ana, tenant="east")
    dashboard = share(east, save_dashboard(east, REVENUE), groups=[reps.pk])
    url = subscribe(east, dashboardId=dashboard, users=[bruno.pk], groups=[reps.pk])
    mails = next_mails(smtp)
    assert mails.keys() == {"ana"}
    assert revenue_of(ana, "east") in text_of(mails["ana"])
    assert api(bruno, tenant="west").post(f"{url}/accept").status_code == 404
    his = api(bruno, tenant="east")
    assert [each["state"] for each in ok(his.get(URL))["subscriptions"]] == ["invited"]
    ok(his.post(f"{url}/accept"))
    assert "No data" in text_of(next_mails(smtp)["bruno"])


def test_send_now_goes_to_the_caller_alone_and_moves_nothing(for_reps, his, smtp, bruno):
    before = Subscription.objects.get().next_at
    assert ok(his.post(f"{for_reps}/send")) == {"sentTo": "bruno@shop.test"}
    [mail] = smtp.take()
    assert mail.recipients == ["bruno@shop.test"] and revenue_of(bruno) in text_of(mail)
    assert Subscription.objects.get().next_at == before
    assert his.patch(for_reps, {}).status_code == his.delete(for_reps).status_code == 403


def test_what_cannot_work_is_refused_with_its_cause(hers, his, shared, olga, ana, reps, settings):
    def refusal(client=hers, **fields):
        response = client.post(URL, {"dashboardId": shared, "schedule": {"every": "day"}, **fields})
        assert response.status_code in (400, 403)
        return response.json()["message"]

    assert "with whom the dashboard is shared" in refusal(users=[olga.pk])
    assert "given by id" in refusal(users=["boss@elsewhere.test"])
    assert "shared" in refusal(groups=[Group.objects.create(name="Others").pk])
    assert "Only the owner" in refusal(his, users=[ana.pk])
    assert "not a time zone" in refusal(timeZone="Mars/Olympus")
    assert "no filter named" in refusal(values={"rep": 1})
    assert "one widget" in refusal(condition={"op": "rows"})
    settings.COPILOT_MAX_RECIPIENTS = settings.COPILOT_MAX_SUBSCRIPTIONS = 1
    assert "COPILOT_MAX_RECIPIENTS" in refusal(groups=[reps.pk])
    subscribe(hers, dashboardId=shared)
    assert "COPILOT_MAX_SUBSCRIPTIONS" in refusal()


def test_a_recipient_who_has_lost_the_share_holds_up_no_change(
    hers, shared, ana, bruno, reps, smtp
):
    audience = {"users": [ana.pk, bruno.pk], "groups": [reps.pk]}
    url = subscribe(hers, dashboardId=shared, **audience)
    Share.objects.all().delete()
    ok(hers.patch(url, {"schedule": {"every": "hour"}, **audience}))
    assert next_mails(smtp).keys() == {"ana"}


def test_a_group_that_outgrows_the_limit_is_cut_and_says_so(for_reps, hers, smtp, settings):
    settings.COPILOT_MAX_RECIPIENTS = 1
    assert next_mails(smtp).keys() == {"ana"}
    assert outcomes(hers) == {"sent": 1, "over_limit": 1}


def test_users_and_operators_are_told_when_nothing_sends(for_reps, hers, client, root, smtp):
    def warned():
        pages = ["/admin/copilot/console/", "/admin/copilot_dashboards/subscription/"]
        operators = {"send_subscriptions" in client.get(page, follow=True).text for page in pages}
        users = hers.get(URL).text
        assert "send_subscriptions" not in users
        return operators | {"Ask an administrator" in users}

    client.force_login(root)
    assert warned() == {True}
    next_mails(smtp)
    assert warned() == {False}
    page = f"/admin/copilot_dashboards/subscription/{Subscription.objects.get().pk}/change/"
    assert "sent (2)" in client.get(page).text


def test_export_and_erasure_cover_subscriptions(for_reps, smtp, ana, bruno):
    next_mails(smtp)
    exported = json.loads("".join(export(Subject(bruno))))
    [place] = exported["copilot_dashboards.Recipient"]
    assert place["outcome"] == "sent" and "stop_key" not in place
    erase(Subject(bruno))
    assert [each.user for each in Recipient.objects.all()] == [ana]
    assert len(json.loads("".join(export(Subject(ana))))["copilot_dashboards.Subscription"]) == 1
    erase(Subject(ana))
    assert not Subscription.objects.exists() and not Recipient.objects.exists()
