import io
import json

import pytest
from django.core.management import CommandError, call_command

from copilot.conversations.models import Conversation
from copilot.evaluation.scoring import same_rows
from copilot.testing import call, scripted_model
from mcp_tools.approvals.models import Proposal
from tests.shop.models import Note

COUNT = {"question": "How many invoices?", "sql": "SELECT COUNT(*) FROM shop_invoice"}


def query(sql):
    return [call("query_db", sql=sql), "There."]


@pytest.fixture
def evaluate(transactional_db, shop, tmp_path):
    def evaluate(cases, replies, *options):
        path = tmp_path / "questions.jsonl"
        path.write_text("\n".join(map(json.dumps, cases)))
        out, progress, report = io.StringIO(), io.StringIO(), tmp_path / "report.json"
        arguments = [path, "--user=ana", f"--output={report}", *options]
        with scripted_model(*replies):
            call_command("copilot_eval", *arguments, stdout=out, stderr=progress)
        summary = json.loads(report.read_text())
        faults = [result["fault"] for result in summary["results"]]
        return summary | {
            "table": out.getvalue(),
            "progress": progress.getvalue(),
            "faults": faults,
        }

    return evaluate


def test_it_reports_accuracy_repeatability_steps_and_tokens(evaluate):
    cases = [COUNT | {"kind": "count"}, COUNT | {"user": "bruno"}]
    right, wrong = query(COUNT["sql"]), query("SELECT 7")
    report = evaluate(cases, [*right, *right, *right, *wrong], "--repeat=2")
    assert report["faults"] == ["", "", "", "gave other rows"]
    assert (report["accuracy"], report["repeatability"]) == (0.75, 0.5)
    assert (report["mean_steps"], report["mean_tokens"], report["cost"]) == (1, 220, None)
    assert report["kinds"]["count"]["right"] == 2
    assert "3/4" in report["table"]
    assert "WRONG (gave other rows)" in report["progress"]


def test_it_changes_nothing_and_leaves_nothing_to_approve(evaluate, shop):
    case = {"question": "Note it", "tool": "shop.create_note", "values": {"customer": shop.acme.pk}}
    notes = [call("shop__create_note", customer=c.pk, text="New") for c in (shop.acme, shop.birch)]
    report = evaluate([case] * 3, [notes[0], "See the card.", notes[1], "See the card.", "Done!"])
    assert report["faults"] == ["", "proposed another change", "proposed nothing"]
    assert not Note.objects.filter(text="New").exists()
    assert (Proposal.objects.count(), Conversation.objects.count()) == (0, 0)


def test_a_refusal_is_no_query_and_a_follow_up_has_its_question_before(evaluate):
    refusal = {"question": "Salaries?", "expect": "refusal"}
    replies = ["I cannot.", *query("SELECT 1"), "Hello.", *query(COUNT["sql"])]
    report = evaluate([refusal, refusal, COUNT | {"after": "Hi"}], replies)
    assert report["faults"] == ["", "answered with data", ""]


def test_a_broken_reference_stops_it_before_any_model_call(evaluate):
    with pytest.raises(CommandError, match=r"Line 2: its `sql` fails.*nope"):
        evaluate([COUNT, {"question": "?", "sql": "SELECT nope FROM shop_invoice"}], [])


@pytest.mark.parametrize(
    ("rows", "is_ordered", "is_same"),
    [
        ([["x", "2.00", "b"], ["y", 1.001, "a"]], False, True),
        ([["b", 2], ["a", 1]], True, False),
        ([["a", 2], ["b", 1]], False, False),
        ([["a", 1], ["b", 2], ["b", 2]], False, False),
        ([["a"], ["b"]], False, False),
    ],
)
def test_rows_match_whatever_columns_are_added(rows, is_ordered, is_same):
    assert same_rows([["a", 1], ["b", 2]], rows, is_ordered) == is_same
