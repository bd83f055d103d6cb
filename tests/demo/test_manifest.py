from decimal import Decimal

import pytest
from django.apps import apps

from demo.models import Customer, Deal, Invoice
from demo.tools import record_payment
from mcp_tools import ToolError
from mcp_tools.testing import call_tool, caller_for, tool_names

OWNERS = {
    "customer": lambda row: row.rep,
    **dict.fromkeys(["contact", "deal", "invoice", "note", "task"], lambda row: row.customer.rep),
    **dict.fromkeys(["invoiceline", "payment"], lambda row: row.invoice.customer.rep),
}


def result(user, tool, **arguments):
    outcome = call_tool(user, tool, arguments)
    assert outcome.ok, outcome.result
    return outcome.result


def rows(user, model, **arguments):
    return result(user, f"demo.list_{model}", limit=500, **arguments)["rows"]


@pytest.mark.parametrize("name", OWNERS)
def test_a_rep_gets_their_own_rows_and_the_manager_all(crm, name):
    everything = list(apps.get_model("demo", name).objects.all())
    for rep in (crm["ana"], crm["bruno"]):
        own = {row.pk for row in everything if OWNERS[name](row).user_id == rep.pk}
        assert own
        assert {row["id"] for row in rows(rep, name)} == own
    assert result(crm["manager"], f"demo.list_{name}")["total"] == len(everything)


@pytest.mark.parametrize("name", ["customer", "contact"])
def test_contact_details_are_masked_for_reps_only(crm, name):
    assert {(row["email"][-4:], row["phone"]) for row in rows(crm["ana"], name)} == {
        ("@***", "***")
    }
    assert all(row["email"].endswith(".example") for row in rows(crm["manager"], name))


def test_the_annotations_mean_what_the_glossary_says(crm):
    manager = crm["manager"]
    for row in rows(manager, "customer"):
        billed = Invoice.objects.filter(customer=row["id"]).exclude(status="void")
        assert Decimal(row["revenue"]) == sum(invoice.total for invoice in billed)
    invoices = Invoice.objects.prefetch_related("payments").in_bulk()
    for row in rows(manager, "invoice"):
        assert Decimal(row["balance"]) == invoices[row["id"]].amount_due()
    for row in rows(manager, "deal"):
        assert row["status"] == ("open" if row["stage"] in Deal.OPEN_STAGES else row["stage"])


def test_the_summary_is_of_ones_own_customers_only(crm):
    acme = Customer.objects.get(name="Acme")
    summary = result(crm["ana"], "demo.account_summary", customer_id=acme.pk)
    overdue = sum(invoice.amount_due() for invoice in acme.invoices.filter(status="overdue"))
    assert Decimal(summary["overdue"]) == overdue > 0
    refused = call_tool(crm["bruno"], "demo.account_summary", {"customer_id": acme.pk})
    assert not refused.ok
    assert "no customer" in str(refused.result)


def test_payments_settle_an_invoice_and_never_exceed_it(crm):
    assert "demo.record_payment" not in tool_names(crm["ana"])
    manager = caller_for(crm["manager"])
    invoice = Invoice.objects.filter(status="overdue", payments=None).first()
    assert record_payment(manager, f" {invoice.number.lower()} ", Decimal(1))["status"] == "overdue"
    with pytest.raises(ToolError, match="is owed"):
        record_payment(manager, invoice.number, invoice.total)
    assert record_payment(manager, invoice.number, invoice.total - 1)["status"] == "paid"
