import pytest

from copilot.providers.errors import ProviderError
from copilot.testing import Answer, call, scripted_model
from tests.copilot.agui.test_runs import run
from tests.shop.models import Note

pytestmark = pytest.mark.django_db(transaction=True)
OUTAGE = ProviderError("provider_timeout")


@pytest.fixture
def note(shop):
    return lambda text="Call back": call("shop__create_note", customer=shop.acme.pk, text=text)


def send(client, *replies, message="Note it", **more):
    with scripted_model(*replies) as model:
        body = {"message": message, **more}
        return Answer.from_response(client.post("/embed/v1/chat", body)), model


def notes():
    return Note.objects.filter(text__startswith="Call").count()


def test_a_write_needs_a_card_once_any_earlier_attempt_has_written(api, ana, note):
    client = api(ana)
    send(client, note(), OUTAGE)
    send(client, OUTAGE, retry=True)
    answer, model = send(client, note("Call them back"), "Done.", retry=True)

    assert notes() == 1
    assert [block["type"] for block in answer.blocks] == ["confirm"]
    assert [warning["code"] for warning in answer.data("warning")] == ["already_changed"]
    assert "already called: shop.create_note" in model.requests[0].messages[-2].preamble


def test_a_retry_writes_at_once_if_only_another_question_has_written(api, ana, note):
    client = api(ana)
    send(client, note(), "Done.", message="Another")
    send(client, call("shop__list_invoice"), OUTAGE)
    answer, _model = send(client, note(), "Done.", retry=True)
    assert (notes(), answer.data("warning")) == (2, [])

    send(client, note(), "Done.")  # typed again, and so meant again
    assert notes() == 3


def test_a_regenerated_answer_does_not_write_again(api, ana, note):
    client, said = api(ana), {"id": "m1", "content": "Note it"}
    with scripted_model(note(), "Done.", note(), "Done."):
        run(client, said)
        run(client, said)
    assert notes() == 1
