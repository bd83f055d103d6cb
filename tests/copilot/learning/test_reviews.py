import json
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import Permission
from django.utils import timezone

import mcp_tools
from copilot.learning.models import Rating, ReviewRequest
from copilot.privacy.erase import erase
from copilot.privacy.export import export
from copilot.privacy.retention import prune
from copilot.privacy.subjects import Subject
from copilot.testing import ask, call, scripted_model
from copilot.verified.models import VerifiedQuestion

pytestmark = pytest.mark.django_db(transaction=True)

FEEDBACK, QUEUE = "/api/copilot/feedback", "/admin/copilot/reviewqueue/"
QUESTION = "How much was paid?"
WRONG_SQL = "SELECT number, total FROM shop_invoice"
RIGHT = {
    "type": "kpis",
    "query": {"model": "shop.invoice", "measures": ["total__sum"], "filters": {"status": "paid"}},
}


class TenantAdapter(mcp_tools.Adapter):
    def get_tenant(self, request):
        return request.headers.get("Tenant", "")


def answered(user, question=QUESTION, *replies, tenant="", conversation="c"):
    replies = replies or (call("show_table", title="Acme's title", sql=WRONG_SQL), "Acme's prose.")
    with scripted_model(*replies):
        answer = ask(user, question, tenant=tenant, conversation=conversation)
    return answer.data("message_end")[0]["turnId"]


@pytest.fixture
def send(api):
    def send(user, question=QUESTION, *replies, tenant="", comment="Drafts count too."):
        turn_id = answered(user, question, *replies, tenant=tenant)
        body = {"turnId": turn_id, "review": True, "comment": comment}
        response = api(user, tenant=tenant).post(FEEDBACK, body)
        assert response.json()["review"] == {"status": "open", "question": question}
        return ReviewRequest.objects.get(turn=turn_id)

    return send


@pytest.fixture
def reviewer(client, bruno):
    bruno.user_permissions.add(Permission.objects.get(codename="review_questions"))
    client.force_login(bruno)
    return client


def decide(reviewer, request, decision="verified", **fields):
    form = {"requests": [request.pk], "question": request.question, "block": json.dumps(RIGHT)}
    return reviewer.post(f"{QUEUE}{request.pk}/", form | fields | {"decision": decision})


def seen_by(client):
    """The state in the transcript, and the news in an empty chat."""
    turn = client.get("/embed/v1/conversations/c").json()["transcript"][0]
    return turn["review"], client.get("/embed/v1/capabilities").json()["fixed"]


def test_a_rating_with_a_comment_is_no_consent(api, ana, reviewer):
    body = {"turnId": answered(ana), "rating": "down", "comment": "Too high."}
    assert api(ana).post(FEEDBACK, body).json() == {"ok": True}
    assert Rating.objects.get().comment == "Too high."
    assert not ReviewRequest.objects.exists()
    assert "Too high" not in reviewer.get(QUEUE).text


@pytest.mark.parametrize(
    "fields",
    [
        {"review": "yes"},
        {"review": True, "comment": "x" * 1001},
        {"comment": "Alone."},
        {"review": True, "comment": "a\0b"},
    ],
)
def test_bad_feedback_is_refused(api, ana, fields):
    assert (
        api(ana).post(FEEDBACK, {"turnId": answered(ana, "Hi", "Hi."), **fields}).status_code == 400
    )
    assert not ReviewRequest.objects.exists()


def test_only_the_asker_sends_a_question_or_withdraws_it(api, send, ana, root):
    body = {"turnId": str(send(ana).turn_id)}
    for stranger in (api(root), api(ana, tenant="east")):
        for review in (True, False):
            assert stranger.post(FEEDBACK, body | {"review": review}).status_code == 404
    api(ana).post(FEEDBACK, body | {"review": True})
    assert ReviewRequest.objects.get().comment == "Drafts count too."
    assert api(ana).post(FEEDBACK, body | {"review": False}).json()["review"] is None
    assert not ReviewRequest.objects.exists()


def test_the_reviewer_sees_the_question_and_query_and_no_row_or_prose(send, shop, ana, reviewer):
    request = send(ana, comment="<b>Drafts</b>")
    page = reviewer.get(f"{QUEUE}{request.pk}/").text
    assert all(text in page for text in (QUESTION, WRONG_SQL, "&lt;b&gt;Drafts"))
    for private in ("Acme", "A-2", "50.50", "Lima"):
        assert private not in page + request.specs


@pytest.mark.parametrize(
    ("steps", "sources"),
    [
        ([], []),
        ([call("db_schema")], []),
        ([call("query_db", sql="SELECT margin FROM shop_invoice")], ["query_db"]),
        (
            [call("show_kpis", query={"model": "shop.invoice", "measures": ["m"]})],
            ["query_metrics"],
        ),
        ([call("show_kpis", query="nonsense")], []),
        ([call("query_db", sql="SELECT 1"), call("show_table")], ["query_db"]),
        ([call("shop__list_customer")], ["shop.list_customer"]),
    ],
)
def test_an_answer_without_a_block_brings_what_was_tried(send, ana, reviewer, steps, sources):
    request = send(ana, "What is our margin?", *steps, "I cannot tell.")
    assert [spec.source.tool for spec in request.load_specs()] == sources
    assert reviewer.get(f"{QUEUE}{request.pk}/").status_code == 200


def test_only_whoever_may_add_a_metric_gets_the_link_to_one(send, ana, bruno, reviewer):
    page, link = f"{QUEUE}{send(ana).pk}/", "/admin/copilot_mcp/metricdefinition/add/"
    assert link not in reviewer.get(page).text
    bruno.user_permissions.add(Permission.objects.get(codename="add_metricdefinition"))
    assert link in reviewer.get(page).text


def test_the_queue_needs_its_own_permission(send, client, ana, bruno):
    request = send(ana)
    bruno.user_permissions.add(Permission.objects.get(codename="view_console"))
    client.force_login(bruno)
    assert client.get(QUEUE).status_code == 403
    assert client.get(f"{QUEUE}{request.pk}/").status_code == 403
    assert decide(client, request).status_code == 403


def test_a_reviewer_has_only_their_tenants_queue(send, settings, ana, reviewer):
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.TenantAdapter"
    own, other = send(ana), send(ana, tenant="east")
    assert own.group != other.group
    [row] = reviewer.get(QUEUE, headers={"Tenant": "east"}).context["cl"].result_list
    assert (row.pk, row.times) == (other.pk, 1)
    assert reviewer.get(f"{QUEUE}{other.pk}/").url == QUEUE
    assert "left the queue" in decide(reviewer, own, "dismissed", requests=[other.pk]).text
    assert ReviewRequest.objects.waiting().count() == 2


def test_like_questions_are_counted_together_and_decided_apart(api, send, ana, root, reviewer):
    send(ana, "Which products sell best?", "No idea.")
    first = send(ana, "Total revenue in 2025", "No idea.")
    same = send(root, "total  revénue in 2025?", "No idea.")
    alike = send(ana, "Total revenue in 2024", "No idea.")

    def queue():
        rows = reviewer.get(QUEUE).context["cl"].result_list
        return [(row.question, row.times, row.people) for row in rows]

    assert queue() == [(first.question, 3, 2), ("Which products sell best?", 1, 1)]
    shown = reviewer.get(f"{QUEUE}{first.pk}/").context["requests"]
    assert [each["is_ticked"] for each in shown] == [True, True, False]
    decide(reviewer, first, "dismissed", requests=[first.pk, same.pk])
    assert queue()[0] == (alike.question, 1, 1)
    assert reviewer.get(QUEUE, {"user__id__exact": ana.pk}).status_code == 400


def test_the_asker_sees_the_fix_for_a_week(api, send, shop, ana, bruno, reviewer):
    response = decide(reviewer, send(ana), question="Total paid", starter="on")
    assert response.url == QUEUE
    verified = VerifiedQuestion.objects.get()
    assert (verified.verified_by, verified.is_starter) == (bruno, True)
    fixed = {"status": "fixed", "question": "Total paid"}
    assert seen_by(api(ana)) == (fixed, ["Total paid"])
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        assert seen_by(api(ana)) == (fixed, [])
    verified.delete()
    assert seen_by(api(ana)) == ({"status": "closed", "question": QUESTION}, [])


def test_an_asker_who_cannot_run_the_fix_never_learns_its_wording(api, send, olga, reviewer):
    decide(reviewer, send(olga, QUESTION, "I cannot tell."), question="Paid by Acme")
    assert VerifiedQuestion.objects.exists()
    assert seen_by(api(olga)) == ({"status": "closed", "question": QUESTION}, [])


@pytest.mark.parametrize(("decision", "status"), [("fixed", "fixed"), ("dismissed", "closed")])
def test_a_question_can_be_closed_without_verifying(api, send, ana, reviewer, decision, status):
    decide(reviewer, send(ana), decision)
    assert seen_by(api(ana))[0] == {"status": status, "question": QUESTION}
    assert not VerifiedQuestion.objects.exists()


@pytest.mark.parametrize(
    ("block", "problem"),
    [("", "Run a query"), ('{"type": "table", "sql": "SELECT * FROM auth_user"}', "auth_user")],
)
def test_what_the_reviewer_cannot_run_is_not_verified(send, ana, reviewer, block, problem):
    response = decide(reviewer, send(ana), block=block, question="My wording")
    assert problem in response.context["problems"][0]
    assert 'value="My wording"' in response.text
    assert ReviewRequest.objects.waiting().exists()
    assert not VerifiedQuestion.objects.exists()


def test_the_queue_is_exported_and_erased_with_its_asker(send, ana, root):
    send(ana)
    kept = send(root, comment="Mine")
    [row] = json.loads("".join(export(Subject(ana))))["copilot.ReviewRequest"]
    assert (row["question"], row["comment"]) == (QUESTION, "Drafts count too.")
    erase(Subject(ana))
    assert ReviewRequest.objects.get() == kept


def test_it_goes_with_its_conversation(api, send, ana):
    send(ana)
    api(ana).delete("/embed/v1/conversations/c")
    assert not ReviewRequest.objects.exists()


def test_retention_ends_it_even_in_a_conversation_that_goes_on(send, settings, ana):
    settings.COPILOT_CONVERSATION_RETENTION_DAYS = 30
    ReviewRequest.objects.filter(pk=send(ana).pk).update(
        created_at=timezone.now() - timedelta(days=31)
    )
    recent = send(ana)
    prune()
    assert ReviewRequest.objects.get() == recent


def test_the_admin_can_still_delete_an_asker(send, client, ana, root):
    send(ana)
    client.force_login(root)
    page = client.get(f"/admin/auth/user/{ana.pk}/delete/")
    assert not page.context["perms_lacking"]
    assert QUESTION not in page.text
