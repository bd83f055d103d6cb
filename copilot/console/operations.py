"""Who uses which provider, and what goes wrong. Each query names the columns that it may show."""

from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Case, Count, Max, Q, Value, When
from django.utils import timezone

from copilot.console.selection import Selection
from copilot.preferences.models import Cooldown, Failover, ProviderConfig
from mcp_tools.audit.models import AuditEntry
from mcp_tools.auth.models import Token

LATEST = 25
NO_SUCH_TOOL = "no such tool"  # as the audit log has it
USERNAME = f"user__{get_user_model().USERNAME_FIELD}"


def provider_configs(selection: Selection) -> dict[str, Any]:
    configs = ProviderConfig.objects.filter(
        selection.in_tenant, selection.matching("provider", "model")
    ).annotate(has_key=~Q(sealed_key=""), has_server=~Q(base_url=""))
    columns = {
        "userId": "user_id",
        "username": USERNAME,
        "tenant": "tenant",
        "provider": "provider",
        "model": "model",
        "selected": "is_selected",
        "hasByokKey": "has_key",
        "hasOwnServer": "has_server",
        "consentedAt": "consented_at",
        "consentWithdrawnAt": "consent_withdrawn_at",
        "updatedAt": "updated_at",
    }
    page = selection.paginate(configs.order_by(USERNAME, "pk").values_list(*columns.values()))
    page["rows"] = _named(columns, page["rows"])
    for row in page["rows"]:
        row["consent"] = bool(row["consentedAt"] and not row["consentWithdrawnAt"])
    return page


def expiring_tokens(selection: Selection) -> list[Token]:
    tokens = Token.objects.expiring().filter(selection.in_tenant)
    return list(tokens.select_related("user").order_by("expires_at")[:LATEST])


def rotation(selection: Selection) -> dict[str, Any]:
    failovers = Failover.objects.filter(selection.in_tenant, selection.during())
    by_model = failovers.values_list("from_model").annotate(n=Count("pk"), last=Max("created_at"))
    models = _named(["model", "failovers", "lastAt"], by_model.order_by("-n", "from_model"))
    latest = failovers.order_by("-created_at", "-pk").values_list(
        "created_at", "from_model", "to_model", "reason", "status"
    )
    cooling = Cooldown.objects.filter(until__gt=timezone.now()).order_by("until")
    return {
        "total": sum(row["failovers"] for row in models),
        "failovers": _named(["at", "fromModel", "toModel", "reason", "status"], latest[:LATEST]),
        "models": models,
        "cooldowns": _named(
            ["model", "reason", "until"], cooling.values_list("model", "reason", "until")
        ),
    }


def tool_troubles(selection: Selection) -> list[dict[str, Any]]:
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
    return _named(["tool", "outcome", "error", "count", "lastAt"], counts.order_by("-n")[:LATEST])


def _named(names: Any, rows: Any) -> list[dict[str, Any]]:
    return [dict(zip(names, row, strict=True)) for row in rows]
