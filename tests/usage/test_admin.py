from decimal import Decimal

from django.urls import reverse

from tests.usage.books import begin, refusal, spend, spender
from usage.models import ModelCall


def page(model, view, *arguments):
    return reverse(f"admin:copilot_usage_{model}_{view}", args=arguments)


def test_a_rule_made_in_the_admin_holds(admin_client, ana):
    form = {"scope": "user", "user": ana.pk, "period": "day", "action": "block"}
    form |= {"max_tokens": 10, "context": " Embed_Chat "}
    listed = admin_client.post(page("quotarule", "add"), form, follow=True)
    assert "User ana" in listed.text
    spend(spender(ana), 10)
    assert refusal(spender(ana))


def test_the_ledger_marks_estimates_and_unknown_costs_and_cannot_be_edited(admin_client, ana):
    call_id = spend(spender(ana), 10, Decimal("0.25"))
    spend(spender(ana), 10)
    begin(spender(ana), 1000, provider="anthropic", model="claude-haiku-4-5")
    text = admin_client.get(page("modelcall", "changelist"), {"q": "ana"}).text
    assert all(f">{cell}<" in text for cell in ("$0.25", "unknown", "≈ $0.001"))

    for view in ("change", "delete"):
        assert admin_client.post(page("modelcall", view, call_id), {"post": 1}).status_code == 403
    assert ModelCall.objects.count() == 3
