"""Tools that say more than a list or an edit of one model can."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Any

from django.db import transaction
from django.db.models import F, Sum
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import Field

import mcp_tools
from demo import figures, models
from demo.access import visible
from mcp_tools import Caller, ToolError


@mcp_tools.tool(
    permission=["demo.view_customer", "demo.view_deal", "demo.view_invoice"], risk="read"
)
def account_summary(caller: Caller, customer_id: int) -> dict[str, Any]:
    """How one customer stands: revenue, overdue balance and the value of its open deals."""
    customers = visible(models.Customer, caller.user).filter(pk=customer_id)
    summary = customers.values("name", revenue=figures.REVENUE, overdue=figures.OVERDUE_BALANCE)
    if not summary:
        raise ToolError(_("There is no customer with the id %(id)s.") % {"id": customer_id})
    deals = models.Deal.objects.filter(customer=customer_id, stage__in=models.Deal.OPEN_STAGES)
    return {**summary[0], **deals.aggregate(open_deals=Sum("amount", default=0))}


@mcp_tools.tool(permission="demo.add_payment", risk="confirm")
def record_payment(
    caller: Caller,
    invoice_number: str,
    amount: Annotated[Decimal, Field(gt=0, decimal_places=2)],
    method: models.Payment.Method = models.Payment.Method.TRANSFER,
    payment_date: date | None = None,
) -> dict[str, Any]:
    """Record money received for an invoice. Once nothing is owed, the invoice becomes paid."""
    invoices = visible(models.Invoice, caller.user).filter(number__iexact=invoice_number.strip())
    with transaction.atomic():
        # Writing first locks the row on either database, so two payments cannot both fit.
        if not invoices.update(status=F("status")):
            raise ToolError(_("There is no invoice %(number)s.") % {"number": invoice_number})
        invoice = invoices.get()
        if amount > (due := invoice.amount_due()):
            raise ToolError(_("Only $%(due)s is owed on this invoice.") % {"due": due})
        invoice.payments.create(
            amount=amount, method=method, payment_date=payment_date or timezone.localdate()
        )
        invoice.reconcile()
    return {"number": invoice.number, "status": invoice.status, "balance": invoice.amount_due()}
