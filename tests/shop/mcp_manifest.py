from django.db.models import Sum

import mcp_tools
from tests.shop.models import Customer, Invoice, InvoiceLine, Note, Product, Tag

EVERY_VERB = ["list", "get", "create", "update", "delete"]


def customers_of(caller):
    customers = Customer.objects.filter(tenant=caller.tenant)
    return customers if caller.is_superuser else customers.filter(owner=caller.user)


@mcp_tools.register(Customer)
class CustomerTools(mcp_tools.ModelTools):
    description = "Companies that buy from us."
    fields = ["id", "name", "country", "email", "phone", "owner", "referrer", "tags"]
    masked = ["email", "phone"]
    unmask_permission = "shop.unmask_customer"
    search_fields = ["name", "email"]
    verbs = EVERY_VERB

    def get_queryset(self, caller):
        return customers_of(caller)

    def stamp(self, caller, obj):
        obj.tenant = caller.tenant
        obj.owner = caller.user


@mcp_tools.register(Invoice)
class InvoiceTools(mcp_tools.ModelTools):
    fields = "__all__"
    annotations = {"units": Sum("lines__quantity")}
    glossary = {"overdue": "sent, and due before today"}
    examples = [
        ("How much is unpaid?", "SELECT SUM(total) FROM shop_invoice WHERE status = 'sent'")
    ]
    search_fields = ["number", "customer__name"]
    verbs = EVERY_VERB

    def get_queryset(self, caller):
        return Invoice.objects.filter(customer__in=customers_of(caller))


@mcp_tools.register(InvoiceLine)
class InvoiceLineTools(mcp_tools.ModelTools):
    fields = "__all__"

    def get_queryset(self, caller):
        return InvoiceLine.objects.filter(invoice__customer__in=customers_of(caller))


@mcp_tools.register(Product)
class ProductTools(mcp_tools.ModelTools):
    fields = "__all__"


@mcp_tools.register(Tag)
class TagTools(mcp_tools.ModelTools):
    fields = ["id", "name"]

    def get_queryset(self, caller):
        return Tag.objects.filter(is_internal=False)


@mcp_tools.register(Note)
class NoteTools(mcp_tools.ModelTools):
    fields = ["id", "customer", "text"]
    verbs = EVERY_VERB
    low_risk = ["create"]

    def get_queryset(self, caller):
        return Note.objects.filter(author=caller.user, customer__tenant=caller.tenant)

    def stamp(self, caller, obj):
        obj.author = caller.user


@mcp_tools.tool(permission="shop.change_invoice")
def refund_invoice(caller, invoice_id: int, reason: str) -> dict:
    """Refund a paid invoice."""
    invoice = Invoice.objects.get(pk=invoice_id, customer__in=customers_of(caller))
    if invoice.status != Invoice.Status.PAID:
        raise mcp_tools.ToolError("Only a paid invoice can be refunded.")
    invoice.status = Invoice.Status.DRAFT
    invoice.save()
    return {"refunded": invoice.total, "reason": reason}
