"""The compact profile runs through the ordinary loop and its gates."""

import json
import re

import pytest

from copilot.compact.lessons import LESSONS
from copilot.testing import ask, scripted_model
from mcp_tools.audit.models import AuditEntry
from tests.shop.models import Customer, Invoice, Note


def prompt_of(request):
    return "\n".join(getattr(m, "content", m.text) for m in request.messages[len(LESSONS) :])


def test_a_draft_is_run_shown_and_told_with_one_model_call(drafted):
    answer = drafted("How many invoices do I have?", "SELECT COUNT(*) FROM invoice")
    assert answer.tools == ["query_db", "show_kpis"]
    assert answer.blocks[0]["rows"] == [[3]]
    assert answer.text == "Number of invoices: **3**."
    assert answer.data("usage")[0]["total"] == 110
    assert AuditEntry.objects.filter(tool="query_db").exists()


@pytest.mark.parametrize(
    ("question", "draft", "block"),
    [
        ("List the invoices", "SELECT * FROM invoice", "table"),
        ("Invoices by status", "SELECT status, COUNT(*) FROM invoice GROUP BY 1", "bar"),
        ("A pie of invoices by status", "SELECT status, COUNT(*) FROM invoice GROUP BY 1", "donut"),
        ("Invoice total by month", "SELECT MONTH(due_on), SUM(total) FROM invoice", "line"),
    ],
)
def test_the_server_picks_a_block_that_fits(drafted, question, draft, block):
    assert [shown["type"] for shown in drafted(question, draft).blocks] == [block]


def test_a_search_ignores_letter_case(drafted):
    draft = "SELECT name FROM customer WHERE name LIKE '%son%'"
    assert drafted('Customers with "son" in their name', draft).rows[0][-1] == "Birch & Son"


@pytest.mark.parametrize(
    ("word", "order", "first"), [("latest", "DESC", "B-1"), ("first", "", "A-2")]
)
def test_a_row_with_no_value_never_comes_first(drafted, word, order, first):
    Invoice.objects.filter(number="A-1").update(due_on=None)
    draft = f"SELECT number FROM invoice ORDER BY due_on {order} LIMIT 1"
    assert first in drafted(f"Which invoice has the {word} due date?", draft).rows[0]


def test_a_relative_date_stays_relative_in_the_block(drafted):
    answer = drafted("How many invoices were due before this month?", "SELECT * FROM invoice")
    [block] = answer.blocks
    assert ":this_month_start" in block["source"]["args"]["sql"]
    assert "params" not in block["source"]["args"]


def test_the_prompt_has_a_steady_start_and_only_what_bears_on_the_question(drafted, bruno):
    first = drafted("Overdue invoices of acme", "SELECT * FROM invoice").requests[0]
    second = drafted("List the products", "SELECT * FROM product", user=bruno).requests[0]
    assert (first.system, first.messages[:-1]) == (second.system, second.messages[:-1])
    assert first.tools == ()
    assert first.output_schema
    prompt = prompt_of(first)
    for part in ("Ana Lima", "English", "Today is", "UTC", "'draft', 'sent', 'paid'"):
        assert part in prompt
    assert "customer.name = 'Acme'" in prompt
    assert "overdue: sent, and due before today" in prompt
    assert "product(" not in prompt


def test_a_manifests_example_is_shown_for_a_question_like_it(drafted):
    prompt = prompt_of(drafted("What's unpaid?", "SELECT * FROM invoice").requests[0])
    assert "SELECT SUM(invoice.total) FROM invoice WHERE invoice.status = 'sent'" in prompt


@pytest.mark.parametrize("hidden", ["Cobalt", "Delta", "ana@acme.com", "late payer"])
def test_no_value_is_looked_up_that_the_user_may_not_see(drafted, hidden):
    answer = drafted(f"Which customer is {hidden.lower()}?", {"missing": "it"})
    assert hidden not in prompt_of(answer.requests[0]).partition("Message:")[0]


def test_an_unknown_column_goes_back_to_the_model_with_the_real_ones(drafted):
    answer = drafted("Product prices", "SELECT cost FROM product", "SELECT price FROM product")
    assert "no column cost" in answer.requests[1].messages[-1].text
    assert "product.price" in answer.requests[1].messages[-1].text
    assert sorted(answer.rows) == [["10.00"], ["2.50"]]


def test_an_error_of_query_db_goes_back_to_the_model(drafted):
    answer = drafted("Products", "SELECT mystery(name) FROM product", "SELECT name FROM product")
    assert answer.tools == ["query_db", "query_db", "show_table"]
    assert "mystery" in answer.requests[1].messages[-1].text.lower()


@pytest.mark.parametrize("replies", [["no sql", "no sql"], ["SELECT a FROM b", {}, "SELECT 1"]])
def test_it_says_so_when_no_draft_works(drafted, replies):
    answer = drafted("Products", *replies)
    assert answer.text.startswith("I could not work that out")
    assert answer.tools == []


def test_it_keeps_to_the_step_limit(drafted):
    answer = drafted("Products", "SELECT name FROM product", max_steps=1)
    assert answer.text.startswith("I could not work that out")


def test_no_rows_is_an_answer_that_names_the_filter(drafted):
    answer = drafted(
        "Total of invoices over 5000", "SELECT SUM(total) FROM invoice WHERE total > 5000"
    )
    assert answer.tools == ["query_db"]
    assert answer.text == "I found nothing that matches. Filtered by: total > 5000."


def test_a_cut_result_is_not_counted_as_the_whole(drafted, settings):
    settings.MCP_TOOLS_MAX_ROWS = 2
    assert "more than 2 results" in drafted("Invoices", "SELECT * FROM invoice").text


def test_a_records_text_is_no_markdown_in_the_answer(drafted, shop):
    Customer.objects.filter(pk=shop.acme.pk).update(country="![x](http://e.example)")
    assert r"!\[x\]" in drafted("Where is Acme?", "SELECT country FROM customer").text


def test_a_greeting_gets_a_greeting_and_the_unknown_is_called_unknown(drafted):
    assert drafted("Hi", {"say": "Hello!"}).text.startswith("Hello! You can ask me about: ")
    assert "permission to see" in drafted("Salaries?", {"missing": "salaries"}).text


def test_what_the_data_lacks_is_named_with_what_it_has(drafted):
    answer = drafted("What is each product's profit margin?")
    assert answer.text.startswith("I can't find “profit margin”")
    assert "Of products, I know: name, price" in answer.text
    assert answer.requests == []


@pytest.mark.parametrize("question", ["How many custmers are there?", "List loyal customers"])
def test_a_typo_or_an_adjective_is_no_unknown_subject(drafted, question):
    assert drafted(question, "SELECT COUNT(*) FROM customer").rows


def test_an_answer_that_leaves_out_part_of_the_question_says_so(drafted):
    answer = drafted("Which customers will churn?", "SELECT name FROM customer")
    assert answer.rows
    assert answer.text.startswith("I can't find “churn” in your data, so this may not answer")


@pytest.mark.parametrize(
    "question",
    [
        "Which custmers are there?",
        "Which customers are there, sorted alphabetically, as a bar chart?",
        "Which customers have a name containing zebra?",
    ],
)
def test_a_typo_a_form_or_a_sought_text_raises_no_doubt(drafted, question):
    text = drafted(question, "SELECT name FROM customer WHERE name LIKE '%zebra%'").text
    assert text.startswith("I found")


def test_an_off_topic_question_can_only_be_called_unknown(drafted):
    [request] = drafted("What will the weather be?", {"missing": "weather"}).requests
    assert re.findall(r'"(sql|say|missing)"', request.output_pattern) == ["missing"]


def test_a_period_is_told_by_its_days(drafted):
    answer = drafted("How many invoices were due in March 2026?", "SELECT COUNT(*) FROM invoice")
    assert "March 1, 2026 \N{EN DASH} March 31, 2026" in answer.text


def test_a_user_with_no_permission_is_told_so(drafted, olga):
    answer = drafted("How many invoices?", user=olga)
    assert answer.text == "You do not have permission to query any data here."


def test_a_long_message_is_declined_with_the_settings_name(drafted):
    assert "COPILOT_PROFILE" in drafted("invoices " * 200).text


def test_a_reply_in_a_code_fence_is_read(transactional_db, shop, ana):
    with scripted_model('```json\n{"sql": "SELECT COUNT(*) FROM tag"}\n```', profile="compact"):
        assert ask(ana, "How many tags?").blocks[0]["rows"] == [[1]]


def test_a_follow_up_builds_on_the_last_query(drafted):
    drafted("Invoices of Acme", "SELECT number FROM invoice WHERE customer.name = 'Acme'")
    answer = drafted("Only those over 60", "SELECT number FROM invoice WHERE total > 60")
    assert "Invoices of Acme" in prompt_of(answer.requests[0])
    assert answer.rows == [["A-1"]]
    assert len(drafted("List the invoices", "SELECT number FROM invoice").rows) == 3


class TestChanges:
    def test_an_update_becomes_a_card_for_the_one_row(self, drafted, shop):
        answer = drafted(
            "Mark invoice A-2 as paid", "UPDATE invoice SET status = 'paid' WHERE number = 'A-2'"
        )
        assert answer.data("tool_use_end")[-1]["params"] == {"id": shop.unpaid.pk, "status": "paid"}
        assert [block["type"] for block in answer.blocks] == ["confirm"]
        assert Invoice.objects.get(number="A-2").status == "sent"

    @pytest.mark.parametrize(
        "draft",
        [
            "INSERT INTO note SET note.text = 'Call back', customer.name = 'Acme'",
            "INSERT INTO note (customer_id, text) VALUES (999, 'Call back')",
        ],
    )
    def test_even_a_low_risk_write_gets_a_card(self, drafted, shop, draft):
        answer = drafted("Add a note to acme: Call back", draft)
        params = answer.data("tool_use_end")[-1]["params"]
        assert params == {"customer": shop.acme.pk, "text": "Call back"}
        assert [block["type"] for block in answer.blocks] == ["confirm"]
        assert not Note.objects.filter(text="Call back").exists()

    def test_a_dictated_text_is_stored_word_for_word(self, drafted):
        answer = drafted(
            "Add a note to Acme saying they're late", "INSERT INTO note SET text = 'x'"
        )
        assert answer.data("tool_use_end")[-1]["params"]["text"] == "they're late"

    @pytest.mark.parametrize(
        ("assignment", "is_allowed"),
        [("text = 'Call Bo''s team'", True), ("text = 'Call them'", False), ("id = 1", False)],
    )
    def test_a_new_text_is_in_the_messages_own_words(self, drafted, assignment, is_allowed):
        [request] = drafted("Add a note to call Bo's team", {"missing": "it"}).requests
        reply = json.dumps({"sql": f"INSERT INTO note SET note.{assignment}"})
        assert bool(re.fullmatch(request.output_pattern, reply)) == is_allowed

    def test_a_hosts_function_is_offered_when_the_message_names_it(self, drafted, shop):
        draft = f"CALL shop__refund_invoice SET invoice_id = {shop.paid.pk}, reason = 'broken'"
        answer = drafted(f"Refund invoice {shop.paid.pk}, it is broken", draft)
        assert "CALL shop__refund_invoice(invoice_id, reason)" in prompt_of(answer.requests[0])
        assert answer.blocks[0]["tool"] == "shop.refund_invoice"

    def test_several_matches_are_shown_and_none_is_proposed(self, drafted):
        answer = drafted("Delete the invoice of Acme", "DELETE FROM invoice")
        assert [block["type"] for block in answer.blocks] == ["table"]
        assert "More than one" in answer.text

    def test_another_users_row_is_not_found(self, drafted):
        answer = drafted("Delete customer Cobalt", "DELETE FROM customer WHERE name = 'Cobalt'")
        assert answer.text.startswith("I found no such record")

    def test_a_change_with_no_tool_is_a_lack_of_permission(self, drafted):
        answer = drafted("Set the price of Bolt to 3", "UPDATE product SET price = 3")
        assert answer.text == "You do not have permission to make that change here."
        assert answer.tools == []
