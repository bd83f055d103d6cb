"""The compact profile runs through the ordinary loop and its gates."""

import pytest
from django.contrib.auth.models import Permission

from copilot.agent.model import Fork
from mcp_tools.audit.models import AuditEntry
from tests.copilot.compact.conftest import hesitating
from tests.shop.models import Customer, Invoice, Note, Product
from tests.support.cast import grant

COUNT = "SELECT COUNT(*) FROM invoice"
SUM = "SELECT SUM(total) FROM invoice"
TO_SUM = Fork("SELECT SUM", 0.4)


def test_a_draft_is_run_shown_and_told_with_one_model_call(drafted):
    answer = drafted("How many invoices do I have?", f"```sql\n{COUNT};\n```\nThis counts them.")
    assert answer.tools == ["draft_query", "query_metrics", "show_kpis"]
    assert answer.blocks[0]["rows"] == [[3]]
    assert answer.text == "Number of invoices: **3**. I read your question as: Number of invoices."
    assert answer.data("usage")[0]["total"] == 110
    assert AuditEntry.objects.filter(tool="query_metrics").exists()


@pytest.mark.parametrize(
    ("draft", "block"),
    [
        ("SELECT * FROM invoice", "table"),
        ("SELECT status, COUNT(*) FROM invoice GROUP BY 1", "bar"),
        ("SELECT MONTH(due_on), SUM(total) FROM invoice", "line"),
    ],
)
def test_the_server_picks_a_block_that_fits(drafted, draft, block):
    assert [shown["type"] for shown in drafted("Invoices", draft).blocks] == [block]


def test_the_prompt_differs_only_at_its_end(drafted):
    first = drafted("Overdue invoices of acme", "HELLO").prompts[0]
    second = drafted("List the products", "HELLO").prompts[0]
    start, _, end = first.rpartition("\n-- ")
    assert second.startswith(start)
    for part in (
        "This month is",
        "status [draft, sent, paid]",
        "overdue: sent, and due before today",
    ):
        assert part in start
    assert "customer.name = 'Acme'" in end


def test_a_manifests_example_is_shown_for_a_question_like_it(drafted):
    assert "WHERE status = 'sent'" in drafted("How much is still unpaid?", "HELLO").prompts[0]


def test_an_example_that_only_shares_a_word_is_not_shown(drafted):
    assert "How much is unpaid" not in drafted("Which invoices are unpaid?", "HELLO").prompts[0]


def test_an_ordinary_word_is_no_value_and_a_shared_value_gets_no_column(drafted):
    for name in ("Have It All", "You Have Mail", "Acme"):
        Product.objects.create(name=name, price=1)
    assert drafted("What does Acme have?", "HELLO").prompts[0].endswith("have? ('Acme')\n")


def test_a_follow_up_gets_the_last_query(drafted):
    drafted("Invoices of Acme", draft := "SELECT number FROM invoice WHERE customer.name = 'Acme'")
    assert draft in drafted("Only those over 60", "HELLO").prompts[0]


def test_no_rows_is_an_answer_that_names_the_filter(drafted):
    text = drafted("Big invoices", "SELECT number FROM invoice WHERE total > 5000").text
    assert text.startswith("I found nothing that matches.")
    assert "total > 5000" in text


def test_a_cut_result_is_not_counted_as_the_whole(drafted, settings):
    settings.MCP_TOOLS_MAX_ROWS = 2
    assert "more than 2 results" in drafted("Invoices", "SELECT * FROM invoice").text


def test_a_tie_for_the_last_place_is_noted_on_the_block(drafted):
    draft = "SELECT status, COUNT(*) FROM invoice GROUP BY 1 ORDER BY 2 DESC LIMIT 1"
    [block] = drafted("The commonest status", draft).blocks
    assert len(block["rows"]) == 1
    assert "tie for the last place" in block["notes"][0]


def test_a_records_text_is_no_markdown_in_the_answer(drafted, shop):
    Customer.objects.filter(pk=shop.acme.pk).update(country="![x](http://e.example)")
    draft = "SELECT country FROM customer WHERE country = '![x](http://e.example)'"
    assert "![x]" not in drafted("Which country?", draft).text


def test_a_user_without_written_sql_gets_figures_and_no_other_query(drafted, ana):
    ana.is_staff = False
    ana.save()
    grant(ana, "use_copilot")
    assert drafted("How many invoices?", COUNT).rows == [[3]]
    answer = drafted("List them", "SELECT number FROM invoice")
    assert "permission to write SQL: Invoices, showing number" in answer.text
    assert answer.tools == ["draft_query"]


class TestDoubt:
    def test_readings_that_differ_are_offered_and_each_runs_with_no_model(self, drafted):
        answer = drafted("Invoices?", hesitating(COUNT, TO_SUM), "(total) FROM invoice")
        assert answer.prompts[1] == f"{answer.prompts[0]}SELECT SUM"
        assert [block["type"] for block in answer.blocks] == ["callout"]
        labels = [chip["label"] for chip in answer.chips]
        assert labels == ["Number of invoices", "Sum of total of invoices"]

        chosen = drafted(answer.chips[1]["prompt"])
        assert (chosen.rows, chosen.requests) == ([["160.50"]], [])
        assert chosen.blocks[0]["title"] == "Invoices?"
        assert SUM in drafted("And of Acme?", "HELLO").prompts[0]

    def test_a_chosen_reading_runs_under_the_rights_of_that_moment(self, drafted, reps):
        other = Fork("SELECT COUNT(*) FROM product", 0.4, is_whole=True)
        [_, chip] = drafted("How many?", hesitating(COUNT, other)).chips
        reps.permissions.remove(
            Permission.objects.get(codename="view_product", content_type__app_label="shop")
        )
        assert drafted(chip["prompt"], "HELLO").blocks == []

    def test_readings_with_the_same_rows_are_one_answer(self, drafted):
        answer = drafted("Invoices?", hesitating(COUNT, Fork(f"{COUNT} WHERE", 0.4)), " total > 0")
        assert (answer.blocks[0]["rows"], answer.chips) == ([[3]], [])
        assert "where" not in answer.blocks[0]["reading"]

    def test_an_unlikely_token_is_not_followed_up(self, drafted):
        assert drafted("Invoices?", hesitating(COUNT, Fork("SELECT SUM", 0.02))).rows == [[3]]

    def test_it_asks_when_there_is_no_time_to_settle_a_doubt(self, drafted, monkeypatch):
        monkeypatch.setattr("copilot.compact.profile.SHARE_FOR_DRAFTS", 0)
        answer = drafted("Invoices?", hesitating(COUNT, TO_SUM))
        assert [chip["label"] for chip in answer.chips] == ["Number of invoices"]

    def test_a_second_doubt_is_followed_when_the_first_changes_nothing(self, drafted):
        forks = Fork(f"{COUNT} WHERE", 0.4), Fork("SELECT SUM", 0.25)
        answer = drafted("Invoices?", hesitating(COUNT, *forks), " total > 0", SUM[10:])
        assert len(answer.chips) == 2

    @pytest.mark.parametrize(
        ("question", "test"),
        [("Invoices of Acme?", "customer.name = 'Acme'"), ("Paid invoices?", "status = 'paid'")],
    )
    def test_a_draft_that_leaves_out_a_value_is_no_answer(self, drafted, question, test):
        answer = drafted(question, COUNT, f"{COUNT} WHERE {test}")
        assert test.split()[-1] in answer.requests[1].messages[-1].text
        assert [block["type"] for block in answer.blocks] == ["callout"]
        assert ["where" in chip["label"] for chip in answer.chips] == [True, False]

    def test_a_value_that_changes_nothing_may_be_left_out(self, drafted):
        Invoice.objects.update(status="paid")
        answer = drafted("Paid invoices?", COUNT, f"{COUNT} WHERE status = 'paid'")
        assert (answer.blocks[0]["rows"], answer.chips) == ([[3]], [])

    def test_a_corrected_draft_is_only_offered(self, drafted):
        answer = drafted("Prices", "SELECT cost FROM product", "SELECT price FROM product")
        assert "no column cost" in answer.requests[1].messages[-1].text
        assert [chip["label"] for chip in answer.chips] == ["Products, showing name and price"]


class TestDeclining:
    @pytest.mark.parametrize("replies", [["no sql", "no sql"], ["MISSING salary"]])
    def test_what_is_not_understood_is_not_blamed_on_permissions(self, drafted, replies):
        answer = drafted("Salaries?", *replies)
        assert "You can ask me about: " in answer.text
        assert "permission" not in answer.text
        assert answer.blocks == []

    def test_a_value_that_is_not_stored_is_named(self, drafted):
        draft = "SELECT COUNT(*) FROM customer WHERE country = 'Chile'"
        assert "no “Chile” under country" in drafted("Customers in Chile", draft, draft).text

    def test_it_keeps_to_the_step_limit(self, drafted):
        assert drafted("Invoices", COUNT, max_steps=1).text.startswith("I could not work that out")

    def test_a_user_with_no_permission_is_told_so(self, drafted, olga):
        answer = drafted("How many invoices?", user=olga)
        assert answer.text == "You do not have permission to query any data here."

    def test_a_long_message_is_declined_with_the_limit(self, drafted):
        assert "at most 1000 characters" in drafted("invoices " * 200).text


class TestChanges:
    def test_an_update_becomes_a_card_for_the_one_row(self, drafted, shop):
        answer = drafted("A-2 is paid", "UPDATE invoice SET status = 'Paid' WHERE number = 'A-2'")
        assert answer.data("tool_use_end")[-1]["params"] == {"id": shop.unpaid.pk, "status": "paid"}
        assert [block["type"] for block in answer.blocks] == ["confirm"]
        assert Invoice.objects.get(number="A-2").status == "sent"

    @pytest.mark.parametrize("link", ["'acme'", "(SELECT id FROM customer WHERE name = 'Acme')"])
    def test_even_a_low_risk_write_gets_a_card(self, drafted, shop, link):
        draft = f"INSERT INTO note (customer_id, text) VALUES ({link}, 'Call back')"
        answer = drafted("Add a note to acme: Call back", draft)
        params = answer.data("tool_use_end")[-1]["params"]
        assert params == {"customer": shop.acme.pk, "text": "Call back"}
        assert [block["type"] for block in answer.blocks] == ["confirm"]
        assert not Note.objects.filter(text="Call back").exists()

    def test_a_guessed_key_makes_no_card(self, drafted, shop):
        draft = f"INSERT INTO note (customer_id, text) VALUES ({shop.birch.pk}, 'Call back')"
        assert drafted("Add a note to acme: Call back", draft, draft).blocks == []

    def test_a_hosts_function_is_offered(self, drafted, shop):
        draft = f"CALL shop__refund_invoice(invoice_id = {shop.paid.pk}, reason = 'broken')"
        answer = drafted(f"Refund invoice {shop.paid.pk}, it is broken", draft)
        assert "CALL shop__refund_invoice(invoice_id = ?, reason = ?)" in answer.prompts[0]
        assert answer.blocks[0]["tool"] == "shop.refund_invoice"

    def test_several_matches_are_shown_and_none_is_proposed(self, drafted):
        answer = drafted("Delete the invoice", "DELETE FROM invoice WHERE customer.name = 'Acme'")
        assert [block["type"] for block in answer.blocks] == ["table"]
        assert "More than one" in answer.text

    def test_another_users_row_is_not_found(self, drafted, shop):
        answer = drafted("Delete it", f"DELETE FROM customer WHERE id = {shop.cobalt.pk}")
        assert answer.text == "I found no such record."

    def test_a_change_with_no_tool_is_a_lack_of_permission(self, drafted):
        answer = drafted("Set the price of Bolt to 3", "UPDATE product SET price = 3")
        assert answer.text == "You do not have permission to make that change here."
