"""Who uses which provider, and what goes wrong. Each query names the columns that it may show."""

from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Case, Count, Max, Q, Value, When
from django.utils import timezone

from copilot.console.selection import ReportScope
from copilot.console.shapes import (
    ModelFailoversJson,
    ProviderPageJson,
    ProviderRowJson,
    RotationJson,
)
from copilot.preferences.models import Cooldown, Failover, ProviderConfig
from mcp_tools.audit.models import AuditEntry
from mcp_tools.auth.models import Token

LATEST = 25
NO_SUCH_TOOL = "no such tool"  # as the audit log has it
USERNAME = f"user__{get_user_model().USERNAME_FIELD}"


def provider_configs(selection: ReportScope) -> ProviderPageJson:
    configs = ProviderConfig.objects.filter(
        selection.in_tenant, selection.matching("provider", "model")
    ).annotate(has_key=~Q(sealed_key=""), has_server=~Q(base_url=""))
    columns = (
        *("user_id", USERNAME, "tenant", "provider", "model", "is_selected", "has_key"),
        *("has_server", "consented_at", "consent_withdrawn_at", "updated_at"),
    )
    page = selection.paginate(configs.order_by(USERNAME, "pk").values(*columns))
    return {**page, "rows": [_provider_row(row) for row in page["rows"]]}


def _provider_row(row: dict[str, Any]) -> ProviderRowJson:
    return {
        "userId": row["user_id"],
        "username": row[USERNAME],
        "tenant": row["tenant"],
        "provider": row["provider"],
        "model": row["model"],
        "selected": row["is_selected"],
        "hasByokKey": row["has_key"],
        "hasOwnServer": row["has_server"],
        "consent": bool(row["consented_at"] and not row["consent_withdrawn_at"]),
        "consentedAt": row["consented_at"],
        "consentWithdrawnAt": row["consent_withdrawn_at"],
        "updatedAt": row["updated_at"],
    }


def expiring_tokens(selection: ReportScope) -> list[Token]:
    tokens = Token.objects.expiring().filter(selection.in_tenant)
    return list(tokens.select_related("user").order_by("expires_at")[:LATEST])


def rotation(selection: ReportScope) -> RotationJson:
    failovers = Failover.objects.filter(selection.in_tenant, selection.during())
    by_model = failovers.values_list("from_model").annotate(n=Count("pk"), last=Max("created_at"))
    models = [
        ModelFailoversJson(model=model, failovers=count, lastAt=last)
        for model, count, last in by_model.order_by("-n", "from_model")
    ]
    latest = failovers.order_by("-created_at", "-pk").values_list(
        "created_at", "from_model", "to_model", "reason", "status"
    )
    cooling = Cooldown.objects.filter(until__gt=timezone.now()).order_by("until")
    return {
        "total": sum(row["failovers"] for row in models),
        "failovers": [
            {"at": at, "fromModel": left, "toModel": taken, "reason": reason, "status": status}
            for at, left, taken, reason, status in latest[:LATEST]
        ],
        "models": models,
        "cooldowns": list(cooling.values("model", "reason", "until")),
    }


def tool_failures(selection: ReportScope) -> list[dict[str, Any]]:
    troubles = AuditEntry.objects.filter(
        selection.in_tenant,
        selection.during(),
        outcome__in=[AuditEntry.Outcome.FAILED, AuditEntry.Outcome.REFUSED],
    )
    # The name of a tool that doesn't exist is whatever a model wrote, so it is not shown.
    name = Case(When(detail=NO_SUCH_TOOL, then=Value("")), default="tool")
    counts = (
        troubles.annotate(name=name)
        .values_list("name", "outcome", "error")
        .annotate(n=Count("pk"), last=Max("created_at"))
    )
    names = ["tool", "outcome", "error", "count", "lastAt"]
    return [dict(zip(names, row, strict=True)) for row in counts.order_by("-n")[:LATEST]]
