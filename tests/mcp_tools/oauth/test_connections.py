import json
import logging
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from copilot.privacy.erase import erase
from copilot.privacy.export import export
from copilot.privacy.retention import prune
from copilot.privacy.subjects import Subject
from mcp_tools.auth.models import Token
from mcp_tools.oauth import connections
from mcp_tools.oauth.models import Connection
from tests.mcp_tools.oauth.conftest import CALLBACK, PATH, RESOURCE, App, Https, query_of
from tests.support.cast import grant
from tests.support.writing import fresh

LIST = f"{PATH}/oauth/connections"


def later(**duration):
    return time_machine.travel(timezone.now() + timedelta(**duration))


@pytest.mark.django_db(transaction=True)
def test_a_client_reads_as_its_user_and_its_changes_wait_for_the_site(app, shop):
    def call(name, /, **arguments):
        answer = app.rpc(tokens, "tools/call", name=name, arguments=arguments)
        return answer.json()["result"]["structuredContent"]

    tokens = app.connect(scope="read write approve admin offline_access")
    assert (tokens["scope"], Token.objects.get().scopes) == ("read write", ["read", "write"])
    assert call("shop__get_customer", id=shop.acme.pk)["name"] == "Acme"
    assert call("shop__get_invoice", id=shop.brunos.pk)["error"] == "not_found"
    link = call("shop__update_customer", id=shop.acme.pk, name="Apex")["approvalUrl"]
    assert fresh(shop.acme).name == "Acme"
    assert "Apex" in app.browser.get(link).text


def test_the_answer_carries_the_state_and_the_issuer(app):
    allowed = query_of(app.allow())
    denied = query_of(app.browser.post(app.address(), {"decision": "deny"}))
    assert {(each["state"], each["iss"]) for each in (allowed, denied)} == {("s1", RESOURCE)}
    assert (denied["error"], Connection.objects.count()) == ("access_denied", 1)


def test_the_client_or_the_user_can_leave_writing_out(app):
    assert app.connect(scope="read")["scope"] == "read"
    tokens = app.connect(write=False)
    assert app.refresh(tokens, scope="read write")["scope"] == tokens["scope"] == "read"


def test_the_page_names_the_client_as_text_and_the_tenant_that_is_granted(app):
    registered = app.register(client_name="<b>Bold</b>", redirect_uris=[CALLBACK])
    app.client_id = registered.json()["client_id"]
    app.browser.cookies["tenant"] = "east"
    page = app.open()
    assert "&lt;b&gt;Bold" in page.text and "<b>" not in page.text
    assert "<dd>east</dd>" in page.text and "<strong>assistant.example</strong>" in page.text

    app.browser.cookies["tenant"] = "west"
    stale = {"decision": "allow", "account": page.context["account"]}
    assert "switched accounts" in app.browser.post(app.address(), stale).text
    app.connect()
    assert Token.objects.get().tenant == "west"


def test_consent_needs_a_csrf_token_and_https(app, ana):
    strict, plain = Https(enforce_csrf_checks=True), Client()
    strict.force_login(ana)
    plain.force_login(ana)
    form = {"decision": "allow", "account": app.open().context["account"]}
    assert strict.post(app.address(), form).status_code == 403
    assert "SECURE_PROXY_SSL_HEADER" in plain.post(app.address(), form).text
    assert not Connection.objects.exists()


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ],
)
def test_a_weak_request_is_sent_back(app, changes, error):
    assert query_of(app.open(**changes))["error"] == error


@pytest.mark.parametrize(
    "resource", [None, f"{RESOURCE}/", f"HTTPS://TestServer:443{PATH}?timeZone=UTC"]
)
def test_the_resource_may_be_written_as_people_write_it(app, resource):
    assert app.works(app.connect(resource=resource))


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"code_verifier": "w" * 43}, "invalid_grant"),
        ({"code_verifier": ""}, "invalid_request"),
        ({"redirect_uri": f"{CALLBACK}/other"}, "invalid_grant"),
        ({"client_id": "https://other.example/client.json"}, "invalid_grant"),
        ({"client_id": "é\0"}, "invalid_client"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ],
)
def test_a_code_is_only_for_the_request_that_asked_for_it(app, changes, error):
    assert app.exchange(query_of(app.allow())["code"], **changes)["error"] == error


@pytest.mark.parametrize("grant_type", ["password", "client_credentials", 'é"', ""])
def test_there_is_no_other_grant(app, grant_type):
    assert app.post("token", grant_type=grant_type).status_code == 400


def test_each_secret_serves_only_its_own_purpose(app):
    code = query_of(app.allow())["code"]
    assert not app.works({"access_token": code})
    assert app.refresh({"refresh_token": code})["error"] == "invalid_grant"
    tokens = app.exchange(code)
    assert not app.works({"access_token": tokens["refresh_token"]})
    assert app.refresh({"refresh_token": tokens["access_token"]})["error"] == "invalid_grant"
    assert app.works(tokens)


def test_a_code_or_a_refresh_token_that_comes_twice_ends_the_connection(app):
    code = query_of(app.allow())["code"]
    tokens = app.exchange(code)
    assert app.exchange(code)["error"] == "invalid_grant"
    assert not app.works(tokens)

    first = app.connect()
    third = app.refresh(app.refresh(first))
    assert app.works(third) and not app.works(first)
    assert app.refresh(first)["error"] == "invalid_grant"
    assert not app.works(third)


def test_a_code_from_the_browsers_history_cannot_end_the_connection(app):
    code = query_of(app.allow())["code"]
    tokens = app.exchange(code)
    assert app.exchange(code, code_verifier="w" * 43)["error"] == "invalid_grant"
    app.post("revoke", token=code)
    assert tokens["refresh_token"].split("_")[2] not in code
    assert app.works(tokens) and app.works(app.refresh(tokens))


def test_no_secret_reaches_the_log(app, caplog):
    caplog.set_level(logging.DEBUG)
    app.refresh(app.connect())
    assert "Issue token" in caplog.text
    assert "mcp_oauth_" not in caplog.text and "mcp_refresh_" not in caplog.text


def test_a_connection_in_a_tenant_cannot_renew_itself_for_ever(app):
    app.browser.cookies["tenant"] = "east"
    tokens = app.connect()
    with later(days=29):
        assert app.works(tokens := app.refresh(tokens))
    with later(days=31):
        assert app.refresh(tokens)["error"] == "invalid_grant"


def test_of_two_requests_that_read_the_same_grant_one_gets_tokens(app):
    secret = app.connect()["refresh_token"]
    both = [connections.find(secret), connections.find(secret)]
    renewed = [connections.renew(each, secret, *connections.next_secrets(secret)) for each in both]
    assert renewed == [True, False]


def test_a_code_lasts_five_minutes_a_token_an_hour_and_an_idle_connection_thirty_days(app):
    code, tokens = query_of(app.allow())["code"], app.connect()
    with later(minutes=6):
        assert app.exchange(code)["error"] == "invalid_grant"
        assert app.works(tokens)
    with later(minutes=61):
        assert not app.works(tokens)
    for days in (29, 58):
        with later(days=days):
            assert app.works(tokens := app.refresh(tokens))
    with later(days=80):
        assert not Token.objects.expiring().exists()
    with later(days=89):
        assert app.refresh(tokens)["error"] == "invalid_grant"


def test_a_token_opens_only_the_mcp_server_at_the_address_that_issued_it(app, settings):
    settings.ALLOWED_HOSTS = ["testserver", "west.testserver"]
    tokens = app.connect()
    assert app.works(tokens)
    assert app.rpc(tokens, host="west.testserver").status_code == 401
    for path in ("embed/v1/tool-call", "embed/v1/chat", "api/copilot", "embed/v1/token"):
        settings.COPILOT_GATEWAY_ENABLED = True
        assert app.rpc(tokens, path=f"/copilot/{path}").status_code == 401


def test_a_token_does_not_by_itself_let_its_user_in(cleo):
    grant(cleo, "use_copilot")
    app = App(cleo)
    tokens = app.connect()
    assert app.works(tokens)
    cleo.user_permissions.clear()
    assert app.rpc(tokens).status_code == 403
    assert "Assistant" in app.browser.get(LIST).text


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_a_client_revokes_its_own_connection(app, kind):
    tokens = app.connect()
    app.post("revoke", token=tokens[kind], client_id="https://other.example/client.json")
    assert app.works(tokens)
    assert app.post("revoke", token=tokens[kind]).status_code == 200
    assert not app.works(tokens) and app.refresh(tokens)["error"] == "invalid_grant"


@pytest.mark.parametrize("change", [{"password": "new"}, {"is_active": False}])
def test_a_new_password_or_a_closed_account_ends_a_connection(app, change):
    tokens = app.connect()
    User.objects.update(**change)
    assert app.refresh(tokens)["error"] == "invalid_grant"
    assert not app.works(tokens)


def test_a_host_that_is_no_longer_listed_gets_no_new_token(app, settings):
    tokens = app.connect()
    settings.MCP_TOOLS_OAUTH_HOSTS = ["localhost"]
    assert app.refresh(tokens)["error"] == "invalid_grant"


def test_neither_page_can_be_framed_or_cached(app):
    for page in (app.open(), app.browser.get(LIST)):
        assert "frame-ancestors 'none'" in page["Content-Security-Policy"]
        assert (page["X-Frame-Options"], "no-store" in page["Cache-Control"]) == ("DENY", True)


def test_users_see_and_end_only_their_own_connections(app, ana, bruno):
    tokens, elsewhere = app.connect(), App(ana).browser
    elsewhere.cookies["tenant"] = "east"
    form = {"disconnect": Connection.objects.get().pk}
    for stranger in (App(bruno).browser, elsewhere):
        assert "No app is connected" in stranger.post(LIST, form, follow=True).text
    assert app.works(tokens) and "Assistant" in app.browser.get(LIST).text
    assert "No app is connected" in app.browser.post(LIST, form, follow=True).text
    assert not app.works(tokens) and app.refresh(tokens)["error"] == "invalid_grant"


def test_a_connection_is_exported_without_its_secrets_and_erased(app, ana):
    tokens = app.connect()
    exported = "".join(export(Subject(ana)))
    assert json.loads(exported)["copilot_mcp.Connection"][0]["redirect_uri"] == CALLBACK
    assert "digest" not in exported and "challenge" not in exported
    erase(Subject(ana))
    assert not Connection.objects.exists() and not app.works(tokens)


def test_a_connection_that_has_long_expired_is_pruned(app, settings):
    settings.COPILOT_AUDIT_RETENTION_DAYS = 10
    app.connect()
    for days, left in ((39, 1), (41, 0)):
        with later(days=days):
            prune()
        assert Connection.objects.count() == left
