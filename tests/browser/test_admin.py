"""An operator's errands in the admin. Each test runs several, since a page is costly to start."""

import json
import re

import pytest
from playwright.sync_api import expect

PREFERENCES = "/admin/copilot/preferences/"
TOKENS = "/admin/copilot_mcp/token/"
PEOPLE = """
from django.contrib.auth.models import Permission, User
from mcp_tools import issue_token
password = User.objects.get(username="ana").password
hr = User.objects.create(username="hr", password=password, is_staff=True)
hr.user_permissions.set(Permission.objects.filter(codename__in=[
    "view_user", "delete_user", "export_personal_data", "erase_personal_data"
]))
for name in ("flavio", "gina"):
    user = User.objects.create(username=name, email=f"{name}@example.com")
    issue_token(user, name="laptop")
    Conversation.objects.bulk_create(
        Conversation(user=user, key=f"k{n}", title=f"Private matter {n}") for n in range(1200)
    )
"""


def save(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Save and continue editing").click()


@pytest.fixture
def operator(visitor, page, site):
    """The site's preferences go afterwards, since the other tests share it."""
    visitor.sign_in("admin")
    yield visitor
    for (pk,) in site.rows("SELECT id FROM copilot_preferences"):
        visitor.go(f"{PREFERENCES}{pk}/delete/")
        with page.expect_navigation():
            page.locator("#content [type=submit]").click()


def test_preferences_lose_no_key_and_undo_no_others_change(operator, page, site, model):
    address, key = page.locator("#id_base_url"), page.get_by_label("Key for that server")
    steps, errors = page.get_by_label("Steps in a turn"), page.locator(".errorlist")

    def key_in_force():
        page.get_by_role("button", name="Test connection").click()
        expect(page.locator("#test-connection li")).to_contain_text("answered")
        return model.requests[-1].key

    model.answer = "Hi."
    operator.go(f"{PREFERENCES}add/")
    address.fill("not an address")
    key.fill("typed-key-0123")
    save(page)
    expect(errors).to_have_count(1)
    assert "typed-key" not in page.content() + key.input_value()
    address.fill(model.url)
    save(page)
    expect(key).to_have_value("")
    assert key_in_force() == "typed-key-0123"

    address.fill(f"{model.origin}/elsewhere")
    save(page)
    expect(errors).to_contain_text("The saved key is for the old address")
    address.fill(model.url)

    with page.context.new_page() as other:
        other.goto(page.url)
        other.get_by_label("Maintenance mode").check()
        save(other)
    steps.fill("7")
    key.fill("second-key-0123")
    save(page)
    expect(page.get_by_label("Maintenance mode")).to_be_checked()
    expect(errors.first).to_contain_text("Nothing was saved")
    operator.audit("preferences-stale", "#content")
    save(page)
    assert site.rows("SELECT maintenance_mode, max_steps FROM copilot_preferences") == [(True, 7)]
    assert key_in_force() == "second-key-0123"


def test_a_token_is_minted_once_and_found_again(operator, page):
    operator.go(f"{TOKENS}add/")
    page.locator(".field-user .select2-selection").click()
    page.keyboard.type("carla")
    page.get_by_role("option", name="carla").click()
    page.get_by_label("Name:").fill("Nightly report")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("textbox", name="Token")).to_have_value(re.compile("mcp_.{48}"))
    operator.audit("token-issued", "#content")
    page.reload()
    expect(page.locator(".errorlist")).to_contain_text("already issued the token Nightly report")

    operator.go(f"{TOKENS}?q=carla")
    for choice in ("Active", "Never", "Issued by an operator or by code"):
        page.get_by_role("link", name=choice, exact=True).click()
    expect(page.locator("#result_list tbody th")).to_have_text([re.compile("Nightly report")])
    operator.audit("tokens", "#changelist-form, #changelist-filter")
    page.get_by_role("link", name="Revoked", exact=True).click()
    expect(page.locator("#result_list")).to_have_count(0)


def test_a_users_data_is_exported_and_erased_and_another_user_deleted(visitor, page, site):
    def row(name):
        return page.get_by_role("row", name=name).get_by_role("cell")

    site.python(PEOPLE)
    visitor.sign_in("hr")
    visitor.go("/admin/")
    page.get_by_role("link", name="Personal data").click()
    page.get_by_label("User:").fill("Flavio@example.com")
    page.keyboard.press("Enter")
    expect(row("Conversations")).to_have_text(["1,200"])
    visitor.audit("personal-data", "#content")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export as JSON").click()
    assert len(json.loads(download.value.path().read_text())["copilot.Conversation"]) == 1200

    visitor.set_cookies(django_language="pt-br")
    page.get_by_role("link", name="Erase…").click()
    expect(row("Conversas")).to_have_text(["1.200", "0"])
    visitor.audit("erasure", "#content")
    page.get_by_label("Para confirmar").fill("flavio")
    page.get_by_role("button", name="Apagar definitivamente").click()
    expect(page.get_by_text("Os dados de “flavio” foram apagados.")).to_be_visible()

    visitor.set_cookies(django_language="en")
    visitor.go("/admin/auth/user/?q=gina")
    page.get_by_role("link", name="gina", exact=True).click()
    page.locator(".deletelink").click()  # a link on Django 5.2, and a button on 6.1
    expect(page.locator("#content")).to_contain_text("Tokens: 1")
    expect(page.locator("#content")).not_to_contain_text("Private matter")
    page.get_by_role("button", name="Yes, I").click()
    expect(page.get_by_text("was deleted successfully")).to_be_visible()
    assert site.rows("SELECT id FROM copilot_conversation WHERE title LIKE 'Private%'") == []
    audited = site.rows(
        "SELECT tool FROM copilot_mcp_auditentry WHERE entrance = 'admin' ORDER BY id"
    )
    assert audited == [("export_personal_data",), ("erase_personal_data",)]
