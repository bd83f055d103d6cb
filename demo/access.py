"""Who sees what. The site, the admin and the manifest all ask here, so they cannot disagree."""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet

from demo import models

M = TypeVar("M", bound=Model)

SEE_ALL_CUSTOMERS = "demo.view_all_customers"
SEE_CONTACT_DETAILS = "demo.view_contact_details"
CONTACT_DETAILS = ["email", "phone"]

_SHARED = {models.Product, models.Rep, models.Team}
_PATH_TO_REP: dict[type[Model], str] = {
    models.Customer: "rep",
    models.Contact: "customer__rep",
    models.Deal: "customer__rep",
    models.Invoice: "customer__rep",
    models.Note: "customer__rep",
    models.Task: "customer__rep",
    models.InvoiceLine: "invoice__customer__rep",
    models.Payment: "invoice__customer__rep",
}


def visible(model: type[M], user: Any) -> QuerySet[M]:
    """A rep's own customers and what hangs on them; for a manager, everyone's."""
    rows = model._default_manager.all()
    if model in _SHARED or user.has_perm(SEE_ALL_CUSTOMERS):
        return rows
    return rows.filter(**{f"{_PATH_TO_REP[model]}__user": user})
