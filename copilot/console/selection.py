"""What an operator asks to see. Pages and routes take the same query string."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import CharField, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from mcp_tools.errors import Refusal
from usage import periods

DEFAULT_DAYS = 30
DEFAULT_LIMIT = 50
MAX_LIMIT = 500


@dataclass(frozen=True)
class Selection:
    first: date
    last: date
    tenant: str = ""  # an operator who belongs to a tenant sees no other
    search: str = ""
    page: int = 1
    limit: int = DEFAULT_LIMIT

    @property
    def in_tenant(self) -> Q:
        return Q(tenant=self.tenant) if self.tenant else Q()

    def during(self, field: str = "created_at") -> Q:
        zone = timezone.get_default_timezone() if settings.USE_TZ else None
        bounds = (
            datetime.combine(self.first, time.min, zone),
            datetime.combine(self.last, time.max, zone),
        )
        return Q((f"{field}__range", bounds))

    def matching(self, *fields: str) -> Q:
        """Rows whose user, or one of `fields`, matches the search."""
        if not self.search:
            return Q()
        own = [Q((f"{name}__icontains", self.search)) for name in fields]
        return Q(Q(user__in=users_matching(self.search).values("pk")), *own, _connector=Q.OR)

    def paginate(self, rows: Sequence[Any] | QuerySet[Any]) -> dict[str, Any]:
        total = rows.count() if isinstance(rows, QuerySet) else len(rows)
        start = (self.page - 1) * self.limit
        return {
            "rows": list(rows[start : start + self.limit]),
            "total": total,
            "page": self.page,
            "pages": math.ceil(total / self.limit),
            "limit": self.limit,
        }


def users_matching(search: str) -> QuerySet[Any]:
    model = get_user_model()
    names = {model.USERNAME_FIELD, model.get_email_field_name(), "first_name", "last_name"}
    fields = [f.name for f in model._meta.fields if f.name in names and isinstance(f, CharField)]
    users = model._default_manager.all()
    for word in search.split():
        options = [Q((f"{name}__icontains", word)) for name in fields]
        users = users.filter(Q(Q(pk__in=[]), *options, _connector=Q.OR))
    return users


def _day_field() -> forms.DateField:
    return forms.DateField(
        required=False,
        input_formats=["%Y-%m-%d"],
        error_messages={"invalid": _("Write the date as YYYY-MM-DD.")},
        validators=[MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(2999, 12, 31))],
    )


_Query = type(
    "Query",
    (forms.Form,),
    {
        "from": _day_field(),  # a keyword, so the class can't be spelt out
        "to": _day_field(),
        "search": forms.CharField(required=False, max_length=200),
        "page": forms.IntegerField(required=False, min_value=1, max_value=1_000_000),
        "limit": forms.IntegerField(required=False, min_value=1, max_value=MAX_LIMIT),
    },
)


def select(query: Mapping[str, Any], tenant: str) -> Selection:
    form = _Query(query)
    if not form.is_valid():
        problems = (f"{name}: {' '.join(errors)}" for name, errors in form.errors.items())
        raise Refusal("bad_request", " ".join(problems))
    given = {name: value for name, value in form.cleaned_data.items() if value}
    last = given.pop("to", None) or max(periods.today(), given.get("from", date.min))
    first = given.pop("from", None) or last - timedelta(days=DEFAULT_DAYS - 1)
    if first > last:
        raise Refusal("bad_request", _("The first day (from) is after the last (to)."))
    return Selection(first, last, tenant, **given)
