"""Verifying through the routes and the admin, and the commands that run the questions."""

import io
import json

import pytest
from django.contrib.auth.models import Permission
from django.core.management import CommandError, call_command
from django.db import connection

from copilot.blocks.spec import Source
from copilot.evaluation.cases import Case
from copilot.evaluation.runs import Evaluator
from copilot.testing import call, scripted_model
from copilot.verified.dates import unnamed_date
from copilot.verified.models import VerifiedQuestion
from copilot.verified.wording import key_of
from mcp_tools.metrics.models import MetricDefinition
from tests.copilot.verified.conftest import BY_STATUS, QUESTION, URL

ADMIN = "/admin/copilot/verifiedquestion/"


def test_an_operator_verifies_lists_changes_and_deletes(verify, operator):
    made = verify()
    assert "visible" in made["notice"]
    assert verify("qual e o total por situacao", starter=True)["id"] == made["id"]
    other = verify("Another")["id"]
    assert operator.patch(f"{URL}/{other}", {"question": QUESTION}).status_code == 409
    assert operator.delete(f"{URL}/{other}").status_code == 204
    operator.patch(f"{URL}/{made['id']}", {"question": "Totals"})
    [listed] = operator.get(URL).json()["questions"]
    assert (listed["question"], listed["starter"]) == ("Totals", True)
    assert listed["block"]["source"]["args"] == BY_STATUS


def test_what_cannot_be_verified_is_refused_with_its_cause(verify):
    refund = {"tool": "shop.refund_invoice", "args": {"invoice_id": 1, "reason": "x"}}
    assert verify(source=refund)["error"] == "not_permitted"
    assert "nope" in verify(sql="SELECT nope FROM shop_invoice")["message"]
    assert verify(sql="SELECT id FROM shop_invoice WHERE due_on > '2026-01-31'")["error"] == (
        "fixed_date"
    )
    assert {verify(text)["error"] for text in (" ? ", "x" * 301, "a\0b")} == {"bad_request"}
    assert not VerifiedQuestion.objects.exists()


def test_an_operator_needs_the_permission_and_finds_only_what_they_could_run(
    verify, api, root, ana, olga, client
):
    url = f"{URL}/{verify()['id']}"
    assert api(ana, scopes=["admin"]).get(URL).status_code == 403
    assert api(root).get(URL).status_code == 403
    olga.is_staff = True
    olga.save()
    olga.user_permissions.add(*Permission.objects.filter(codename__endswith="verifiedquestion"))
    for stranger in (api(olga, scopes=["admin"]), api(root, scopes=["admin"], tenant="east")):
        assert stranger.get(URL).json() == {"questions": []}
        assert stranger.patch(url, {"starter": True}).status_code == 404
        assert stranger.delete(url).status_code == 404
    client.force_login(olga)
    assert QUESTION not in client.get(ADMIN).content.decode()


def test_nobody_replaces_one_that_they_could_not_run(verify, api, ana):
    verify(query={"model": "shop.customer", "measures": ["count"], "by": ["email"]})
    ana.is_staff = True
    ana.save()
    ana.user_permissions.add(*Permission.objects.filter(codename__endswith="verifiedquestion"))
    body = {"question": QUESTION, "block": {"type": "table", "query": BY_STATUS}}
    operator = api(ana, scopes=["admin"])
    assert operator.post(URL, body).status_code == 409
    assert "email" in VerifiedQuestion.objects.get().spec
    assert operator.post(URL, body | {"question": "Another"}).status_code == 201


def test_a_changed_metric_shows_in_the_check_and_the_admin_verifies_it_again(
    verify, root, client, monkeypatch
):
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
    MetricDefinition.objects.create(model="shop.invoice", name="billed", measure="total__sum")
    id = verify(query={"model": "shop.invoice", "measures": ["billed"]})["id"]
    MetricDefinition.objects.update(measure="total__max")
    call_command("check_widgets", stdout=(out := io.StringIO()))
    assert "a metric in it has changed" in out.getvalue()
    client.force_login(root)
    assert "A metric has changed" in client.get(ADMIN).content.decode()
    assert "billed" in client.get(f"{ADMIN}{id}/change/").content.decode()
    action = {"action": "verify_again", "_selected_action": id}
    page = client.post(ADMIN, action, follow=True).content.decode()
    assert "become visible" in page
    assert "A metric has changed" not in page

    MetricDefinition.objects.all().delete()
    VerifiedQuestion.objects.update(verified_by=None)
    with pytest.raises(CommandError, match="1 of 1 failed"):
        call_command("check_widgets", stdout=io.StringIO())


def test_the_model_is_scored_on_each_without_its_own_example(verify):
    verify("Invoice totals by status")
    verify("Invoice count by status", query=BY_STATUS | {"measures": ["count"]})
    right = [call("show_table", query=BY_STATUS), "There."]
    with scripted_model(*right, *right, "I cannot tell.") as model:
        options = ["--verified", "--user=ana", "--json"]
        call_command("copilot_eval", *options, stdout=(out := io.StringIO()), stderr=io.StringIO())
    report = json.loads(out.getvalue())
    assert [result["verdict"] for result in report["results"]] == ["right", "wrong", "declined"]
    assert (report["right"], report["declined"], report["wrong"]) == (1, 1, 1)
    examples = model.requests[0].messages[-1].preamble
    assert "Invoice count by status" in examples
    assert "Invoice totals by status" not in examples


@pytest.mark.parametrize(
    ("question", "verified", "is_shown"),
    [("how much is unpaid", "others", False), ("Hi", "others", True), ("Hi", "none", False)],
)
def test_the_schema_does_not_give_a_scored_example_away(
    operator, ana, question, verified, is_shown
):
    case = Case.model_construct(question=question, expect="rows", line=1)
    with scripted_model(call("db_schema", tables=["shop_invoice"]), "Hm.") as model:
        Evaluator("ana", verified=verified).run(case, [[1]])
    schema = model.requests[-1].messages[-1].content
    assert "shop_invoice" in schema
    assert ("How much is unpaid?" in schema) == is_shown


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("¿Cuántos clientes?", "cuantos  clientes", True),
        ("Größte Kunden.", "GROSSTE KUNDEN", True),
        ("Invoices > 100", "Invoices < 100", False),
        ("Discounts over 5%", "Discounts over 5", False),
        ("Over 1.5", "Over 15", False),
        (".5 or more", "5 or more", False),
        ("かき", "かぎ", False),
    ],
)
def test_wordings_are_the_same_only_apart_from_their_form(one, other, is_same):
    assert (key_of(one) == key_of(other)) == is_same


@pytest.mark.parametrize(
    ("question", "source", "is_allowed"),
    [
        ("Last month", {"period": "last_month"}, True),
        ("Last month", {"period": {"start": "2026-11-01", "end": "2026-11-30"}}, False),
        ("Top 26 this year", {"filters": {"due_on__year": 2026}}, False),
        ("In 2025", {"filters": {"due_on__gte": "2025-01-01", "due_on__lt": "2026-01-01"}}, True),
        ("Since 1/3/26", {"filters": {"due_on__gte": "2026-03-01"}}, True),
        ("Large ones", {"filters": {"total__gt": 2000, "number": "2026-01-0042"}}, True),
        ("Overdue", "SELECT 1 FROM t WHERE due < :today AND total > 2000", True),
        ("This year", "SELECT 1 FROM t WHERE strftime('%Y', due) = '2026'", False),
        ("This year", "SELECT 1 FROM t WHERE EXTRACT(YEAR FROM due) = 2026", False),
        ("This year", "SELECT 1 FROM t WHERE due LIKE '2026-%'", False),
        ("This year", "SELECT 1 FROM t WHERE substr(due, 1, 4) = '2026'", False),
        ("Postcode 2026", "SELECT 1 FROM t WHERE postcode = '2026'", True),
        ("This month", "SELECT 1 FROM t WHERE due LIKE '2026-12%'", False),
        ("Last month", {"filters": {"due_on__month": 11}}, False),
        ("Every November", {"filters": {"due_on__month": 11}}, True),
        ("Last quarter", {"filters": {"due_on__quarter__in": [3]}}, False),
        ("Q3 of any year", {"filters": {"due_on__quarter": 3}}, True),
        ("Last month", "SELECT 1 FROM t WHERE strftime('%m', due) = '11'", False),
        ("Last month", "SELECT 1 FROM t WHERE EXTRACT(MONTH FROM due) = 11", False),
        ("Due in Nov", "SELECT 1 FROM t WHERE EXTRACT(MONTH FROM due) = 11", True),
        ("Soon", "SELECT 1 FROM t WHERE due < date(:today, '+1 month') AND total > 3", True),
    ],
)
def test_a_fixed_date_must_be_named_in_the_wording(question, source, is_allowed):
    source = Source.of_sql(source) if isinstance(source, str) else Source.of_query(source)
    assert (unnamed_date(question, source) is None) == is_allowed
