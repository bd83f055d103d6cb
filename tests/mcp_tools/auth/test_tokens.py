import re
from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Permission, User
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

import mcp_tools
from mcp_tools.auth.models import Token

TOOLS = "/embed/v1/tools"


def run(*args):
    output = StringIO()
    call_command(*args, stdout=output)
    return output.getvalue()


def status_with(client, secret):
    return client.get(TOOLS, headers={"Authorization": f"Bearer {secret}"}).status_code


def test_the_command_prints_the_token_alone_and_stores_its_hash(client, ana):
    output = run("issue_mcp_token", "ana", "--name=laptop", "--scopes=Read, write", "--tenant=east")
    assert re.fullmatch(r"mcp_[0-9a-f]{48}\n", output)
    assert status_with(client, output.strip()) == 200
    stored = Token.objects.values().get()
    assert (stored["scopes"], stored["tenant"]) == (["read", "write"], "east")
    assert output.strip() not in str(stored) + run("list_mcp_tokens")
    assert "laptop" in run("list_mcp_tokens", "ana")


@pytest.mark.parametrize(
    ("args", "cause"),
    [(["nobody"], "no user"), (["ana", "--scopes=root"], "Scopes"), (["ana", "--days=0"], "days")],
)
def test_the_command_names_what_is_wrong(ana, args, cause):
    with pytest.raises(CommandError, match=cause):
        run("issue_mcp_token", *args)


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer mcp_nope", "Basic YTpi", "Bearer mcp_é"])
def test_a_bad_credential_is_a_401_even_with_a_session(client, ana, header):
    client.force_login(ana)
    response = client.get(TOOLS, headers={"Authorization": header})
    assert (response.status_code, response.json()["error"]) == (401, "unauthorized")
    assert response["WWW-Authenticate"] == "Bearer"


def test_a_token_expires(client, ana):
    secret = mcp_tools.issue_token(ana, days=1)
    assert status_with(client, secret) == 200
    with time_machine.travel(timezone.now() + timedelta(days=1, seconds=1)):
        assert status_with(client, secret) == 401


def by_the_command(client, user):
    return run("issue_mcp_token", user.username).strip()


def by_the_admin(client, user):
    client.force_login(User.objects.create_superuser("boss"))
    url = reverse("admin:copilot_mcp_token_add")
    ticked = client.get(url).context["adminform"].form["scopes"].value()
    page = client.post(url, {"user": user.pk, "scopes": ticked})
    return re.search(r"mcp_[0-9a-f]{48}", page.text)[0]


def by_code(client, user):
    return mcp_tools.issue_token(user)


@pytest.mark.parametrize(
    ("issue", "approves"), [(by_the_command, False), (by_the_admin, False), (by_code, True)]
)
def test_with_no_options_a_token_lasts_90_days_and_only_an_embeds_approves(
    client, ana, issue, approves
):
    secret = issue(client, ana)
    assert Token.objects.get().scopes == ["read", "write", *["approve"] * approves]
    for days, status in [(89, 200), (91, 401)]:
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            assert status_with(client, secret) == status


def test_a_token_without_an_expiry_keeps_working(client, ana):
    secret = mcp_tools.issue_token(ana, days=None)
    with time_machine.travel(timezone.now() + timedelta(days=4000)):
        assert status_with(client, secret) == 200


def save_password(user, hashed):
    user.password = hashed
    user.save(update_fields=["password"])


def update_password(user, hashed):
    User.objects.filter(pk=user.pk).update(password=hashed)


@pytest.mark.parametrize("change", [save_password, update_password])
def test_a_password_change_revokes_the_launchers_tokens_and_no_others(client, ana, bruno, change):
    secrets = []
    for user in (ana, ana, bruno):
        device = Client()
        device.force_login(user)
        secrets.append(device.post("/embed/session").json()["token"])
    secrets.append(mcp_tools.issue_token(ana))
    ana.save()
    assert [status_with(client, secret) for secret in secrets] == [200] * 4
    for hashed in (make_password("another"), ana.password):
        change(ana, hashed)
        assert [status_with(client, secret) for secret in secrets] == [401, 401, 200, 200]


def test_whoever_changes_their_own_password_gets_a_new_token(client, root):
    root.set_password("old")
    root.save()
    client.force_login(root)
    before = client.post("/embed/session").json()["token"]
    new = "correct horse battery"
    form = {"old_password": "old", "new_password1": new, "new_password2": new}
    assert client.post(reverse("admin:password_change"), form).status_code == 302
    after = client.post("/embed/session").json()["token"]
    assert (status_with(client, before), status_with(client, after)) == (401, 200)


def test_the_console_names_the_tokens_in_use_that_will_soon_expire(client, root, ana):
    with time_machine.travel(timezone.now() - timedelta(days=80)):
        due = mcp_tools.issue_token(ana, name="nightly")
        mcp_tools.issue_token(ana, name="forgotten")
    fresh = mcp_tools.issue_token(ana, name="brand-new")
    brief = mcp_tools.issue_token(ana, name="one-visit", days=0.5)
    assert [status_with(client, secret) for secret in (due, fresh, brief)] == [200] * 3
    client.force_login(root)
    page = client.get(reverse("admin:copilot_console_changelist"), follow=True).text
    assert re.findall("nightly|forgotten|brand-new|one-visit", page) == ["nightly"]


@pytest.mark.parametrize("by", ["id", "secret", "user"])
def test_revoking_ends_that_token_and_no_other(client, ana, bruno, by):
    secret, other = mcp_tools.issue_token(ana), mcp_tools.issue_token(bruno)
    named = {"id": str(Token.objects.get(user=ana).pk), "secret": secret, "user": "--user=ana"}
    run("revoke_mcp_token", named[by])
    assert (status_with(client, secret), status_with(client, other)) == (401, 200)


def test_a_token_dies_with_its_users_deactivation_and_stays_dead(client, ana):
    secret = mcp_tools.issue_token(ana)
    for is_active in (False, True):
        ana.is_active = is_active
        ana.save()
        assert status_with(client, secret) == 401


def test_a_deactivation_that_sends_no_signal_refuses_it_too(client, ana):
    secret = mcp_tools.issue_token(ana)
    for is_active in (False, True):
        User.objects.update(is_active=is_active)
        assert status_with(client, secret) == 401


def test_the_admin_shows_a_new_token_once(client, root, ana):
    client.force_login(root)
    form = {"user": ana.pk, "name": "phone", "scopes": ["read"]}
    page = client.post(reverse("admin:copilot_mcp_token_add"), form).text
    secret = re.search(r"mcp_[0-9a-f]{48}", page)[0]
    assert status_with(client, secret) == 200
    token = Token.objects.get()
    listing = reverse("admin:copilot_mcp_token_changelist")
    detail = reverse("admin:copilot_mcp_token_change", args=[token.pk])
    assert secret not in client.get(listing).text + client.get(detail).text
    client.post(listing, {"action": "revoke", "_selected_action": token.pk})
    assert status_with(client, secret) == 401


def test_only_a_superuser_mints_tokens_in_the_admin(client, ana):
    ana.user_permissions.set(Permission.objects.filter(codename__endswith="_token"))
    client.force_login(ana)
    assert client.get(reverse("admin:copilot_mcp_token_add")).status_code == 403


def test_a_form_that_is_sent_again_mints_no_second_token(admin_client, ana):
    page = reverse("admin:copilot_mcp_token_add")
    start = admin_client.get(page).context["adminform"].form["start"].value()
    form = {"user": ana.pk, "scopes": ["read"], "start": start}
    secret = re.search(r"mcp_[0-9a-f]{48}", admin_client.post(page, form).text)[0]
    again = admin_client.post(page, form)
    assert "already issued" in again.text
    assert (secret not in again.text, Token.objects.count()) == (True, 1)
    admin_client.post(page, form | {"start": again.context["adminform"].form["start"].value()})
    assert Token.objects.count() == 2


def test_the_admin_finds_tokens_by_user_status_use_and_kind(admin_client, ana, bruno):
    now, day = timezone.now(), timedelta(days=1)
    type(bruno).objects.filter(pk=bruno.pk).update(email="b@example.com")
    for name, user, fields in [
        ("fresh", ana, {"last_used_at": now}),
        ("idle", ana, {"last_used_at": now - 40 * day, "expires_at": now + day, "login": "x"}),
        ("over", bruno, {"expires_at": now - day, "resource": "https://example.com/mcp"}),
        ("gone", bruno, {"expires_at": now - day, "revoked_at": now}),
    ]:
        Token.objects.create(name=name, digest=name, user=user, **fields)
    for query, names in {
        "q=ana": "fresh idle",
        "q=b@example.com&status=expired": "over",
        "status=active": "fresh idle",
        "status=revoked": "gone",
        "used=lately": "fresh",
        "used=not-lately&status=active": "idle",
        "used=not-lately": "gone idle over",
        "used=never": "gone over",
        "kind=issued": "fresh gone",
        "kind=launcher": "idle",
        "kind=oauth": "over",
    }.items():
        page = admin_client.get(f"{reverse('admin:copilot_mcp_token_changelist')}?{query}")
        found = page.context["cl"].queryset
        assert sorted(token.name for token in found) == names.split(), query
