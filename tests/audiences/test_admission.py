"""Who is let in, on a site that has changed no setting."""

from io import StringIO

import pytest
from django.core.management import call_command
from django.template import Context, Template
from django.test import Client, RequestFactory

import mcp_tools
from mcp_tools.auth.logins import issue_login_token
from mcp_tools.auth.models import Token
from mcp_tools.policy.models import ToolRule
from tests.support.cast import grant


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def launcher_for(user):
    request = RequestFactory().get("/")
    request.user = type(user).objects.get(pk=user.pk)
    template = Template("{% load copilot %}{% copilot_launcher %}")
    return template.render(Context({"request": request}))


def test_a_customer_who_merely_signed_up_gets_no_launcher_and_no_token(cleo):
    assert signed_in(cleo).post("/embed/session").status_code == 403
    assert launcher_for(cleo).strip() == ""
    grant(cleo, "use_copilot")
    assert signed_in(cleo).post("/embed/session").status_code == 200
    assert "<script" in launcher_for(cleo)


def test_staff_need_no_permission(ana):
    assert signed_in(ana).post("/embed/session").status_code == 200


@pytest.mark.parametrize(
    "path", ["/embed/v1/chat", "/api/copilot", "/mcp", "/embed/v1/blocks/export"]
)
def test_the_launchers_token_lets_nobody_in_by_itself(cleo, path):
    request = RequestFactory().get("/")
    request.user, request.session = cleo, signed_in(cleo).session
    token, _expiry = issue_login_token(request, "")
    client = Client(headers={"Authorization": f"Bearer {token}"})
    assert client.post(path, {}, "application/json").status_code == 403


def test_an_issued_token_lets_its_holder_in(api, cleo):
    assert api(cleo).get("/embed/v1/features").json()["features"] == []


class Members(mcp_tools.Adapter):
    def can_use(self, caller):
        return caller.user.username == "cleo"


def test_the_adapters_own_answer_replaces_the_default(api, ana, cleo, settings):
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.Members"
    assert signed_in(cleo).post("/embed/session").status_code == 200
    assert api(ana).get("/embed/v1/capabilities").status_code == 403


def test_a_card_opens_for_whoever_its_token_let_in(api, cleo, shop, transactional_db):
    call = {"name": "shop.create_customer", "args": {"name": "Elm", "country": "Peru"}}
    card = api(cleo).post("/embed/v1/tool-call", call).json()["result"]["confirm"]
    page = f"/embed/approve/{card['id']}/"
    assert signed_in(cleo).get(page).status_code == 200
    Token.objects.revoke()
    assert signed_in(cleo).get(page).status_code == 403


def access_of(*arguments):
    output = StringIO()
    call_command("mcp_access", *arguments, stdout=output)
    return output.getvalue()


def test_mcp_access_tells_who_is_let_in_and_what_they_lack(cleo, reps):
    assert "Admitted\nno: " in access_of("cleo")
    grant(cleo, "use_memory")
    ToolRule.objects.create(pattern="show_gauge", group=reps, effect="deny")
    granted, withheld = access_of("cleo", "--token").split("Withheld")
    assert "Features\nuse_memory\n" in granted
    assert "show_table" in granted
    lines = {line.split()[0]: line for line in withheld.splitlines() if line.strip()}
    assert "copilot_mcp.write_sql" in lines["query_db"]
    assert "denied by the rule" in lines["show_gauge"]


def test_the_rule_form_offers_the_real_tools_and_features(root):
    page = signed_in(root).get("/admin/copilot_mcp/toolrule/add/").content.decode()
    for name in ("shop.list_customer", "query_db", "show_table", "save_widget", "write_sql"):
        assert f'<option value="{name}">' in page
