import pytest
from django.contrib.auth.models import User

from tests.usage.books import claim, end, gate_of, refusal, spend, spender, start
from usage import rollups
from usage.models import QuotaRule
from usage.signals import quota_threshold_reached

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("is_staff", "budget"), [(True, 5_000_000), (False, 200_000)])
def test_a_user_whom_no_rule_covers_has_a_daily_budget_on_the_sites_key(ana, is_staff, budget):
    who = spender(ana, is_staff=is_staff)
    spend(who, 10**9, key_owner="user")
    spend(who, budget - 1)
    rollups.roll_up()
    assert refusal(who) is None
    spend(who, 1)
    assert f"{budget:,} tokens used of {budget:,} tokens" in refusal(who).message
    assert refusal(who, key_owner="user") is None


def test_all_who_are_not_staff_share_a_ceiling_that_nobody_else_draws_on(ana, bob):
    QuotaRule.objects.create(scope="user", user=bob)
    staff = spender(User.objects.create_user("staff"), is_staff=True)
    end(start(staff), 4_000_000)
    end(start(spender(bob)), 10**9)
    end(start(spender(User.objects.create_user("first"))), 9_999_999)
    rollups.roll_up()
    end(start(spender(ana)), 1)
    for _ in ("pending", "rolled up"):
        assert refusal(spender(ana)).message.startswith("A shared daily AI budget is spent. It")
        assert refusal(staff) is refusal(spender(bob)) is None
        rollups.roll_up()


def test_a_rule_replaces_the_defaults_only_where_it_covers(ana):
    spend(spender(ana), 300_000)
    QuotaRule.objects.create(context="suggestions", max_tokens=10**6)
    assert refusal(spender(ana))
    QuotaRule.objects.create(period="month", max_tokens=10**6)
    assert refusal(spender(ana)) is None


def test_a_default_budget_signals_its_thresholds(ana):
    def receiver(rule, percent, limit, **kwargs):
        heard.append((rule.pk, percent, limit))

    heard = []
    quota_threshold_reached.connect(receiver)
    turn = gate_of(spender(ana))
    for tokens in (160_000, 1):
        turn.after_call(end(turn.open_call(claim()), tokens))
    quota_threshold_reached.disconnect(receiver)
    assert heard == [(None, 80, 200_000)]
