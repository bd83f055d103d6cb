from io import StringIO

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core.management import call_command
from django.urls import reverse

import mcp_tools
from mcp_tools.audit.models import AuditEntry
from mcp_tools.auth.models import Token
from mcp_tools.policy.models import ToolRule
from mcp_tools.testing import call_tool, caller_for, temporary_registry, tool_names
from tests.shop.models import Customer, Invoice, Payroll

LIST = "shop.list_invoice"


@pytest.fixture
def finance(db):
    return Group.objects.create(name="Finance")


def test_the_floor_is_djangos_permission_for_the_verb(olga):
    assert LIST not in tool_names(olga)
    olga.user_permissions.add(Permission.objects.get(codename="view_payroll"))
    olga.user_permissions.add(
        Permission.objects.get(codename="view_invoice", content_type__app_label="shop")
    )
    assert [name for name in tool_names(olga) if "shop" in name] == [LIST, "shop.get_invoice"]


def test_a_forbidden_tool_is_refused_like_an_absent_one_and_the_log_knows_which(olga):
    forbidden, absent = call_tool(olga, LIST).result, call_tool(olga, "shop.list_invoicx").result
    assert "permission" in forbidden["message"]
    assert str(forbidden).replace("invoice", "invoicx") == str(absent)
    assert list(AuditEntry.objects.order_by("pk").values_list("outcome", "detail")) == [
        ("refused", "needs the permission shop.view_invoice"),
        ("refused", "no such tool"),
    ]


def test_an_allow_rule_keeps_a_tool_for_its_groups(ana, bruno, root, finance):
    ToolRule.objects.create(pattern="shop.*_invoice", group=finance, effect="allow")
    bruno.groups.add(finance)
    assert [LIST in tool_names(user) for user in (ana, bruno, root)] == [False, True, True]
    assert "shop.list_customer" in tool_names(ana)


def test_deny_wins_in_either_spelling(ana, reps, finance):
    ana.groups.add(finance)
    ToolRule.objects.create(pattern="*", group=finance, effect="allow")
    ToolRule.objects.create(pattern="shop__list_invoice", group=reps, effect="deny")
    assert call_tool(ana, LIST).result["error"] == "not_permitted"


def test_no_rule_lifts_anyone_above_the_floor(olga, finance):
    olga.groups.add(finance)
    ToolRule.objects.create(pattern="*", group=finance, effect="allow")
    assert LIST not in tool_names(olga)


def test_deleting_a_group_does_not_open_its_tools(ana, finance):
    ToolRule.objects.create(pattern=LIST, group=finance, effect="allow")
    finance.delete()
    assert LIST not in tool_names(ana)


def test_a_denied_table_cannot_be_reached_through_a_relation(ana, reps, shop):
    ToolRule.objects.create(pattern=LIST, group=reps, effect="deny")
    outcome = call_tool(ana, "shop.list_customer", {"filters": {"invoices__total__gt": 0}})
    assert outcome.result["error"] == "unknown_field"


def test_the_admin_warns_of_a_rule_that_names_no_tool(client, root, reps):
    client.force_login(root)
    form = {"pattern": "shop.list_invoices", "group": reps.pk, "effect": "deny"}
    page = client.post(reverse("admin:copilot_mcp_toolrule_add"), form, follow=True)
    assert "matches no tool" in page.text


def test_scopes_and_the_apply_switch_withdraw_writes(api, ana, settings):
    def names(client):
        return {tool["name"] for tool in client.get("/embed/v1/tools").json()["tools"]}

    everything, reads = names(api(ana)), names(api(ana, scopes=["read"]))
    assert "shop__refund_invoice" in everything - reads
    assert names(api(ana, scopes=["write"])) == everything - reads - {"write_rows"}  # it reads
    settings.MCP_TOOLS_APPLY_ENABLED = False
    assert names(api(ana)) == reads


def test_all_fields_never_include_secrets(root, shop):
    with temporary_registry(replacing=[Customer]):

        @mcp_tools.register(Customer, User, Token)
        class Everything(mcp_tools.ModelTools):
            fields = "__all__"

        assert "api_key" not in call_tool(root, "shop.list_customer").result["rows"][0]
        assert "password" not in call_tool(root, "auth.list_user").result["rows"][0]
        assert not call_tool(root, "copilot_mcp.list_token").ok


def test_a_key_to_a_masked_column_is_masked_too(ana, shop):
    with temporary_registry(replacing=[Customer]):

        @mcp_tools.register(Customer)
        class MaskedKey(mcp_tools.ModelTools):
            fields = ["id", "name"]
            masked = ["id"]

        assert call_tool(ana, "shop.get_invoice", {"id": shop.paid.pk}).result["customer"] == "***"
        assert "shop.get_customer" not in tool_names(ana)


def test_the_full_schema_is_for_superusers_when_it_is_on(ana, root, settings):
    def sees_payroll(user):
        return Payroll._meta.db_table in mcp_tools.Caller(user).access.tables

    assert not sees_payroll(root)
    settings.MCP_TOOLS_FULL_SCHEMA = True
    assert (sees_payroll(root), sees_payroll(ana)) == (True, False)
    tables = mcp_tools.Caller(root).access.tables
    assert list(tables["shop_payroll"].columns) == ["id", "employee", "salary"]
    assert not {"django_session", "copilot_mcp_token", "copilot_turn"} & set(tables)


def test_offering_sql_works_out_no_tables_columns(ana, monkeypatch):
    monkeypatch.delattr(mcp_tools.ModelTools, "columns")
    assert caller_for(ana).access.find("query_db")


def test_mcp_access_explains_what_a_user_gets(ana, reps, shop):
    ToolRule.objects.create(pattern="*_note", group=reps, effect="deny")
    output = StringIO()
    call_command("mcp_access", "ana", stdout=output)
    report = " ".join(output.getvalue().split())
    assert f"{Invoice._meta.db_table}: 3 of 4 rows" in report
    assert "masked: email, phone hidden: tenant, risk_note hidden as secret: api_key" in report
    assert "shop.list_note denied by the rule “*_note”" in report
    assert "needs the permission demo.view_deal" in report
