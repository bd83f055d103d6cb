"""The sales dashboard that the manager has shared with the reps. Each sees their own figures."""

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
    {
        "name": "rep",
        "type": "select",
        "label": "Sales rep",
        "sql": "SELECT DISTINCT r.id, r.name FROM demo_customer c "
        "JOIN demo_rep r ON r.id = c.rep_id ORDER BY r.name",
    },
    {"name": "customer", "type": "search", "label": "Customer"},
]

_CUSTOMER = "(:rep IS NULL OR c.rep_id = :rep) AND (:customer IS NULL OR c.name ILIKE :customer)"
_INVOICES = "demo_invoice i JOIN demo_customer c ON c.id = i.customer_id"
_DEALS = "demo_deal d JOIN demo_customer c ON c.id = d.customer_id"


def _within_period(column: str) -> str:
    return (
        f"(:period_start IS NULL OR {column} >= :period_start)\n"
        f"  AND (:period_after IS NULL OR {column} < :period_after)\n  AND {_CUSTOMER}"
    )


_BILLED = f"i.status <> 'void'\n  AND {_within_period('i.issue_date')}"
_DOLLARS = {"unit": "USD", "format": "integer"}

# A spec, and its width and height.
WIDGETS: list[tuple[dict[str, Any], int, int]] = [
    (
        {
            "type": "kpis",
            "title": "Invoiced",
            "sql": "SELECT SUM(i.total) AS revenue, AVG(i.total) AS average_invoice,\n"
            "  SUM(CASE WHEN i.status = 'open' THEN i.balance ELSE 0 END) AS not_yet_due,\n"
            "  SUM(CASE WHEN i.status = 'overdue' THEN i.balance ELSE 0 END) AS overdue\n"
            f"FROM {_INVOICES}\nWHERE {_BILLED}",
        },
        12,
        2,
    ),
    (
        {
            "type": "bar",
            "title": "Revenue by month",
            "sql": "SELECT to_char(i.issue_date, 'YYYY-MM') AS month, SUM(i.total) AS revenue\n"
            f"FROM {_INVOICES}\nWHERE {_BILLED}\nGROUP BY 1 ORDER BY 1",
        },
        7,
        4,
    ),
    (
        {
            "type": "donut",
            "title": "Revenue by product category",
            "sql": "SELECT p.category, SUM(l.amount) AS revenue\n"
            f"FROM {_INVOICES}\nJOIN demo_invoiceline l ON l.invoice_id = i.id\n"
            f"JOIN demo_product p ON p.id = l.product_id\nWHERE {_BILLED}\n"
            "GROUP BY 1 ORDER BY 2 DESC",
        },
        5,
        4,
    ),
    (
        {
            "type": "list",
            "title": "Top customers",
            "sql": f"SELECT c.name, SUM(i.total) AS revenue\nFROM {_INVOICES}\nWHERE {_BILLED}\n"
            "GROUP BY c.id, c.name ORDER BY 2 DESC LIMIT 7",
        },
        4,
        4,
    ),
    (
        {
            "type": "bar",
            "title": "Open deals by stage",
            "sql": f"SELECT d.stage, SUM(d.amount) AS amount\nFROM {_DEALS}\n"
            f"WHERE d.status = 'open' AND {_CUSTOMER}\nGROUP BY 1 ORDER BY CASE d.stage\n"
            "  WHEN 'lead' THEN 1 WHEN 'qualified' THEN 2 WHEN 'proposal' THEN 3 ELSE 4 END",
            "style": {**_DOLLARS, "horizontal": True},
        },
        4,
        4,
    ),
    (
        {
            "type": "list",
            "title": "Most overdue",
            "sql": f"SELECT c.name, SUM(i.balance) AS overdue\nFROM {_INVOICES}\n"
            f"WHERE i.status = 'overdue' AND {_BILLED}\n"
            "GROUP BY c.id, c.name ORDER BY 2 DESC LIMIT 7",
        },
        4,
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
        widget = save_widget(manager, Spec.model_validate({"style": _DOLLARS, **spec}))
        layout.append(Cell.model_validate({"widgetId": widget.pk, "w": w, "h": h}))
    filters = [Filter.model_validate(each) for each in FILTERS]
    sales = save_dashboard(manager, title="Sales", layout=layout, filters=filters)
    Share.objects.create(dashboard=sales, group=Group.objects.get(name=REPS))
    Share.objects.create(dashboard=sales, user=User.objects.get(username="admin"))
    for user in User.objects.filter(username__in=[login.username for login in LOGINS]):
        if not Home.objects.of(Caller(user)).exists():
            make_home(Caller(user), sales)
