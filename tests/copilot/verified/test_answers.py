"""A verified question in a turn: its short cut, its examples, and who may learn of it."""

import json

import pytest
from django.contrib.auth.models import Permission

from copilot.conversations.models import Turn
from copilot.privacy.erase import erase
from copilot.privacy.export import export
from copilot.privacy.subjects import Subject
from copilot.testing import Answer, ask, call, scripted_model
from copilot.verified.models import VerifiedQuestion
from mcp_tools.metrics.models import MetricDefinition
from mcp_tools.registry import registry
from tests.copilot.verified.conftest import BY_STATUS, QUESTION, URL
from tests.shop.models import Invoice
from usage.models import ModelCall

ANAS = [["draft", "10.00"], ["paid", "100.00"], ["sent", "50.50"]]
SQL = "SELECT status, SUM(total) AS total FROM shop_invoice GROUP BY status"
LISTED = {"tool": "shop.list_invoice", "args": {"fields": ["status", "total"]}}
SOURCES = pytest.mark.parametrize(
    "source", [{"query": BY_STATUS}, {"sql": SQL}, {"source": LISTED}], ids=["query", "sql", "list"]
)
ALIKE = "Total por situacao no Brasil"


def told(user, text, profile="full", **options):
    """All that the model is sent for this message."""
    with scripted_model("HELLO", profile=profile) as model:
        ask(user, text, **options)
    [request] = model.requests
    return request.system + "".join(getattr(m, "content", m.role) for m in request.messages)


def answered(user, text=QUESTION, profile="full", **options):
    with scripted_model(profile=profile) as model:
        answer = ask(user, text, **options)
    assert (model.requests, answer.data("error")) == ([], [])
    return answer


def lose_invoices(reps):
    reps.permissions.remove(*Permission.objects.filter(codename__endswith="_invoice"))


@SOURCES
@pytest.mark.parametrize("profile", ["full", "compact"])
def test_the_same_wording_is_answered_on_the_askers_rows_with_no_model(
    verify, ana, source, profile
):
    verify(**source)
    [block] = answered(ana, "  QUAL e o  total por SITUACAO !", profile).blocks
    assert sorted(row[-2:] for row in block["rows"]) == ANAS
    assert (block["verified"], block["verifiedBy"]) == (True, "Rita Reis")
    assert block["title"] == QUESTION
    assert not ModelCall.objects.exists()


def test_a_follow_up_builds_on_it(verify, ana):
    verify()
    answered(ana)
    with scripted_model(call("show_bar_chart"), "There."):
        [block] = ask(ana, "As bars").blocks
    assert sorted(block["rows"]) == ANAS
    assert "verified" not in block


def test_a_small_models_follow_up_builds_on_verified_sql(verify, ana):
    verify(sql=SQL)
    answered(ana, profile="compact")
    with scripted_model("HELLO", profile="compact") as model:
        ask(ana, "And only those of Acme?")
    assert model.requests[0].messages[-2].text == SQL


def test_later_in_a_conversation_or_with_a_record_it_is_only_an_example(verify, api, ana, shop):
    verify()
    told(ana, "Hello")
    assert "total__sum" in told(ana, QUESTION).rpartition("Hello")[2]
    context = {"record": {"model": "shop.customer", "id": str(shop.acme.pk)}}
    with scripted_model("Of Acme."):
        response = api(ana).post("/embed/v1/chat", {"message": QUESTION, "context": context})
        assert Answer.from_response(response).text == "Of Acme."


def test_verified_sql_runs_without_the_feature_and_other_sql_does_not(verify, api, cleo, shop):
    verify(sql=SQL)
    shop.acme.owner = cleo
    shop.acme.save()
    client = api(cleo)
    with scripted_model():
        [block] = Answer.from_response(client.post("/embed/v1/chat", {"message": QUESTION})).blocks
    assert sorted(block["rows"]) == ANAS[1:]
    assert block["source"]["tool"] == "sealed"

    again = client.post("/embed/v1/blocks/run", {"block": block}).json()["block"]
    assert "verified" not in again
    other = {"type": "table", "sql": f"{SQL} ORDER BY 1"}
    assert client.post("/embed/v1/blocks/run", {"block": other}).status_code == 403


def test_a_manifests_example_is_verified(operator, ana):
    [block] = answered(ana, "how much is unpaid").blocks
    assert (block["rows"], block["verified"]) == ([["50.50"]], True)


@pytest.mark.parametrize(
    "queries",
    [
        ["SELECT SUM(total) FROM shop_invoice WHERE due_on >= '2024-05-01'"],
        ["SELECT SUM(total) FROM shop_invoice", "SELECT COUNT(*) FROM shop_invoice"],
    ],
    ids=["a fixed date", "two meanings"],
)
def test_a_manifests_doubtful_example_gets_no_badge(operator, ana, monkeypatch, queries):
    manifest = registry.manifests[Invoice]
    monkeypatch.setattr(manifest, "examples", [("Billed this month?", sql) for sql in queries])
    assert "SUM(total)" in told(ana, "Billed this month?")


def test_the_nearest_are_examples_and_unlike_ones_are_not(verify, ana):
    verify()
    verify("Which products cost most?", query={"model": "shop.product", "measures": ["count"]})
    prompt = told(ana, ALIKE)
    assert QUESTION in prompt
    assert "cost most" not in prompt


@pytest.mark.parametrize(
    ("source", "shown"),
    [({"sql": SQL}, SQL), ({"query": BY_STATUS}, "Sum of total of invoices")],
)
def test_a_small_model_gets_the_nearest_in_a_form_that_it_reads(verify, ana, source, shown):
    verify("Invoice totals by status", **source)
    with scripted_model("HELLO", profile="compact") as model:
        ask(ana, "Show invoice totals for each status")
    assert shown in "".join(message.text for message in model.requests[0].messages)


@SOURCES
def test_a_user_who_could_not_run_it_never_learns_of_it(verify, api, ana, reps, source):
    verify(starter=True, **source)
    assert api(ana).get("/embed/v1/capabilities").json()["starters"][0]["label"] == QUESTION
    lose_invoices(reps)
    ana = type(ana).objects.get(pk=ana.pk)
    assert QUESTION not in str(api(ana).get("/embed/v1/capabilities").json())
    assert QUESTION not in told(ana, "qual e o total por situacao")


@pytest.mark.parametrize(
    "source",
    [
        {"query": {"model": "shop.customer", "measures": ["count"], "by": ["email"]}},
        {"sql": "SELECT COUNT(*) FROM shop_customer WHERE email = 'ana@acme.com'"},
        {"source": {"tool": "shop.list_customer", "args": {"filters": {"email": "ana@acme.com"}}}},
    ],
    ids=["query", "sql", "list"],
)
def test_one_that_needs_a_masked_value_is_kept_from_the_user(verify, ana, source):
    assert "id" in verify(**source)
    assert QUESTION not in told(ana, ALIKE)


def test_another_tenant_has_none_of_it(verify, ana):
    verify()
    assert QUESTION not in told(ana, "qual e o total por situacao", tenant="east")


@SOURCES
def test_what_an_example_told_is_withheld_when_the_right_is_lost(verify, ana, reps, source):
    verify(**source)
    if "source" not in source:  # these two must tell what they read by compiling alone
        VerifiedQuestion.objects.update(reads=[])
    assert QUESTION in told(ana, ALIKE)
    lose_invoices(reps)
    assert QUESTION not in told(type(ana).objects.get(pk=ana.pk), "Go on")


@pytest.mark.parametrize("text", [QUESTION, "How much is unpaid in all?"])
def test_an_answer_or_a_manifests_example_is_withheld_from_the_transcript(
    verify, api, ana, reps, text
):
    verify(sql=SQL)
    with scripted_model("It sums the sent invoices."):
        ask(ana, text, conversation="one")
    lose_invoices(reps)
    transcript = api(ana).get("/embed/v1/conversations/one").content.decode()
    assert "withheld" in transcript
    assert "50.50" not in transcript
    assert "It sums" not in transcript


def test_it_loses_its_badge_when_a_metric_inside_it_changes(verify, operator, ana):
    metric = {"model": "shop.invoice", "label": "Paid"}
    MetricDefinition.objects.create(name="paid", measure="total__sum", **metric)
    MetricDefinition.objects.create(name="twice", formula="paid * 2", **metric)
    url = f"{URL}/{verify(query={'model': 'shop.invoice', 'measures': ['twice']})['id']}"
    MetricDefinition.objects.update(label="Another name")
    assert answered(ana, conversation="a").blocks[0]["verified"]

    MetricDefinition.objects.filter(name="paid").update(filters={"status": "paid"})
    assert operator.patch(url, {"starter": True}).json()["status"] == "changed"
    [block] = answered(ana, conversation="b").blocks
    assert (float(block["rows"][0][0]), "verified" in block) == (200, False)

    assert operator.patch(url, {}).json()["status"] == "verified"
    assert answered(ana, conversation="c").blocks[0]["verified"]


def test_an_erasure_takes_the_verifiers_name_off_every_badge(verify, root, ana):
    verify()
    answered(ana)
    [row] = json.loads("".join(export(Subject(root))))["copilot.VerifiedQuestion"]
    assert row["question"] == QUESTION
    assert "Rita" in Turn.objects.get().events

    erase(Subject(root))

    assert "Rita" not in Turn.objects.get().events
    [block] = answered(ana, conversation="later").blocks
    assert (block["verified"], "verifiedBy" in block) == (True, False)
