"""What the copilot may see and do in the CRM."""

from typing import Any

from django.db.models import Avg, Count, Q, QuerySet, Sum
from django.utils.translation import gettext_lazy as _

import mcp_tools
from demo import figures, models, tools  # noqa: F401 (importing `tools` registers them)
from demo.access import CONTACT_DETAILS, SEE_CONTACT_DETAILS, visible
from mcp_tools import Caller, Metric

EDITABLE = ["list", "get", "create", "update"]
BILLED = ~Q(status=models.Invoice.Status.VOID)
OVERDUE = Q(status=models.Invoice.Status.OVERDUE)


class Scoped(mcp_tools.ModelTools):
    fields: Any = "__all__"

    def get_queryset(self, caller: Caller) -> QuerySet[Any]:
        return visible(self.model, caller.user)


@mcp_tools.register(models.Invoice)
class InvoiceTools(Scoped):
    description = "Bills sent to customers."
    search_fields = ["number"]
    annotations = {"balance": figures.BALANCE}
    units = {"total": "USD", "balance": "USD"}
    time_field = "issue_date"
    metrics = {
        "revenue": Metric(
            Sum("total", filter=BILLED),
            label=_("revenue"),
            description=_("The total of the invoices that are not void."),
            unit="USD",
            synonyms=["sales", "billed", "invoiced"],
        ),
        "average_invoice": Metric(
            Avg("total", filter=BILLED),
            label=_("average invoice"),
            description=_("The average total of the invoices that are not void."),
            unit="USD",
        ),
        "overdue": Metric(
            Sum("total", filter=OVERDUE) - Sum("payments__amount", filter=OVERDUE),
            label=_("overdue balance"),
            description=_("What is still owed on invoices that are past their due date."),
            unit="USD",
        ),
        "collected": Metric(
            Sum("payments__amount", filter=BILLED) / Sum("total", filter=BILLED),
            label=_("collected"),
            description=_("The share of revenue that has been paid so far."),
            unit="%",
        ),
    }
    glossary = {
        "balance": "What is still owed on an invoice: its total less its payments.",
        "unpaid": "An invoice whose status is 'open' or 'overdue'.",
    }
    examples = [
        (
            "How much does each customer owe?",
            "SELECT c.name, SUM(i.balance) AS owed FROM demo_invoice i "
            "JOIN demo_customer c ON c.id = i.customer_id "
            "WHERE i.balance > 0 GROUP BY c.name ORDER BY owed DESC",
        ),
    ]
    starters = [_("Which of my invoices are overdue?"), _("How much was invoiced each month?")]
    record_starters = [_("What is on this invoice?"), _("How much of this invoice is still owed?")]


@mcp_tools.register(models.Customer)
class CustomerTools(Scoped):
    description = "Companies that buy from us, also called clients or accounts."
    masked = CONTACT_DETAILS
    unmask_permission = SEE_CONTACT_DETAILS
    search_fields = ["name", "city", "country"]
    annotations = {"revenue": figures.REVENUE}
    units = {"revenue": "USD"}
    glossary = {"revenue": "The total of the invoices that are not void, in US dollars."}
    examples = [
        (
            "Who are my top 5 customers?",
            "SELECT name, revenue FROM demo_customer ORDER BY revenue DESC LIMIT 5",
        ),
    ]
    starters = [
        _("Which customers signed up most recently?"),
        _("How many customers do I have in each country?"),
    ]
    record_starters = [_("Summarize this customer"), _("Does this customer owe us anything?")]


@mcp_tools.register(models.Deal)
class DealTools(Scoped):
    description = "Sales opportunities. Their status is open, won or lost."
    verbs = [*EDITABLE, "delete"]
    search_fields = ["name"]
    annotations = {"status": figures.DEAL_STATUS}
    units = {"amount": "USD"}
    metrics = {
        "pipeline": Metric(
            Sum("amount", filter=Q(stage__in=models.Deal.OPEN_STAGES)),
            label=_("pipeline"),
            description=_("The value of the deals that are neither won nor lost."),
            unit="USD",
        ),
        "win_rate": Metric(
            Count("id", filter=Q(stage="won")) / Count("id", filter=Q(stage__in=["won", "lost"])),
            label=_("win rate"),
            description=_("The share of closed deals that were won."),
            unit="%",
        ),
    }
    glossary = {"pipeline": "The deals whose status is 'open'."}
    examples = [
        (
            "What is the pipeline worth at each stage?",
            "SELECT stage, SUM(amount) AS amount FROM demo_deal "
            "WHERE status = 'open' GROUP BY stage",
        ),
    ]
    starters = [
        _("What are my five largest open deals?"),
        _("Which open deals close soonest?"),
    ]


@mcp_tools.register(models.Task)
class TaskTools(Scoped):
    description = "Things to do for a customer."
    verbs = [*EDITABLE, "delete"]
    low_risk = ["create", "update"]
    search_fields = ["title"]
    starters = [_("Which of my tasks are still open?"), _("Which tasks have high priority?")]


@mcp_tools.register(models.InvoiceLine)
class InvoiceLineTools(Scoped):
    description = "The products sold on each invoice."
    units = {"unit_price": "USD", "amount": "USD"}
    time_field = "invoice__issue_date"
    metrics = {
        "product_revenue": Metric(
            Sum("amount", filter=~Q(invoice__status=models.Invoice.Status.VOID)),
            label=_("product revenue"),
            description=_("Revenue, line by line, so that it can be split by product."),
            unit="USD",
        ),
    }
    examples = [
        (
            "How many units of each product were sold?",
            "SELECT p.name, SUM(l.quantity) AS units FROM demo_invoiceline l "
            "JOIN demo_product p ON p.id = l.product_id "
            "JOIN demo_invoice i ON i.id = l.invoice_id "
            "WHERE i.status <> 'void' GROUP BY p.name ORDER BY units DESC",
        ),
    ]


@mcp_tools.register(models.Payment)
class PaymentTools(Scoped):
    description = "Money received for an invoice."
    units = {"amount": "USD"}


@mcp_tools.register(models.Product)
class ProductTools(Scoped):
    description = "The catalogue of products."
    units = {"price": "USD"}
    verbs = ["list", "get", "update"]
    search_fields = ["name"]


@mcp_tools.register(models.Contact)
class ContactTools(Scoped):
    description = "People who work for a customer."
    masked = CONTACT_DETAILS
    unmask_permission = SEE_CONTACT_DETAILS
    verbs = EDITABLE
    search_fields = ["name", "job_title"]


@mcp_tools.register(models.Note)
class NoteTools(Scoped):
    description = "What reps wrote down about a customer."
    verbs = [*EDITABLE, "delete"]
    low_risk = ["create"]
    search_fields = ["text"]


@mcp_tools.register(models.Rep)
class RepTools(Scoped):
    description = "Sales reps, who own customers."
    fields = ["id", "name", "team", "hire_date"]
    search_fields = ["name"]


@mcp_tools.register(models.Team)
class TeamTools(Scoped):
    description = "Sales teams."
    search_fields = ["name"]
