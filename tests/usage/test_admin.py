from decimal import Decimal

import pytest
from django.contrib.auth.models import Permission
from django.urls import reverse

from tests.usage.books import begin, refusal, spend, spender
from usage.models import ModelCall, ModelPrice, QuotaRule


def page(model, view, *arguments):
    return reverse(f"admin:copilot_usage_{model}_{view}", args=arguments)


def test_a_rule_made_in_the_admin_holds(admin_client, ana):
    form = {"scope": "user", "user": ana.pk, "period": "day", "action": "block"}
    form |= {"max_tokens": 10, "context": " Embed_Chat "}
    listed = admin_client.post(page("quotarule", "add"), form, follow=True)
    assert "User ana" in listed.text
    spend(spender(ana), 10)
    assert refusal(spender(ana))


RULE = {"scope": "global", "period": "day", "action": "block", "max_tokens": 10}
PRICE = {"model": "house-model", "prompt": 1, "completion": 2}


@pytest.mark.parametrize(
    ("model", "form", "said"),
    [
        ("quotarule", RULE | {"context": "chat"}, "choose one of: embed_chat"),
        ("quotarule", RULE | {"scope": "token", "token": "9" * 30}, "no token with this id"),
        ("modelprice", PRICE | {"provider": "claude"}, "choose one of: anthropic"),
    ],
)
def test_what_can_never_match_is_refused(admin_client, model, form, said):
    assert said in admin_client.post(page(model, "add"), form).text
    assert not (QuotaRule.objects.exists() or ModelPrice.objects.exists())


@pytest.mark.parametrize(
    ("model", "form", "name", "wrong", "right"),
    [
        ("quotarule", RULE | {"scope": "unit"}, "unit", "north", "North"),
        ("quotarule", RULE, "tenant", "acmee", "acme"),
        ("modelprice", PRICE, "model", "house_model", "house-model"),
        ("modelprice", PRICE, "model", "not-called-yte", "not-called-yet"),
    ],
)
def test_what_matches_nothing_yet_says_so_when_saved_and_when_opened(
    admin_client, ana, settings, model, form, name, wrong, right
):
    settings.COPILOT_MODEL = "not-called-yet"
    spend(spender(ana, unit="North", tenant="acme"), 1)
    hint = f"Did you mean “{right}”?"
    saved = admin_client.post(page(model, "add"), form | {name: wrong}, follow=True)
    assert hint in saved.text
    own_page = page(model, "change", saved.context["cl"].result_list[0].pk)
    assert hint in admin_client.get(own_page).text
    assert "matches no" not in admin_client.post(own_page, form | {name: right}, follow=True).text


def test_a_user_is_found_by_name_by_those_who_may_list_users(admin_client, client, ana):
    field = {"app_label": "copilot_usage", "model_name": "quotarule", "field_name": "user"}
    assert 'data-field-name="user"' in admin_client.get(page("quotarule", "add")).text
    found = admin_client.get(reverse("admin:autocomplete"), {**field, "term": "ana"}).json()
    assert found["results"] == [{"id": str(ana.pk), "text": "ana"}]

    ana.is_staff = True
    ana.save()
    ana.user_permissions.add(Permission.objects.get(codename="add_quotarule"))
    client.force_login(ana)
    assert "vForeignKeyRawIdAdminField" in client.get(page("quotarule", "add")).text


def test_the_list_of_rules_says_what_each_allows_and_how_far_a_budget_is_spent(admin_client, ana):
    QuotaRule.objects.create(max_tokens=200_000, max_cost=2)
    QuotaRule.objects.create(pooled=True, max_cost=500)
    QuotaRule.objects.create(scope="user", user=ana)
    spend(spender(ana), 10, Decimal("1.25"))
    text = admin_client.get(page("quotarule", "changelist")).text
    for cell in ("200,000 tokens, $2.00 each", "Pooled: $1.25 used of $500.00", "No limit"):
        assert f">{cell}<" in text


def test_the_ledger_marks_estimates_and_unknown_costs_and_cannot_be_edited(admin_client, ana):
    call = spend(spender(ana), 10, Decimal("0.25"))
    spend(spender(ana), 10)
    begin(spender(ana), 1000, provider="anthropic", model="claude-haiku-4-5")
    text = admin_client.get(page("modelcall", "changelist"), {"q": "ana"}).text
    assert all(f">{cell}<" in text for cell in ("$0.25", "unknown", "≈ $0.001"))

    for view in ("change", "delete"):
        assert admin_client.post(page("modelcall", view, call.pk), {"post": 1}).status_code == 403
    assert ModelCall.objects.count() == 3
