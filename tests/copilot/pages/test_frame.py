import json
import re

import pytest
from django.core.checks import run_checks

pytestmark = pytest.mark.django_db


def policy_of(response):
    directives = response["Content-Security-Policy"].split("; ")
    return dict(directive.split(" ", 1) for directive in directives)


def config_of(response):
    return json.loads(re.search(r'id="copilot-config".*?>(.*?)</script>', response.text)[1])


def test_the_page_needs_no_login_and_sets_no_cookie(client):
    response = client.get("/embed/chat/")
    assert response.status_code == 200
    assert not response.cookies
    assert "csrfToken" not in config_of(response)


def test_the_policy_is_strict_and_its_nonce_is_fresh(client):
    first, second = client.get("/embed/chat/"), client.get("/embed/chat/")
    policy = policy_of(first)
    assert (policy["default-src"], policy["connect-src"]) == ("'none'", "'self'")
    assert "unsafe" not in first["Content-Security-Policy"]
    assert policy["script-src"] != policy_of(second)["script-src"]
    assert policy["frame-ancestors"] == "'self'"
    assert "X-Frame-Options" not in first


@pytest.mark.parametrize(
    ("ancestors", "origin", "allowed"),
    [
        (["https://app.example.com/"], "https://app.example.com", True),
        ("'self' https://App.example.com:443", "https://app.example.com", True),
        ("https://a.example.com, https://*.example.org", "https://crm.example.org", True),
        (["http://localhost:*"], "http://localhost:5173", True),
        (["https://app.example.com"], "https://app.example.com.example.org", False),
        (["https://app.example.com"], "http://app.example.com", False),
        (["https://*.example.com"], "https://notexample.com", False),
        ([], "https://app.example.com", False),
    ],
)
def test_only_listed_origins_may_hand_over_a_token(client, settings, ancestors, origin, allowed):
    settings.COPILOT_FRAME_ANCESTORS = ancestors
    patterns = config_of(client.get("/embed/chat/"))["parents"]
    assert any(re.search(pattern, origin) for pattern in patterns) is allowed


@pytest.mark.parametrize(("asked", "given"), [("pt-BR", "pt-br"), ("pt", "pt-br"), ("<xx>", "en")])
def test_the_page_speaks_its_hosts_language(client, asked, given):
    assert f'<html lang="{given}"' in client.get("/embed/chat/", {"language": asked}).text


@pytest.mark.parametrize(
    ("setting", "value", "check"),
    [
        ("COPILOT_FRAME_ANCESTORS", ["https://example.com/app"], "copilot.E302"),
        ("COPILOT_ATTACHMENT_STORAGE", "privat", "copilot.E304"),
    ],
)
def test_a_wrong_setting_is_reported(settings, setting, value, check):
    assert check not in [message.id for message in run_checks()]
    setattr(settings, setting, value)
    assert check in [message.id for message in run_checks()]


def test_an_order_of_apps_that_hides_the_button_is_reported(settings):
    settings.INSTALLED_APPS = [*(a for a in settings.INSTALLED_APPS if a != "copilot"), "copilot"]
    assert "copilot.W301" in [message.id for message in run_checks()]
