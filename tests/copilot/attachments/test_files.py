import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from copilot.attachments.models import Attachment, get_storage
from copilot.blocks.spec import Spec
from copilot.conversations.models import Conversation
from copilot.privacy.retention import prune
from copilot.testing import Answer, call, scripted_model
from copilot.verified.verifying import verify
from dashboards.models import Share, Widget
from mcp_tools.errors import Refusal
from mcp_tools.policy.models import ToolRule
from mcp_tools.testing import caller_for
from tests.copilot.attachments.making import URL, upload, workbook
from tests.dashboards.conftest import NAMES, figures, save_dashboard

pytestmark = pytest.mark.django_db(transaction=True)

LIST = "Name,Price\nBolt,3.00\nGear,11.50\n" + "".join(f"Part {n},1.00\n" for n in range(8))


def send(client, *ids, conversation="c"):
    body = {"message": "Look", "attachments": ids, "conversationId": conversation}
    response = client.post("/embed/v1/chat", body)
    return Answer.from_response(response) if response.streaming else response


def query(client, sql, conversation="c"):
    with scripted_model(call("query_db", sql=sql), "Done."):
        return send(client, conversation=conversation).results[0]


@pytest.fixture
def table(api, ana, shop):
    """The name of a list that Ana has sent in the conversation `c`."""
    stored = upload(api(ana), LIST).json()
    with scripted_model("I see."):
        send(api(ana), stored["id"])
    return stored["tables"][0]["name"]


def test_an_upload_says_what_was_read_to_its_owner_alone(api, ana, bruno):
    content = workbook(Prices=[["SKU", "Price"], ["007", 2.5]], Stock=[["Qty"], [3], [4]])
    stored = upload(api(ana), content, "list.xlsx").json()

    tag = stored["id"][:6]
    assert [
        [t[k] for k in ("name", "columns", "types", "rowCount", "rows")] for t in stored["tables"]
    ] == [
        [f"file_prices_{tag}", ["sku", "price"], ["text", "decimal"], 1, [["007", "2.5"]]],
        [f"file_stock_{tag}", ["qty"], ["integer"], 2, [[3], [4]]],
    ]
    assert api(ana).get(f"{URL}/{stored['id']}").json() == stored
    assert api(bruno).get(f"{URL}/{stored['id']}").status_code == 404


def test_a_question_is_answered_by_uploading_again(api, ana):
    content = "a,day\nx,01/02/2026\n"
    asked = upload(api(ana), content).json()
    assert asked["options"][1] == {"value": "mdy", "label": "2 January 2026"}
    assert upload(api(ana), content, date_order="ymd").status_code == 400
    assert not Attachment.objects.exists()
    [table] = upload(api(ana), content, **{asked["field"]: "mdy"}).json()["tables"]
    assert table["rows"] == [["x", "2026-01-02"]]


def test_too_many_bytes_are_refused(api, ana, settings):
    settings.COPILOT_MAX_FILE_BYTES = 10
    response = upload(api(ana), LIST)
    assert (response.status_code, "COPILOT_MAX_FILE_BYTES" in response.text) == (413, True)


def test_the_model_gets_an_outline_and_one_call_reconciles(api, ana, shop):
    stored = upload(api(ana), LIST).json()
    name = stored["tables"][0]["name"]
    sql = f"SELECT count(*) FROM {name} WHERE name NOT IN (SELECT name FROM shop_product)"
    with scripted_model(call("query_db", sql=sql), "Eight.", sees_images=False) as model:
        answer = send(api(ana), stored["id"])

    assert answer.results[0]["rows"] == [[8]]
    told = model.requests[0].messages[-1].preamble
    assert name in told and '"row_count":10' in told and "Bolt" in told
    assert "Part 7" not in repr(model.requests)


def test_a_file_is_read_only_by_its_user_in_its_conversation(api, ana, bruno, table):
    sql, id = f"SELECT count(*) FROM {table}", str(Attachment.objects.get().pk)
    assert query(api(ana), sql)["rows"] == [[10]]
    for client, key in [(api(ana), "other"), (api(bruno), "c"), (api(ana, tenant="east"), "c")]:
        assert query(client, sql, key)["error"] == "unknown_table"
        with scripted_model():
            assert send(client, id, conversation=key).status_code == 404


def test_its_block_runs_again_for_its_user_until_the_conversation_goes(api, ana, bruno, table):
    body = {"block": {"type": "table", "sql": f"SELECT name FROM {table} LIMIT 1"}}
    path = Attachment.objects.get().path

    def run(user):
        return api(user).post("/embed/v1/blocks/run", body).json()

    assert run(ana)["block"]["rows"] == [["Bolt"]]
    assert run(bruno)["error"] == "unknown_table"
    api(ana).delete("/embed/v1/conversations/c")
    assert "as long as its conversation" in run(ana)["message"]
    assert not get_storage().exists(path)


def test_losing_the_feature_closes_the_file(api, ana, reps, table):
    ToolRule.objects.create(group=reps, pattern="attach_files", effect="deny")
    assert query(api(ana), f"SELECT * FROM {table}")["error"] == "unknown_table"
    assert upload(api(ana), LIST).status_code == 403


def test_a_block_that_reads_a_file_is_never_shared(api, ana, reps, table):
    hers, spec = api(ana), {"type": "table", "sql": f"SELECT name FROM {table} LIMIT 1"}
    audience = {"groups": [reps.pk]}
    own, shared = save_dashboard(hers, spec), save_dashboard(hers, NAMES)
    assert figures(hers, own) == [[["Bolt"]]]
    assert hers.put(f"{shared}/share", audience).status_code == 200
    private, public = Widget.objects.order_by("pk")
    daily = {"schedule": {"every": "day", "at": "08:00"}, "timeZone": "UTC"}
    choices = {"name": "n", "type": "select", "sql": spec["sql"]}

    refusals = [
        hers.put(f"{own}/share", audience),
        hers.post(f"{shared}/widgets", spec),
        hers.patch(shared, {"layout": [{"widgetId": private.pk}]}),
        hers.patch(shared, {"filters": [choices]}),
        hers.patch(f"/embed/v1/widgets/{public.pk}", spec),
        hers.post("/embed/v1/subscriptions", {"widgetId": private.pk, **daily, **audience}),
    ]
    assert [response.json()["error"] for response in refusals] == ["reads_file"] * 6
    assert "Only whoever attached the file can read it" in refusals[0].json()["message"]
    assert (Share.objects.count(), figures(hers, shared)) == (1, [[["Acme"], ["Birch & Son"]]])
    with pytest.raises(Refusal, match="attached file"):
        verify(caller_for(ana), "Which parts?", Spec.model_validate(spec))


def test_a_small_model_declines_a_file(api, ana):
    id = upload(api(ana), LIST).json()["id"]
    with scripted_model(profile="compact"):
        assert send(api(ana), id).json()["error"] == "model_cannot_read_files"


def test_export_erasure_and_retention_cover_files(api, ana, table, settings):
    call_command("export_copilot_data", "ana", stdout=(out := StringIO()))
    [exported] = json.loads(out.getvalue())["copilot.Attachment"]
    assert exported["rows"][table][-1] == ["Part 7", "1.00"]

    upload(api(ana), LIST)
    settings.COPILOT_CONVERSATION_RETENTION_DAYS = 1
    long_ago = timezone.now() - timedelta(days=2)
    Conversation.objects.update(updated_at=long_ago)
    Attachment.objects.update(created_at=long_ago)
    upload(api(ana), LIST)
    paths = list(Attachment.objects.order_by("created_at").values_list("path", flat=True))
    prune()
    assert [get_storage().exists(path) for path in paths] == [False, True]
    ana.delete()
    assert not get_storage().exists(paths[-1])
