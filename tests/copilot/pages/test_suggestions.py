import json

import pytest
from django.core.cache import cache

from tests.support.fake_providers import HttpError
from usage.models import ModelCall

pytestmark = pytest.mark.django_db(transaction=True)

WRITTEN = json.dumps({"questions": ["Who owes most?", "Who owes most?", "x" * 500, " Any  news? "]})


@pytest.fixture(autouse=True)
def _empty_cache():
    cache.clear()


def suggest(client, record=None):
    context = {"record": {"model": "shop.customer", "id": record.pk}} if record else {}
    answer = client.post("/embed/v1/suggestions", context).json()
    return [chip["prompt"] for chip in answer["chips"]]


def test_one_metered_call_serves_every_record_of_a_kind(api, ana, shop, fake_provider):
    fake_provider.queue(f"```json\n{WRITTEN}\n```")
    assert suggest(api(ana), shop.acme) == ["Who owes most?", "Any news?"]
    assert suggest(api(ana), shop.birch) == ["Who owes most?", "Any news?"]

    (request,) = fake_provider.requests
    brief = json.dumps(request.body)
    assert "one customer" in brief
    assert "Acme" not in brief
    assert "risk_note" not in brief
    assert list(ModelCall.objects.values_list("context", flat=True)) == ["suggestions"]


def test_the_cache_crosses_no_user_tenant_or_page(api, ana, bruno, shop, fake_provider):
    fake_provider.answer = WRITTEN
    for client in (api(ana), api(bruno), api(ana, tenant="east")):
        suggest(client)
    suggest(api(ana), shop.acme)
    assert len(fake_provider.requests) == 4


@pytest.mark.parametrize("reply", [HttpError(400), "I would rather not.", '{"questions": [1]}'])
def test_the_starters_stand_in_and_a_failure_is_not_repeated(api, ana, shop, fake_provider, reply):
    fake_provider.answer = reply
    assert suggest(api(ana), shop.acme)[0] == "Summarize this customer"
    calls = len(fake_provider.requests)
    suggest(api(ana), shop.acme)
    assert len(fake_provider.requests) == calls == ModelCall.objects.count()


@pytest.mark.parametrize(
    ("setting", "value"), [("COPILOT_SUGGESTIONS_ENABLED", False), ("COPILOT_PROFILE", "compact")]
)
def test_the_model_is_left_alone(api, ana, fake_provider, settings, setting, value):
    setattr(settings, setting, value)
    assert suggest(api(ana))
    assert fake_provider.requests == []
