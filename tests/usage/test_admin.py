from decimal import Decimal

from django.contrib.auth.models import Permission
from django.urls import reverse

from tests.usage.books import begin, refusal, spend, spender
from usage.models import ModelCall, QuotaRule


def page(model, view, *arguments):
    return reverse(f"admin:copilot_usage_{model}_{view}", args=arguments)


def test_a_rule_made_in_the_admin_holds(admin_client, ana):
    form = {"scope": "user", "user": ana.pk, "period": "day", "action": "block"}
    form |= {"max_tokens": 10, "context": " Embed_Chat "}
    listed = admin_client.post(page("quotarule", "add"), form, follow=True)
    assert "User ana" in listed.text
    spend(spender(ana), 10)
    assert refusal(spender(ana))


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
