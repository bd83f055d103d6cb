from demo.models.billing import Invoice, InvoiceLine, Payment, Product
from demo.models.people import Contact, Customer, Rep, Team
from demo.models.sales import Deal, Note, Task

__all__ = [
    "Contact",
    "Customer",
    "Deal",
    "Invoice",
    "InvoiceLine",
    "Note",
    "Payment",
    "Product",
    "Rep",
    "Task",
    "Team",
]
