from decimal import Decimal

import pytest
from django.urls import reverse

from usage.models import ModelPrice, QuotaRule

RULE = {"scope": "global", "period": "day", "action": "block"}


@pytest.fixture
def operator(admin_client, settings):
    admin_client.cookies[settings.LANGUAGE_COOKIE_NAME] = "pt-br"
    return admin_client


def test_a_limit_is_read_and_shown_in_the_operators_language(operator):
    typed = RULE | {"max_tokens": "10.000", "max_cost": "1.500,25"}
    assert operator.post(reverse("admin:copilot_usage_quotarule_add"), typed).status_code == 302
    rule = QuotaRule.objects.get()
    assert (rule.max_tokens, rule.max_cost) == (10_000, Decimal("1500.25"))
    page = operator.get(reverse("admin:copilot_usage_quotarule_change", args=[rule.pk]))
    assert 'value="1500,25' in page.text


@pytest.mark.parametrize(
    ("model", "name", "typed", "advice"),
    [
        ("usage_modelprice", "prompt", "1.250", "1250 ou 1,250"),
        ("usage_quotarule", "max_tokens", "10,000", "inteiro"),
        ("preferences", "max_tokens", "8,000", "inteiro"),
    ],
)
def test_a_number_with_two_readings_is_refused(operator, model, name, typed, advice):
    page = operator.post(reverse(f"admin:copilot_{model}_add"), RULE | {name: typed})
    assert advice in page.context["adminform"].form.errors[name][0]
    assert not (QuotaRule.objects.exists() or ModelPrice.objects.exists())
