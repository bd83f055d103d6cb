from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.utils import timezone

from tests.usage.books import begin, claim, end, gate_of, refusal, spend, spender, start
from usage import rollups
from usage.models import ModelCall, ModelPrice, QuotaRule
from usage.quotas import gate
from usage.quotas.limits import limits_for
from usage.signals import quota_threshold_reached

pytestmark = pytest.mark.django_db
rule = QuotaRule.objects.create


def amounts(who):
    return sorted(limit.amount for limit in limits_for(who))


def test_the_rules_and_the_price_are_read_once_and_a_call_takes_at_most_three_queries(
    ana, django_assert_max_num_queries
):
    ModelPrice.objects.create(model="house-model", prompt=1, completion=10)
    rule(period="day", max_tokens=10**6)
    rule(period="month", pooled=True, max_cost=100)
    turn = gate_of(spender(ana))
    for queries in (5, 3):
        with django_assert_max_num_queries(queries):
            turn.after_call(end(turn.open_call(claim()), 10, turn.bill))


def test_the_most_specific_scope_wins_whether_higher_or_lower(ana):
    sales = Group.objects.create(name="Sales")
    who = spender(ana, token="7", unit="North", group_ids=(sales.pk,))
    for amount, target in [
        (500, {"scope": "global"}),
        (100, {"scope": "unit", "unit": "North"}),
        (900, {"scope": "group", "group": sales}),
        (200, {"scope": "user", "user": ana}),
        (700, {"scope": "token", "token": "7"}),
    ]:
        rule(max_tokens=amount, **target)
        assert amounts(who) == [amount]


def test_rules_for_others_do_not_apply(ana, bob):
    rule(scope="user", user=bob, max_tokens=1)
    rule(scope="group", group=Group.objects.create(name="Sales"), max_tokens=1)
    rule(scope="unit", unit="South", max_tokens=1)
    rule(scope="token", token="8", max_tokens=1)
    rule(tenant="other", max_tokens=1)
    rule(context="gateway", max_tokens=1)
    assert all(x.is_default for x in limits_for(spender(ana, token="7", unit="North", tenant="a")))


def test_each_period_has_its_own_winner(ana):
    rule(period="day", max_tokens=1)
    rule(period="month", max_tokens=2)
    rule(period="day", scope="user", user=ana, max_tokens=3)
    assert amounts(spender(ana)) == [2, 3]


def test_a_rule_for_the_context_wins_only_within_its_scope(ana):
    rule(max_tokens=900)
    rule(context="embed_chat", max_tokens=100)
    assert amounts(spender(ana)) == [100]
    rule(scope="user", user=ana, max_tokens=500)
    assert amounts(spender(ana)) == [500]


def test_among_equals_the_highest_of_each_action_holds(ana):
    for action, amount in [("block", 100), ("block", 300), ("warn", 50), ("warn", 80)]:
        rule(action=action, max_tokens=amount)
    assert amounts(spender(ana)) == [80, 300]


def test_a_rule_without_limits_exempts(ana):
    rule(max_tokens=1)
    rule(scope="user", user=ana)
    assert amounts(spender(ana)) == []


@time_machine.travel("2026-03-31 22:00 -0300", tick=False)
def test_the_call_that_crosses_the_line_runs_and_the_next_waits_for_the_reset(ana, bob, settings):
    settings.TIME_ZONE = "America/Sao_Paulo"
    rule(max_tokens=1000)
    spend(spender(ana), 999)
    assert refusal(spender(ana)) is None
    spend(spender(ana), 501)

    refused = refusal(spender(ana))
    assert refused.code == "quota_exceeded"
    assert "1,500 tokens used of 1,000 tokens" in refused.message
    assert "April 1, 2026, midnight" in refused.message
    assert refused.reset_at == datetime(2026, 4, 1, tzinfo=ZoneInfo("America/Sao_Paulo"))
    assert refusal(spender(bob)) is None
    with time_machine.travel(refused.reset_at):
        assert refusal(spender(ana)) is None


def test_the_refusal_names_the_limit_that_lasts_longest(ana):
    rule(period="day", max_tokens=10)
    rule(period="total", max_tokens=10)
    spend(spender(ana), 10)
    assert refusal(spender(ana)).reset_at is None


def test_a_limit_of_zero_blocks(ana):
    rule(max_tokens=0)
    assert refusal(spender(ana))


def test_a_warning_rule_only_warns_and_once_a_turn(ana):
    rule(action="warn", max_tokens=100)
    turn, heard = gate_of(spender(ana)), []
    for _ in range(3):
        end(turn.open_call(claim()), 100)
        heard.append(turn.new_warnings())
    assert [len(warnings) for warnings in heard] == [0, 1, 0]
    assert "100 tokens used of 100 tokens" in heard[1][0]


@pytest.mark.parametrize("narrowing", ["tenant", "context"])
def test_a_narrowed_rule_counts_only_its_own_spend(ana, narrowing):
    rule(max_tokens=100, **{narrowing: "here"})
    spend(spender(ana, **{narrowing: "elsewhere"}), 500)
    assert refusal(spender(ana, **{narrowing: "here"})) is None
    spend(spender(ana, **{narrowing: "here"}), 100)
    assert refusal(spender(ana, **{narrowing: "here"}))


def test_a_token_rule_counts_that_tokens_spend(ana):
    rule(scope="token", token="7", max_tokens=100)
    spend(spender(ana, token="8"), 500)
    assert refusal(spender(ana, token="7")) is None
    spend(spender(ana, token="7"), 100)
    assert refusal(spender(ana, token="7"))


def test_a_pooled_budget_applies_on_top_and_outlives_its_spenders(ana, bob):
    sales = Group.objects.create(name="Sales")
    rule(scope="group", group=sales, pooled=True, max_tokens=100)
    rule(scope="user", user=ana, max_tokens=10**6)
    spend(spender(bob, group_ids=(sales.pk,)), 100)
    bob.delete()
    assert "shared" in refusal(spender(ana, group_ids=(sales.pk,))).message
    assert refusal(spender(ana)) is None


def test_a_users_own_key_counts_for_their_ceiling_and_not_for_a_pooled_budget(ana, bob):
    rule(max_tokens=100)
    rule(pooled=True, max_tokens=100)
    spend(spender(ana), 100, key_owner="user")
    for _ in ("pending", "rolled up"):
        assert refusal(spender(ana))
        assert refusal(spender(bob)) is None
        rollups.roll_up()


def test_a_turn_on_a_users_own_key_holds_nothing_of_a_pooled_budget(ana, bob):
    rule(pooled=True, max_tokens=100)
    start(spender(ana), key_owner="user")
    assert refusal(spender(bob)) is None


def test_a_call_in_flight_holds_the_most_it_can_spend_until_it_ends_or_expires(ana):
    rule(max_tokens=1500)
    running = start(spender(ana), prompt_estimate=100, max_prompt=500)
    assert "answers in progress" in refusal(spender(ana)).message
    with time_machine.travel(running.held_until + timedelta(seconds=1)):
        assert refusal(spender(ana)) is None
    end(running, 1499)
    assert refusal(spender(ana)) is None
    assert ModelCall.objects.count() == 1


def test_a_cost_rule_refuses_an_unpriced_model_and_holds_a_priced_ones_dearest_case(ana):
    rule(max_cost=Decimal("0.015"))
    assert "house-model is not known" in refusal(spender(ana)).message
    assert refusal(spender(ana), is_free=True) is None

    ModelPrice.objects.create(model="house-model", prompt=1, completion=10, cache_write=2)
    held = [start(spender(ana), max_prompt=1000).held_cost for _ in range(2)]
    assert held == [Decimal("0.012")] * 2
    assert "$0.00 used of $0.015" in refusal(spender(ana)).message


def test_small_costs_add_up_exactly(ana):
    rule(max_cost=Decimal("0.8"))
    spend(spender(ana), 1, Decimal("0.1"))
    spend(spender(ana), 1, Decimal("0.7"))
    assert refusal(spender(ana), is_free=True)


def test_the_free_cap_counts_turns_on_free_models_including_running_ones(ana):
    capped = {"is_free": True, "free_daily_limit": 2}
    spend(spender(ana), 1, turn="paid")
    spend(spender(ana), 1, turn="first", is_free=True)
    spend(spender(ana), 1, turn="first", is_free=True)
    end(begin(spender(ana), turn="declined", is_free=True), outcome="error")
    start(spender(ana), **capped)
    assert "2 of 2" in refusal(spender(ana), **capped).message
    assert refusal(spender(ana), free_daily_limit=2) is None
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert refusal(spender(ana), **capped) is None


def test_each_threshold_is_signalled_once_a_period_even_to_a_failing_receiver(ana):
    heard = []

    def receiver(percent, used, **kwargs):
        heard.append((percent, used))
        raise RuntimeError

    def take_turn(tokens):
        turn = gate_of(spender(ana))
        turn.after_call(end(turn.open_call(claim()), tokens))

    quota_threshold_reached.connect(receiver)
    rule(action="warn", max_tokens=100)
    for tokens in (79, 1, 5, 20, 5):
        take_turn(tokens)
    assert heard == [(80, 80), (100, 105)]
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        take_turn(90)
    assert heard[2:] == [(80, 90)]
    quota_threshold_reached.disconnect(receiver)


def test_turns_that_reach_a_threshold_only_together_signal_it(ana, bob):
    def receiver(percent, used, **kwargs):
        heard.append((percent, used))

    heard = []
    quota_threshold_reached.connect(receiver)
    rule(pooled=True, max_tokens=100)
    turns = [gate_of(spender(user)) for user in (ana, bob)]
    calls = [turn.open_call(claim(max_completion=50)) for turn in turns]
    for turn, call in zip(turns, calls, strict=True):
        turn.after_call(end(call, 45))
    quota_threshold_reached.disconnect(receiver)
    assert heard == [(80, 90)]


def test_turns_roll_up_a_backlog_when_no_worker_does(ana, monkeypatch):
    monkeypatch.setattr(gate, "BACKLOG", 2)
    rule(max_tokens=100)
    for _ in range(3):
        spend(spender(ana), 1)
    turn = gate_of(spender(ana))
    turn.after_call(end(turn.open_call(claim()), 1))
    assert ModelCall.objects.filter(rolled_up=True).count() == 4
    assert rollups.roll_up() == 0


@pytest.mark.parametrize(
    ("fields", "wrong"),
    [
        ({"scope": "user"}, "user"),
        ({"scope": "global", "unit": "North"}, "unit"),
        ({"scope": "token", "token": "mcp_secret"}, "token"),
        ({"scope": "token", "token": "Ana's laptop"}, "token"),
        ({"context": "chat"}, "context"),
        ({"pooled": True}, "max_tokens"),
        ({"max_cost": -1}, "max_cost"),
    ],
)
def test_a_rule_that_makes_no_sense_is_rejected(fields, wrong):
    with pytest.raises(ValidationError) as raised:
        QuotaRule(**fields).full_clean()
    assert list(raised.value.message_dict) == [wrong]
