"""What the process keeps between turns never outlives a change, even one that sends no signal."""

import re

import pytest
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import Group, Permission, User
from django.db import connection

from copilot.preferences.models import Preferences
from copilot.testing import Answer, call, scripted_model
from mcp_tools import Caller
from mcp_tools.auth.memberships import GROUP_PERMISSIONS, OWN_PERMISSIONS
from mcp_tools.metrics.models import MetricDefinition
from mcp_tools.policy.models import FieldRule, ToolRule
from mcp_tools.versioned import prefetch
from usage.models import ModelCall, ModelPrice, QuotaRule

turns = pytest.mark.django_db(transaction=True)


def take_turn(client, *replies):
    with scripted_model(*replies, "Done.") as model:
        answer = Answer.from_response(client.post("/embed/v1/chat", {"message": "Hi"}))
    return answer, model.requests[0].system if model.requests else ""


def may_list_invoices(client):
    answer, system = take_turn(client, call("shop__list_invoice"))
    is_ok = answer.data("tool_use_end")[0]["ok"]
    assert bool(re.search(r"^shop\.invoice\b", system, re.MULTILINE)) == is_ok
    return is_ok


@turns
def test_a_right_holds_at_the_next_turn(api, ana, shop):
    client, group = api(ana), Group.objects.create(name="Temps")
    ToolRule.objects.create(pattern="shop.*_invoice", group=group, effect="deny")
    assert may_list_invoices(client)
    ana.groups.add(group)
    assert not may_list_invoices(client)
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE {ToolRule._meta.db_table} SET pattern = 'other.*'")
    assert may_list_invoices(client)
    Permission.objects.filter(codename__endswith="_invoice").delete()
    assert not may_list_invoices(client)


@turns
def test_a_field_rule_and_a_metric_hold_at_the_next_turn(api, ana, shop):
    client = api(ana)
    MetricDefinition.objects.create(model="shop.invoice", name="takings", measure="total__sum")
    assert "metric takings" in take_turn(client)[1]
    MetricDefinition.objects.update(name="turnover")
    assert "metric turnover" in take_turn(client)[1]
    FieldRule.objects.bulk_create([FieldRule(field="shop.invoice.total", effect="hide")])
    assert "metric turnover" not in take_turn(client)[1]


@turns
def test_a_price_a_quota_and_a_preference_hold_at_the_next_turn(api, ana):
    client = api(ana)
    ModelPrice.objects.create(model="Scripted", prompt=10_000, completion=0)
    QuotaRule.objects.create(scope="global", period="month", max_tokens=10**9)
    Preferences.objects.create()
    take_turn(client)
    ModelPrice.objects.update(prompt=20_000)
    take_turn(client)
    assert list(ModelCall.objects.order_by("pk").values_list("cost", flat=True)) == [1, 2]
    QuotaRule.objects.update(max_tokens=1)
    assert take_turn(client)[0].data("error")[0]["code"] == "quota_exceeded"
    Preferences.objects.update(maintenance_mode=True)
    assert client.post("/embed/v1/chat", {"message": "Hi"}).json()["error"] == "maintenance"


def test_django_answers_from_the_prefetched_permissions(ana, django_assert_num_queries):
    ana.user_permissions.add(Permission.objects.get(codename="view_group"))
    expected = User.objects.get(pk=ana.pk).get_all_permissions()
    caller = Caller(User.objects.get(pk=ana.pk))
    with django_assert_num_queries(1):
        prefetch(caller, [OWN_PERMISSIONS, GROUP_PERMISSIONS])
        assert caller.user.get_all_permissions() == expected > {"auth.view_group"}


class WithoutGroups(ModelBackend):
    def _get_group_permissions(self, user_obj):
        return Permission.objects.none()


class CachingItsOwnAnswer(ModelBackend):
    def get_group_permissions(self, user_obj, obj=None):
        if not hasattr(user_obj, "_group_perm_cache"):
            user_obj._group_perm_cache = set()
        return user_obj._group_perm_cache


@pytest.mark.parametrize("backend", ["WithoutGroups", "CachingItsOwnAnswer"])
def test_a_backend_that_reads_permissions_in_its_own_way_is_asked(ana, settings, backend):
    settings.AUTHENTICATION_BACKENDS = [f"{__name__}.{backend}"]
    ana.groups.create(name="Readers").permissions.add(Permission.objects.get(codename="view_group"))
    caller = Caller(User.objects.get(pk=ana.pk))
    prefetch(caller, [OWN_PERMISSIONS, GROUP_PERMISSIONS])
    assert not caller.has_perm("auth.view_group")
