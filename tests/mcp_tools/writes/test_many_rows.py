from contextlib import closing
from decimal import Decimal
from unittest.mock import patch

import pytest
from django import forms
from django.contrib.admin.models import LogEntry
from django.db import connection, connections
from django.db.models import Sum
from django.db.models.signals import post_save
from django.test.utils import CaptureQueriesContext

import mcp_tools
from mcp_tools.approvals.models import Proposal
from mcp_tools.audit.models import AuditEntry
from mcp_tools.policy.models import ToolRule
from mcp_tools.sql.query import run_query
from mcp_tools.testing import decide, temporary_registry, tool_names
from mcp_tools.writes import many
from mcp_tools.writes.tools import UpdateTool
from tests.shop.mcp_manifest import CustomerTools, InvoiceTools
from tests.shop.models import Customer, Invoice, InvoiceLine, Note
from tests.support.writing import fresh, items_of, rows_card, rows_refusal

MINE = "FROM shop_invoice WHERE number LIKE 'N-%' ORDER BY number"
RAISE = f"SELECT id, round(total * 1.05, 2) AS total {MINE}"


def totals():
    rows = Invoice.objects.filter(number__startswith="N-").order_by("number")
    return [str(total) for total in rows.values_list("total", flat=True)]


@pytest.fixture
def on_save():
    receivers = []

    def connect(receiver):
        receivers.append(receiver)
        post_save.connect(receiver, Invoice)

    yield connect
    for receiver in receivers:
        post_save.disconnect(receiver, Invoice)


def test_each_row_is_saved_logged_and_audited_once_the_card_is_approved(invoices, ana, on_save):
    saved = []
    on_save(lambda instance, **kwargs: saved.append(instance.number))
    card = rows_card(ana, RAISE)
    assert (card["title"], saved, totals()[0]) == ("Change 5 invoices", [], "10.00")
    assert decide(ana, card).result == {"applied": True, "count": 5, "unticked": 0}
    assert totals() == ["10.50", "21.00", "31.50", "42.00", "52.50"]
    assert saved == [f"N-{n}" for n in range(5)]
    assert [entry.get_change_message() for entry in LogEntry.objects.all()] == [
        "Changed total."
    ] * 5
    entries = AuditEntry.objects.filter(proposal=card["id"], outcome="ok").order_by("pk")
    assert [entry.tool for entry in entries] == ["shop.update_invoice"] * 5
    assert entries[0].changes == {"total": {"old": "10.00", "new": "10.50"}}


def test_the_summary_has_totals_the_largest_changes_and_what_is_emptied(shop, ana):
    before = Invoice.objects.filter(customer__in=[shop.acme, shop.birch]).aggregate(s=Sum("total"))
    card = rows_card(
        ana,
        "SELECT id, total * 1.10 AS total, CASE WHEN total > 60 THEN due_on END AS due_on,"
        f" {shop.acme.pk} AS customer_id FROM shop_invoice",
    )
    total, due_on, customer = card["summary"]["fields"]
    [sums] = total["totals"]
    assert (Decimal(sums["before"]), sums["after"]) == (before["s"], "176.55")
    assert [(each["name"], each["after"]) for each in total["largest"]] == [
        ("A-1", "110.00"),
        ("A-2", "55.55"),
        ("B-1", "11.00"),
    ]
    assert (due_on["changed"], due_on["emptied"]) == (2, 2)
    assert (customer["changed"], customer["totals"]) == (1, [])


def test_rows_that_would_not_change_are_left_out_even_if_they_are_not_valid(invoices, ana):
    Invoice.objects.filter(number="N-0").update(status="odd")
    sql = f"SELECT id, CASE WHEN total > 30 THEN 'paid' ELSE status END AS status {MINE}"
    card = rows_card(ana, sql)
    assert (card["unchanged"], [item["name"] for item in items_of(card)]) == (3, ["N-3", "N-4"])
    assert rows_refusal(ana, f"SELECT id, total {MINE}")["error"] == "no_changes"
    assert (
        "no rows" in rows_refusal(ana, "SELECT id, total FROM shop_invoice WHERE id < 0")["message"]
    )


def test_an_unticked_row_is_neither_written_nor_checked_nor_counted(invoices, ana):
    card = rows_card(ana, RAISE)
    Invoice.objects.filter(number="N-1").update(total=7)
    for skip in ([5], [-1], range(5)):
        assert decide(ana, card, skip=skip).status == "pending"
    done = decide(ana, card, skip=[1]).proposal.as_card()
    assert totals() == ["10.50", "7.00", "31.50", "42.00", "52.50"]
    assert (done["title"], done["summary"]["skipped"]) == ("Change 4 invoices", [1])
    assert done["summary"]["fields"][0]["totals"][0]["after"] == "136.50"


def test_invalid_rows_are_listed_with_their_reasons_and_must_be_unticked(invoices, shop, ana):
    card = rows_card(
        ana,
        f"SELECT CASE total WHEN 20 THEN {shop.brunos.pk} WHEN 30 THEN NULL ELSE id END AS id,"
        f" CASE total WHEN 10 THEN NULL WHEN 40 THEN 1.005 ELSE 9 END AS total {MINE}",
    )
    problems = [item.get("problem", "") for item in items_of(card)]
    assert card["summary"]["invalid"] == [0, 1, 2, 3]
    assert problems[0] == "Total: This field is required."
    assert problems[1].startswith("There is no invoice")
    assert problems[2] == "The query gives no key for this row, as when a join finds no match."
    assert "2 decimal places" in problems[3]
    assert "C-1" not in str(items_of(card))
    assert "1 row is not valid" in decide(ana, card, skip=[0, 1, 2]).message
    assert decide(ana, card, skip=[0, 1, 2, 3]).ok
    assert (totals(), fresh(shop.brunos).total) == (
        ["10.00", "20.00", "30.00", "40.00", "9.00"],
        900,
    )


@pytest.mark.parametrize(
    ("sql", "told"),
    [
        ("SELECT invoice_id AS id, quantity AS total FROM shop_invoiceline", "more than once"),
        ("SELECT id, total AS amount FROM shop_invoice", "“amount” is no field"),
        ("SELECT id, total * 2 FROM shop_invoice", "Name each column with AS"),
        ("SELECT id, total, total * 2 AS total FROM shop_invoice", "twice"),
        ("SELECT total FROM shop_invoice", "each row's key: id"),
        ("SELECT id FROM shop_invoice", "at least one field"),
        ("SELECT id, 'x' AS status FROM shop_invoice", "None of the 3 rows"),
        ("UPDATE shop_invoice SET total = 1", "SELECT"),
        ("SELECT id, 1 AS total FROM shop_customer", "key of shop_customer"),
        (
            "SELECT i.id, c.phone AS number FROM shop_invoice i"
            " JOIN shop_customer c ON c.id = i.customer_id",
            "This is a mask",
        ),
    ],
)
def test_a_query_that_does_not_say_what_to_write_gets_no_card(shop, ana, sql, told):
    assert told in rows_refusal(ana, sql)["message"]
    assert not Proposal.objects.exists()


def test_it_has_a_limit_of_its_own_and_is_never_cut(invoices, ana, settings):
    settings.MCP_TOOLS_MAX_ROWS = settings.MCP_TOOLS_MAX_CARD_WRITES = 2
    settings.MCP_TOOLS_MAX_WRITE_ROWS = 5
    assert decide(ana, rows_card(ana, RAISE)).result["count"] == 5
    settings.MCP_TOOLS_MAX_WRITE_ROWS = 4
    assert "more than 4 rows" in rows_refusal(ana, RAISE)["message"]


def test_the_default_limit_suits_the_database(shop, ana):
    limit = 1000 if connection.vendor == "sqlite" else 5000
    counted = "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 6000)"
    error = rows_refusal(ana, f"{counted} SELECT id, 1 AS total FROM n")
    assert f"more than {limit} rows" in error["message"]


def test_it_needs_the_models_verb_and_the_right_to_write_sql(shop, ana, cleo, olga, reps):
    sql = "SELECT id, 1 AS price FROM shop_product"
    assert rows_refusal(ana, sql, "shop.product")["error"] == "not_permitted"
    assert ["write_rows" in tool_names(user) for user in (ana, cleo, olga)] == [True, False, False]
    ToolRule.objects.create(group=reps, pattern="query_db", effect="deny")
    assert "write_rows" not in tool_names(ana)


def test_a_row_that_would_leave_the_scope_or_may_not_be_changed_is_invalid(invoices, ana):
    with temporary_registry(replacing=[Invoice]):

        @mcp_tools.register(Invoice)
        class Small(InvoiceTools):
            def get_queryset(self, caller):
                return Invoice.objects.filter(total__lte=50)

            def has_permission(self, caller, verb, obj=None):
                return obj is None or obj.number != "N-0"

        problems = [item.get("problem", "") for item in items_of(rows_card(ana, RAISE))]
    assert "permission" in problems[0]
    assert (problems[1:4], "outside the records" in problems[4]) == (["", "", ""], True)
    assert totals()[1] == "20.00"


def test_the_hosts_form_cleans_each_row_and_the_card_ends_with_what_was_stored(invoices, ana):
    class Shouting(forms.ModelForm):
        class Meta:
            model = Invoice
            fields = ["number", "total"]

        def clean_number(self):
            return self.cleaned_data["number"].upper()

    with temporary_registry(replacing=[Invoice]):

        @mcp_tools.register(Invoice)
        class Marked(InvoiceTools):
            form = Shouting

            def save(self, caller, form, change):
                form.instance.number += "!"
                form.save()

        card = rows_card(ana, f"SELECT id, number || 'x' AS number {MINE}")
        assert items_of(card)[0]["fields"][1]["v"] == "N-0X"
        assert decide(ana, card).ok
    assert items_of(card)[0]["fields"][1]["v"] == fresh(invoices[0]).number == "N-0X!"


def test_a_field_named_like_an_approval_is_not_dropped(invoices, ana):
    class Checked(forms.ModelForm):
        approved = forms.BooleanField(required=False)

        class Meta:
            model = Invoice
            fields = ["total"]

    with temporary_registry(replacing=[Invoice]):

        @mcp_tools.register(Invoice)
        class Drafts(InvoiceTools):
            form = Checked

        sql = f"SELECT id, TRUE AS approved {MINE}"
        with patch.object(UpdateTool, "input_schema") as describing:
            card = rows_card(ana, sql)
            assert decide(ana, card).ok
    assert items_of(card)[0]["fields"][1]["k"] == "approved"
    describing.assert_not_called()  # which is far too slow to do for each row


def test_a_row_that_fails_is_named_and_takes_the_others_back(invoices, ana, on_save):
    def refuse(instance, **kwargs):
        if instance.number == "N-3":
            raise forms.ValidationError("Closed.")

    on_save(refuse)
    card = rows_card(ana, RAISE)
    decision = decide(ana, card)
    assert (decision.status, totals()[0], LogEntry.objects.count()) == ("pending", "10.00", 0)
    assert "“N-3”: Closed." in decision.message
    assert decide(ana, card, skip=[3]).ok


def test_what_one_save_does_to_a_later_row_is_kept(invoices, ana, on_save):
    later = Invoice.objects.filter(number="N-4")
    on_save(lambda instance, **kwargs: instance.number == "N-0" and later.update(status="paid"))
    assert decide(ana, rows_card(ana, RAISE)).ok
    assert list(later.values_list("status", "total")) == [("paid", Decimal("52.50"))]


@pytest.mark.parametrize("start", ["WITH one AS (SELECT 1) UPDATE", "/* totals */ update"])
def test_what_raw_sql_does_to_a_later_row_is_kept(invoices, ana, on_save, start):
    def pay_the_next(instance, **kwargs):
        if instance.number == "N-0":
            with connection.cursor() as cursor:
                cursor.execute(f"{start} SHOP_INVOICE SET status = 'paid' WHERE number = 'N-1'")

    on_save(pay_the_next)
    assert decide(ana, rows_card(ana, RAISE)).ok
    assert (Invoice.objects.get(number="N-1").status, totals()[1]) == ("paid", "21.00")


def test_rows_are_created_with_their_stamp_and_always_wait_for_a_card(shop, ana):
    sql = "SELECT id AS customer, 'Call ' || name AS text FROM shop_customer"
    card = rows_card(ana, sql, "shop.note", "create")
    assert Note.objects.count() == 2
    assert decide(ana, card).ok
    made = Note.objects.filter(author=ana, text__startswith="Call")
    assert sorted(made.values_list("text", flat=True)) == ["Call Acme", "Call Birch & Son"]


def test_of_two_new_rows_with_one_unique_value_the_second_is_invalid(shop, ana):
    sql = "SELECT customer_id, 'R-' || customer_id AS number, total FROM shop_invoice ORDER BY id"
    card = rows_card(ana, sql, action="create")
    assert card["summary"]["invalid"] == [1]
    assert card["summary"]["fields"][2]["totals"] == [{"currency": "", "after": "110.00"}]


def test_a_delete_says_what_else_goes_and_that_it_cannot_be_undone(shop, ana):
    with temporary_registry(replacing=[InvoiceLine]):

        @mcp_tools.register(InvoiceLine)
        class Lines(mcp_tools.ModelTools):
            fields = "__all__"

        card = rows_card(ana, "SELECT id FROM shop_invoice", action="delete")
        assert (card["danger"], card["undoHours"]) == (True, 0)
        assert card["summary"]["alsoDeletes"] == [{"label": "invoice lines", "count": 3}]
        assert card["summary"]["fields"][0]["totals"] == [{"currency": "", "before": "160.50"}]
        assert decide(ana, card).ok
    assert list(Invoice.objects.all()) == [shop.brunos]


def test_masked_values_stay_off_the_card_and_out_of_the_audit_log(shop, ana):
    card = rows_card(
        ana, "SELECT id, '555-0777' AS phone FROM shop_customer ORDER BY id", "shop_customer"
    )
    assert card["summary"]["invalid"] == [0]  # Acme's is there already, and masked
    assert decide(ana, card, skip=[0]).ok
    assert Customer.objects.get(phone="555-0777") == shop.birch
    assert "555-0100" not in str(items_of(card))
    assert "555-0" not in str(list(AuditEntry.objects.values()))


@pytest.mark.parametrize("column", ["'+1 ' || phone AS phone", "concat(name, phone) AS country"])
def test_a_mask_inside_a_value_is_never_stored(shop, ana, column):
    with temporary_registry(replacing=[Customer]):

        @mcp_tools.register(Customer)
        class Overwriting(CustomerTools):
            overwrite_masked = ["phone"]

        refused = rows_refusal(ana, f"SELECT id, {column} FROM shop_customer", "shop.customer")
    assert "This is a mask" in refused["message"]


def test_empty_masked_fields_are_filled_and_stars_are_text(shop, ana):
    sql = "SELECT id, coalesce(phone, '555-0777') AS phone, '***a' AS country FROM shop_customer"
    assert decide(ana, rows_card(ana, sql, "shop.customer")).ok
    stored = [(row.phone, row.country) for row in map(fresh, (shop.acme, shop.birch))]
    assert stored == [("555-0100", "***a"), ("555-0777", "***a")]


def test_a_delete_counts_what_goes_with_it_without_giving_its_keys(shop, ana):
    InvoiceLine.objects.filter(pk=InvoiceLine.objects.filter(invoice=shop.paid)[0].pk).update(
        id=987654321
    )
    with temporary_registry(replacing=[InvoiceLine]):

        @mcp_tools.register(InvoiceLine)
        class Lines(mcp_tools.ModelTools):
            fields = ["invoice", "quantity"]

        card = rows_card(ana, "SELECT id FROM shop_invoice", action="delete")
    assert card["summary"]["alsoDeletes"] == [{"label": "invoice lines", "count": 3}]
    assert "987654321" not in str(items_of(card))


def test_only_the_saves_grow_with_the_rows(invoices, ana):
    def queries(count):
        with CaptureQueriesContext(connection) as proposing:
            card = rows_card(ana, f"SELECT id, total + 1 AS total {MINE} LIMIT {count}")
        with CaptureQueriesContext(connection) as applying:
            assert decide(ana, card).ok
        # What the chat learns from a decision is not the card's work.
        own = [query for query in applying if "copilot_memory" not in query["sql"]]
        return len(proposing), sum("SAVEPOINT" not in query["sql"] for query in own) - count

    queries(1)  # fills the caches
    assert queries(2) == queries(5)


@pytest.mark.django_db(transaction=True)
def test_the_values_and_the_stale_check_come_from_one_moment(invoices, ana, monkeypatch):
    if connection.vendor != "postgresql":
        pytest.skip("The tests' SQLite database has one connection.")

    def query_and_then_a_rival(*args, **kwargs):
        result = run_query(*args, **kwargs)
        with closing(connection.copy()) as rival, rival.cursor() as cursor:
            cursor.execute("UPDATE shop_invoice SET total = 500 WHERE number = 'N-0'")
        return result

    monkeypatch.setattr(many, "run_query", query_and_then_a_rival)
    assert decide(ana, rows_card(ana, RAISE)).status == "stale"
    assert totals()[:2] == ["500.00", "20.00"]


def test_its_query_never_goes_to_the_replica(invoices, ana, settings, monkeypatch):
    replica = connection.copy("replica")
    monkeypatch.setattr(replica, "ensure_connection", lambda: pytest.fail("The replica was read."))
    connections["replica"] = replica
    settings.MCP_TOOLS_SQL_REPLICA = "replica"
    try:
        assert rows_card(ana, RAISE)["summary"]["count"] == 5
    finally:
        del connections["replica"]
