"""No form of the admin undoes another's change, or loses a secret that was typed."""

import re
from decimal import Decimal

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group
from django.contrib.sessions.models import Session
from django.urls import reverse

from copilot.outside.models import McpServer
from copilot.preferences.models import Preferences
from copilot.privacy.subjects import APP_LABELS
from mcp_tools.model_admins import ChecksStalePages
from mcp_tools.policy.models import ToolRule
from usage.models import ModelPrice, QuotaRule

pytestmark = pytest.mark.django_db
OLD, NEW = "http://127.0.0.1:9/old", "http://127.0.0.1:9/new"


def page_of(row):
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def fields_of(response):
    """What the browser would send, if nothing were edited."""
    values = {field.name: field.value() for field in response.context["adminform"].form}
    for name, rest in re.findall(r'<input type="password" name="(\w+)"([^>]*)', response.text):
        values[name] = "".join(re.findall(r' value="([^"]*)"', rest))
    return {name: value for name, value in values.items() if value not in (None, False)}


def errors_of(response):
    return response.context["adminform"].form.errors


@pytest.fixture
def keyed():
    row = Preferences(base_url=OLD)
    row.set_keys({"openai_compatible": "for-the-old"})
    row.save()
    return row


def test_every_page_that_changes_a_row_checks_that_it_is_not_stale(rf, root):
    request = rf.get("/")
    request.user = root
    unchecked = [
        model.__name__
        for app in APP_LABELS
        for model in apps.get_app_config(app).get_models()
        if admin.site.is_registered(model) and not model._meta.proxy
        if (page := admin.site.get_model_admin(model)).has_change_permission(request)
        if not isinstance(page, ChecksStalePages)
    ]
    assert unchecked == []


@pytest.mark.parametrize("language", ["en", "pt-br"])
@pytest.mark.parametrize(
    ("model", "stored", "theirs", "mine"),
    [
        (Preferences, {}, {"maintenance_mode": True}, {"max_steps": 4}),
        (Preferences, {"maintenance_mode": True}, {"maintenance_mode": False}, {"max_steps": 4}),
        (Preferences, {"max_tokens": 9000}, {"max_tokens": None}, {"provider": "google"}),
        (ToolRule, {"group_id": 1, "effect": "allow"}, {"effect": "deny"}, {"pattern": "b.*"}),
        (ToolRule, {"group_id": 1, "effect": "deny"}, {"group": 2}, {"pattern": "b.*"}),
        (
            QuotaRule,
            {"scope": "global", "max_cost": 20},
            {"max_cost": Decimal("2.5")},
            {"max_tokens": 7},
        ),
        (
            ModelPrice,
            {"model": "m", "prompt": Decimal("0.15"), "completion": 1},
            {"prompt": Decimal("0.3")},
            {"model": "n"},
        ),
        (
            McpServer,
            {"name": "W", "url": OLD, "enabled": False, "read_only_tools": ["a", "b"]},
            {"read_only_tools": ["b"]},
            {"name": "Weather"},
        ),
    ],
)
def test_a_stale_page_keeps_both_peoples_changes(
    admin_client, language, model, stored, theirs, mine
):
    admin_client.defaults["HTTP_ACCEPT_LANGUAGE"] = language
    Group.objects.bulk_create(Group(pk=pk, name=pk) for pk in (1, 2))
    row = model.objects.create(**stored)
    opened = fields_of(admin_client.get(page_of(row)))
    model.objects.update(**theirs)

    refused = admin_client.post(page_of(row), opened | mine)
    assert len(errors_of(refused)) == 2
    assert not model.objects.filter(**mine).exists()
    assert admin_client.post(page_of(row), fields_of(refused)).status_code == 302
    assert model.objects.values(*theirs, *mine).get() == theirs | mine
    assert "pened" not in LogEntry.objects.get().change_message


def test_a_field_that_both_have_changed_shows_the_others_value(admin_client):
    row = Preferences.objects.create()
    opened = fields_of(admin_client.get(page_of(row)))
    Preferences.objects.update(provider="google")
    refused = admin_client.post(page_of(row), opened | {"provider": "openai"})
    assert "“Google" in errors_of(refused)["provider"][0]
    admin_client.post(page_of(row), fields_of(refused))
    assert Preferences.objects.get().provider == "openai"


def test_a_key_typed_on_a_stale_page_does_not_go_unseen_to_anothers_address(admin_client, keyed):
    opened = fields_of(admin_client.get(page_of(keyed)))
    Preferences.objects.update(base_url=NEW, sealed_keys="")
    refused = admin_client.post(page_of(keyed), opened | {"openai_compatible_key": "mine"})
    assert "base_url" in errors_of(refused)
    assert Preferences.objects.get().get_keys() == {}


def test_a_typed_key_outlasts_errors_and_is_in_no_page_or_session(admin_client, keyed):
    typed = {"base_url": "no address", "openai_compatible_key": "typed-secret", "max_steps": "x"}
    first = admin_client.post(page_of(keyed), typed)
    second = admin_client.post(page_of(keyed), fields_of(first) | {"base_url": NEW})
    assert set(errors_of(second)) == {"max_steps"}
    seen = first.text + second.text + str([s.get_decoded() for s in Session.objects.all()])
    assert "typed-secret" not in seen
    assert "for-the-old" not in seen

    last = fields_of(second) | {"max_steps": 3}
    assert admin_client.post(page_of(keyed), last).status_code == 302
    assert Preferences.objects.get().get_keys() == {"openai_compatible": "typed-secret"}

    # Once it is stored, the same page cannot take it anywhere else.
    again = admin_client.post(page_of(keyed), last | {"base_url": OLD, "opened_with": ""})
    assert "Type it again" in errors_of(again)["openai_compatible_key"][0]


def test_a_kept_key_can_be_cleared_and_serves_only_its_own_field(admin_client, keyed):
    typed = {"base_url": OLD, "google_key": "typed-secret", "max_steps": "x"}
    fields = fields_of(admin_client.post(page_of(keyed), typed)) | {"max_steps": 3}
    moved = fields | {"google_key": "", "openai_compatible_key": fields["google_key"]}
    assert set(errors_of(admin_client.post(page_of(keyed), moved))) == {"openai_compatible_key"}
    admin_client.post(page_of(keyed), fields | {"google_key": ""})
    assert Preferences.objects.get().get_keys() == {"openai_compatible": "for-the-old"}


def test_a_new_address_asks_before_the_saved_key_is_dropped(admin_client, keyed):
    refused = admin_client.post(page_of(keyed), {"base_url": NEW})
    assert "never sent to another" in errors_of(refused)["openai_compatible_key"][0]
    assert Preferences.objects.get().base_url == OLD
    admin_client.post(page_of(keyed), {"base_url": NEW, "remove_keys": ["openai_compatible"]})
    assert Preferences.objects.values_list("base_url", "sealed_keys").get() == (NEW, "")


def test_a_servers_header_is_neither_lost_nor_moved(admin_client, settings):
    settings.COPILOT_ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    server = McpServer(name="Weather", url=OLD, enabled=False)
    server.set_auth_header("Bearer old-secret")
    server.save()
    fields = fields_of(admin_client.get(page_of(server))) | {"url": NEW}
    assert set(errors_of(admin_client.post(page_of(server), fields))) == {"new_auth_header"}

    typed = {"name": "", "new_auth_header": "Bearer new-secret"}
    refused = admin_client.post(page_of(server), fields | typed)
    assert "-secret" not in refused.text
    admin_client.post(page_of(server), fields_of(refused) | {"name": "Weather"})
    assert "new-secret" in McpServer.objects.get(url=NEW).auth_header
