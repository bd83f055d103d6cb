from datetime import date
from decimal import Decimal

import pytest
import time_machine
from django.utils import timezone

from tests.usage.books import begin, end, spend, spender
from usage import ledger, periods, reports, rollups
from usage.models import DailyUsage, ModelCall, ModelPrice, Tally

HAIKU = {"provider": "anthropic", "model": "claude-haiku-4-5"}


def cost_of(call):
    return ModelCall.objects.values_list("cost", "cost_source").get(pk=call.pk)


def test_a_call_is_an_estimate_until_it_is_closed(ana):
    call = begin(spender(ana, token="7", tenant="acme", unit="North"), 500, **HAIKU)
    call.refresh_from_db()
    assert (call.outcome, call.is_estimate, call.tokens) == ("open", True, 500)
    assert (call.user, call.token, call.tenant, call.unit) == (ana, "7", "acme", "North")
    assert call.cost == Decimal("0.0005")

    end(call, 400, completion=20, cache_read=100, cache_write=50, latency_ms=830)
    call.refresh_from_db()
    assert (call.outcome, call.is_estimate, call.tokens, call.latency_ms) == ("ok", False, 420, 830)
    assert (call.cache_read_tokens, call.cache_write_tokens) == (100, 50)


def test_the_providers_figure_beats_the_admins_price_which_beats_the_catalogue(ana):
    assert cost_of(spend(spender(ana), 10**6, **HAIKU)) == (1, "catalog")
    ModelPrice.objects.create(model="Claude-Haiku-4-5", prompt=3, completion=9)
    assert cost_of(spend(spender(ana), 10**6, **HAIKU)) == (3, "admin")
    ModelPrice.objects.create(**HAIKU, prompt=2, completion=9)
    assert cost_of(spend(spender(ana), 10**6, **HAIKU)) == (2, "admin")
    assert cost_of(spend(spender(ana), 10**6, Decimal(0), **HAIKU)) == (0, "provider")


def test_cached_tokens_have_their_own_price_or_else_the_prompts(ana):
    ModelPrice.objects.create(model="house-model", prompt=10, completion=100, cache_read=1)
    call = end(begin(spender(ana)), 1000, completion=10, cache_read=600, cache_write=100)
    assert cost_of(call)[0] == Decimal(400 * 10 + 600 * 1 + 10 * 100) / 10**6


@pytest.mark.parametrize(
    "model", [{"provider": "anthropic", "model": "unheard-of"}, {"model": "claude-haiku-4-5"}]
)
def test_an_unknown_price_is_not_zero(ana, model):
    assert cost_of(spend(spender(ana), 100, **model)) == (None, "unknown")


@pytest.mark.parametrize("cost", ["-1", "NaN", "1e30"])
def test_an_absurd_report_is_not_believed(ana, cost):
    call = end(begin(spender(ana)), 10**30, completion=-5, cost=Decimal(cost))
    assert cost_of(call) == (None, "unknown")
    assert ModelCall.objects.get().tokens == ledger.MAX_TOKENS


def test_a_free_model_costs_nothing(ana):
    assert cost_of(spend(spender(ana), 100, is_free=True)) == (0, "free")


def test_an_abandoned_call_keeps_its_estimate(ana):
    begin(spender(ana), 70, turn="lost")
    begin(spender(ana), 70, turn="alive")
    ledger.close_abandoned_calls("lost")
    rows = ModelCall.objects.values_list("turn", "outcome", "is_estimate", "prompt_tokens")
    assert set(rows) == {("lost", "stopped", True, 70), ("alive", "open", True, 70)}


@time_machine.travel("2026-04-01 01:00 +0000")
def test_a_day_is_the_sites_whatever_zone_is_active(ana, settings):
    settings.TIME_ZONE = "America/Sao_Paulo"
    with timezone.override("Asia/Tokyo"):
        spend(spender(ana), 1)
    assert ModelCall.objects.get().day == date(2026, 3, 31)


def test_deleting_a_user_leaves_their_spend_unnamed(ana):
    spend(spender(ana, token="7"), 100, Decimal(2))
    rollups.roll_up()
    spend(spender(ana, token="7"), 10, Decimal(1))
    ana.delete()
    rollups.roll_up()

    assert set(ModelCall.objects.values_list("user", "token", "turn")) == {(None, "", "")}
    assert set(Tally.objects.values_list("account", "tokens")) == {("global:", 110)}
    assert DailyUsage.objects.get().user is None
    today = periods.today()
    assert reports.report(today, today, ["user_id"])[None,].cost == 3
