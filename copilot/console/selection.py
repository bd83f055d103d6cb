"""What an operator asks to see. Pages and routes take the same query string."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal

from django.conf import settings
from django.contrib.auth import get_user_model
from django.db.models import CharField, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import ConfigDict, Field

from copilot.console.shapes import (
    Page,
)
from mcp_tools.api.http import Body, parse_json
from mcp_tools.encoding import dumps
from mcp_tools.errors import Refusal
from mcp_tools.internals.queries import any_of
from usage import periods

DEFAULT_DAYS = 30
DEFAULT_LIMIT = 50
MAX_LIMIT = 500


@dataclass(frozen=True)
class ReportScope:
    first: date
    last: date
    tenant: str = ""  # an operator who belongs to a tenant sees no other
    search: str = ""
    page: int = 1
    limit: int = DEFAULT_LIMIT
    by: str = "user"  # what usage is grouped by
    free: bool = False  # usage of free models alone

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
        return any_of([Q(user__in=users_matching(self.search).values("pk")), *own])

    def paginate(self, rows: Sequence[Any] | QuerySet[Any]) -> Page:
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
        users = users.filter(any_of([Q(pk__in=[]), *options]))
    return users


Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(2999, 12, 31))]


class ReportQuery(Body):
    model_config = ConfigDict(str_strip_whitespace=True)

    first: Day | None = Field(None, alias="from")
    last: Day | None = Field(None, alias="to")
    search: str = Field("", max_length=200, pattern=r"^[^\x00]*$")
    page: int = Field(1, ge=1, le=1_000_000)
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT)
    by: Literal["user", "model", "context", "key", "day"] = "user"
    free: bool = False


def select(parameters: Mapping[str, Any], tenant: str) -> ReportScope:
    given = {name: value for name, value in parameters.items() if value}
    query = parse_json(ReportQuery, dumps(given).encode())
    last = query.last or max(periods.today(), query.first or date.min)
    first = query.first or last - timedelta(days=DEFAULT_DAYS - 1)
    if first > last:
        raise Refusal("bad_request", _("The first day (from) is after the last (to)."))
    return ReportScope(
        first, last, tenant, query.search, query.page, query.limit, query.by, query.free
    )
