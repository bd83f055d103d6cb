import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.db.models import F
from django.db.models.functions import Lower

import mcp_tools
from tests.shop.models import Customer, Payroll

pytestmark = pytest.mark.usefixtures("registry")


def problems():
    return [f"{m.id} {m.msg} {m.hint}" for m in checks.run_checks(tags=["mcp_tools"])]


def test_the_sample_manifests_are_clean():
    assert problems() == []


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"fields": ()}, "E004 'fields' is required"),
        ({"fields": "salary"}, "E004 'fields' is required"),
        ({"masked": "salary"}, "E004 'masked' must be a list"),
        ({"examples": ["How many?"]}, "E004 'examples'"),
        ({"fields": ["id", "salery"]}, "E005 'fields' names 'salery', which does not exist. Did"),
        ({"units": {"wage": "USD"}}, "E005 'units' names 'wage'"),
        ({"masked": ["wage"]}, "E006"),
        ({"verbs": ["list", "remove"]}, "E007"),
        ({"low_risk": ["delete"]}, "E008"),
        ({"search_fields": ["^employe"]}, "E009"),
        ({"annotations": {"salary": F("id")}}, "E010"),
        ({"annotations": {"pay": F("wage")}}, "E010"),
        ({"fields": ["employee"]}, "W002"),
        ({"unmask_permission": "shop.unmask"}, "W003"),
        ({"mask": ["salary"]}, "W005 'mask' is not an option of ModelTools. Did you mean “masked”"),
        ({"not_masked": ["employee"], "annotations": {"who": Lower("employee")}}, "E006"),
    ],
)
def test_a_wrong_manifest_is_reported(options, expected):
    manifest = type("PayrollTools", (mcp_tools.ModelTools,), {"fields": "__all__", **options})
    mcp_tools.register(Payroll)(manifest)
    [problem] = problems()
    assert expected in problem


def test_a_field_that_is_never_exposed_is_reported():
    mcp_tools.register(User)(type("Tools", (mcp_tools.ModelTools,), {"fields": ["id", "password"]}))
    [problem] = problems()
    assert "W001" in problem


def test_a_model_of_secrets_cannot_be_registered():
    mcp_tools.register(Session)(type("Tools", (mcp_tools.ModelTools,), {"fields": "__all__"}))
    assert "E003" in problems()[0]


def test_registering_twice_names_the_earlier_owner():
    with pytest.raises(ImproperlyConfigured, match=r"shop\.mcp_manifest\.CustomerTools"):
        mcp_tools.register(Customer)(mcp_tools.ModelTools)


def test_a_function_needs_a_docstring_and_a_real_permission():
    mcp_tools.tool(permission="shop.change_invoce", name="close")(lambda caller: None)
    found = " ".join(problems())
    assert "Did you mean “shop.change_invoice”?" in found
    assert "W004" in found


def test_a_wrong_setting_is_named(settings, monkeypatch):
    settings.MCP_TOOLS_ADAPTER = "tests.shop.Missing"
    monkeypatch.setenv("MCP_TOOLS_TIMEOUT_MS", "25s")
    found = " ".join(problems())
    assert "E001 MCP_TOOLS_TIMEOUT_MS must be of type int, not '25s'" in found
    assert "E002" in found
