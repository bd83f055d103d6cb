from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.core.management import call_command
from django.core.management.base import SystemCheckError
from django.utils import timezone

from tests.usage.books import begin, end, spend, spender
from usage import jobs
from usage.models import DailyUsage, ModelCall


def run(command):
    output = StringIO()
    call_command(command, stdout=output)
    return output.getvalue()


def days_ago(days):
    return time_machine.travel(timezone.now() - timedelta(days=days))


def test_the_rollup_leaves_a_call_in_flight_but_not_one_long_lost(ana):
    with days_ago(2):
        lost = begin(spender(ana), 70)
    begin(spender(ana), 5)
    assert "rolled up: 1" in run("rollup_usage")
    assert "rolled up: 0" in run("rollup_usage")
    assert DailyUsage.objects.values_list("prompt_tokens", "estimated_calls").get() == (70, 1)

    end(lost, 90)
    run("rollup_usage")
    assert DailyUsage.objects.values_list("prompt_tokens", "estimated_calls").get() == (90, 0)


def test_retention_is_off_unless_set_and_takes_only_old_rolled_up_rows(ana, settings):
    with days_ago(40):
        spend(spender(ana), 1)
    spend(spender(ana), 2)
    run("rollup_usage")
    with days_ago(40):
        spend(spender(ana), 3)

    assert "is not set" in run("prune_usage")
    assert ModelCall.objects.count() == 3
    settings.COPILOT_LEDGER_RETENTION_DAYS = 30
    assert "deleted: 1" in run("prune_usage")
    assert {call.tokens for call in ModelCall.objects.all()} == {2, 3}


def test_a_job_stops_after_the_batch_in_which_time_runs_out(settings):
    settings.COPILOT_JOB_TIME_LIMIT_S = 0
    assert jobs.repeat(lambda: 7) == 7


def test_a_bad_retention_period_is_named_at_start_up(settings, db):
    settings.COPILOT_LEDGER_RETENTION_DAYS = "-3"
    with pytest.raises(SystemCheckError, match="COPILOT_LEDGER_RETENTION_DAYS"):
        call_command("check")
