"""The sales dashboard that the manager has shared with the reps. Each sees their own figures.

Its widgets ask for the metrics in `mcp_manifest.py`. The last one is written SQL, for comparison.
"""

from typing import Any

from django.contrib.auth.models import Group, User

from copilot.blocks.filters import Filter
from copilot.blocks.spec import Spec
from dashboards.editing import make_home, save_dashboard
from dashboards.layout import Cell
from dashboards.models import Dashboard, Home, Share
from dashboards.widgets import save_widget
from demo.seed.logins import LOGINS, REPS
from mcp_tools import Caller

FILTERS: list[dict[str, Any]] = [
    {"name": "period", "type": "date_range", "label": "Period", "default": "last_12_months"},
    {"name": "rep", "type": "select", "label": "Sales rep", "field": "demo.customer.rep"},
    {"name": "industry", "type": "select", "label": "Industry", "field": "demo.customer.industry"},
    {"name": "customer", "type": "search", "label": "Customer", "field": "demo.customer.name"},
]


def _invoices(*measures: str, **more: Any) -> dict[str, Any]:
    return {"model": "demo.invoice", "measures": list(measures), **more}


# A spec, and its width and height.
WIDGETS: list[tuple[dict[str, Any], int, int]] = [
    (
        {
            "type": "kpis",
            "title": "Invoiced",
            "query": _invoices(
                *("revenue", "average_invoice", "overdue", "collected"),
                period="last_12_months",
                compare="previous_year",
            ),
        },
        12,
        2,
    ),
    (
        {
            "type": "bar",
            "title": "Revenue by month",
            "query": _invoices("revenue", by=["issue_date:month"]),
        },
        7,
        4,
    ),
    (
        {
            "type": "donut",
            "title": "Revenue by product category",
            "query": {
                "model": "demo.invoiceline",
                "measures": ["product_revenue"],
                "by": ["product__category"],
            },
        },
        5,
        4,
    ),
    (
        {
            "type": "bar",
            "title": "Top customers",
            "query": _invoices("revenue", by=["customer"], order_by=["-revenue"], limit=10),
        },
        5,
        4,
    ),
    (
        {
            "type": "heatmap",
            "title": "Revenue by industry and quarter",
            "query": _invoices("revenue", by=["issue_date:quarter", "customer__industry"]),
        },
        7,
        4,
    ),
    (
        {
            "type": "list",
            "title": "Most overdue",
            "query": _invoices(
                "overdue",
                by=["customer"],
                having={"overdue__gt": 0},
                order_by=["-overdue"],
                limit=6,
            ),
        },
        5,
        4,
    ),
    (
        {
            "type": "bar",
            "title": "Payments by method",
            "sql": "SELECT p.method, SUM(p.amount) AS received\n"
            "FROM demo_payment p\n"
            "JOIN demo_invoice i ON i.id = p.invoice_id\n"
            "JOIN demo_customer c ON c.id = i.customer_id\n"
            "WHERE (:period_start IS NULL OR p.payment_date >= :period_start)\n"
            "  AND (:period_after IS NULL OR p.payment_date < :period_after)\n"
            "GROUP BY 1 ORDER BY 2 DESC",
        },
        7,
        4,
    ),
]


def create_sales_dashboard() -> None:
    """Unless the manager has a dashboard. It becomes the home of each login that has none."""
    manager = Caller(User.objects.get(username="manager"))
    if Dashboard.objects.of(manager).exists():
        return
    layout = []
    for spec, w, h in WIDGETS:
        widget = save_widget(manager, Spec.model_validate(spec))
        layout.append(Cell.model_validate({"widgetId": widget.pk, "w": w, "h": h}))
    filters = [Filter.model_validate(each) for each in FILTERS]
    sales = save_dashboard(manager, title="Sales", layout=layout, filters=filters)
    Share.objects.create(dashboard=sales, group=Group.objects.get(name=REPS))
    Share.objects.create(dashboard=sales, user=User.objects.get(username="admin"))
    for user in User.objects.filter(username__in=[login.username for login in LOGINS]):
        if not Home.objects.of(Caller(user)).exists():
            make_home(Caller(user), sales)
