"""What the business means by its words, defined once for the site and for the copilot."""

from decimal import Decimal
from typing import Any

from django.db.models import Case, DecimalField, F, OuterRef, QuerySet, Subquery, Sum, Value, When
from django.db.models.functions import Coalesce, Round

from demo.models import Deal, Invoice, Payment

_MONEY: "DecimalField[Any, Any]" = DecimalField(max_digits=14, decimal_places=2)
_ZERO = Value(Decimal("0.00"), _MONEY)


def _sum(rows: QuerySet[Any], column: str, per: str) -> Coalesce:
    """A sub-query, because a join would multiply any other sum in the same query."""
    sums = rows.filter(**{per: OuterRef("pk")}).order_by().values(per).annotate(sum=Sum(column))
    return Coalesce(Subquery(sums.values("sum")), _ZERO, output_field=_MONEY)


def _cents(expression: Any) -> Round:
    """SQLite sums in floating point, where a settled balance can come to 0.000000001."""
    return Round(expression, 2, output_field=_MONEY)


#: Of a customer.
REVENUE = _cents(_sum(Invoice.objects.exclude(status=Invoice.Status.VOID), "total", "customer"))
OVERDUE_BALANCE = _cents(
    _sum(Invoice.objects.filter(status=Invoice.Status.OVERDUE), "total", "customer")
    - _sum(
        Payment.objects.filter(invoice__status=Invoice.Status.OVERDUE),
        "amount",
        "invoice__customer",
    )
)

#: Of an invoice.
BALANCE = Case(
    When(
        status__in=Invoice.UNPAID,
        then=_cents(F("total") - _sum(Payment.objects.all(), "amount", "invoice")),
    ),
    default=_ZERO,
    output_field=_MONEY,
)

#: Of a deal.
DEAL_STATUS = Case(When(stage__in=Deal.OPEN_STAGES, then=Value("open")), default=F("stage"))
