import pytest

from copilot.testing import Answer
from dashboards.models import Favorite
from tests.dashboards.conftest import REVENUE, ok
from tests.shop.models import Invoice

URL = "/embed/v1/favorites"


def run(client, id):
    response = client.post(f"{URL}/{id}/run")
    assert response["Content-Type"].startswith("text/event-stream")
    assert response.content.endswith(b"data: [DONE]\n\n")
    return Answer.from_response(response)


def test_a_favourite_keeps_the_spec_and_runs_afresh(hers, shop):
    block = ok(hers.post("/embed/v1/blocks/run", {"block": REVENUE}))["block"]
    id = ok(hers.post(URL, {"title": "Mine", "note": "Weekly", "block": block}))["id"]
    Invoice.objects.filter(pk=shop.draft.pk).update(total=1000)

    assert "160.5" not in str(Favorite.objects.get().spec)
    [listed] = ok(hers.get(URL))["favorites"]
    assert (listed["title"], listed["note"], listed["block"]["version"]) == ("Mine", "Weekly", 2)
    answer = run(hers, id)
    assert answer.types == ["block", "message_end"]
    assert answer.blocks[0]["rows"] == [["1150.50"]]
    assert hers.delete(f"{URL}/{id}").status_code == 204
    assert ok(hers.get(URL)) == {"favorites": []}


def test_a_favourite_that_can_no_longer_run_ends_with_an_error(hers, reps):
    id = ok(hers.post(URL, {"title": "Mine", "block": REVENUE}))["id"]
    reps.permissions.clear()
    assert run(hers, id).types == ["error", "message_end"]


@pytest.mark.parametrize(
    "change",
    [
        {"type": "confirm"},
        {"version": 3},
        {"style": {"onClick": "x"}},
        {"map": {"value": "absent"}},
        {"sql": "DELETE FROM shop_invoice"},
        {"sql": "SELECT salary FROM shop_payroll"},
        {"sql": None, "source": {"tool": "shop.delete_note", "args": {"id": 1}}},
    ],
)
def test_a_clients_spec_is_validated_like_the_models(hers, change):
    spec = REVENUE | change
    assert hers.post(URL, {"title": "Bad", "block": spec}).status_code == 400
    assert hers.post("/embed/v1/widgets", spec).status_code == 400
    assert ok(hers.get(URL)) | ok(hers.get("/embed/v1/widgets")) == {"favorites": [], "widgets": []}


def test_past_the_limit_the_refusal_names_its_setting(hers, settings):
    settings.COPILOT_MAX_SAVED_ITEMS = 1
    ok(hers.post(URL, {"title": "One", "block": REVENUE}))
    refused = hers.post(URL, {"title": "Two", "block": REVENUE})
    assert refused.status_code == 400
    assert "COPILOT_MAX_SAVED_ITEMS" in refused.json()["message"]


def test_a_reading_token_runs_a_favourite_but_changes_none(api, ana, hers):
    id = ok(hers.post(URL, {"title": "Mine", "block": REVENUE}))["id"]
    reader = api(ana, scopes=["read"])
    assert run(reader, id).blocks
    assert reader.post(URL, {"title": "More", "block": REVENUE}).status_code == 403
    assert reader.delete(f"{URL}/{id}").status_code == 403
