"""The console's figures and settings as JSON, for a token with the scope `admin`."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpResponse
from pydantic import ConfigDict, Field, StrictInt
from rest_framework.request import Request

from copilot.console import maintenance, operations, registry, spend
from copilot.console.models import CHANGE, VIEW
from copilot.console.selection import Query, Selection, select
from copilot.preferences.effective import preferences_for
from copilot.preferences.models import Preferences
from mcp_tools.api import BearerView, Body, json_response
from usage import periods, reports
from usage.reports import Totals


class OperatorView(BearerView):
    """The base of every route under `/api/admin/`."""

    entrance = maintenance.ENTRANCE
    required_scope = "admin"
    required_permission = VIEW


class ReportView(OperatorView):
    request_query = Query

    @property
    def selection(self) -> Selection:
        return select(self.request.query_params, self.caller.tenant)


class OverviewView(ReportView):
    def get(self, request: Request) -> HttpResponse:
        selection = self.selection
        found = spend.report(selection, "user_id")
        today = Selection(periods.today(), periods.today(), selection.tenant)
        return json_response(
            {
                "from": selection.first,
                "to": selection.last,
                "usage": _headline(found),
                "today": _headline(spend.report(today, "user_id")),
                "rotation": operations.rotation(selection),
                "copilotFreeDailyLimit": preferences_for(selection.tenant).free_daily_limit,
                **{key: section(selection) for key, section in registry.overview_sections.items()},
            }
        )


def _headline(by_user: reports.Report) -> dict[str, Any]:
    return {**spend.as_json(Totals.of(by_user.values())), "users": spend.count_users(by_user)}


class UsageView(ReportView):
    def get(self, request: Request) -> HttpResponse:
        selection = self.selection
        by = selection.by
        columns = spend.GROUPINGS[by][1]
        found = spend.report(selection, *columns)
        free = spend.report(selection, *columns, where=Q(is_free=True))
        page = selection.paginate(spend.ranked(found, by))
        page["rows"] = [
            {
                **_identity(line, by),
                **spend.as_json(line.totals),
                "freeCalls": free.get(line.key, Totals()).calls,
            }
            for line in spend.labelled(page["rows"], by)
        ]
        totals = spend.as_json(Totals.of(found.values()))
        return json_response(
            {"from": selection.first, "to": selection.last, "totals": totals, **page}
        )


def _identity(line: spend.Line, by: str) -> dict[str, Any]:
    if by == "user":
        return {"userId": line.key[0], "username": None if line.key[0] is None else line.label}
    if by == "key":
        return {"keyOwner": line.key[0]}
    return dict(zip(spend.GROUPINGS[by][1], line.key, strict=True))


class ProviderConfigsView(ReportView):
    def get(self, request: Request) -> HttpResponse:
        return json_response(operations.provider_configs(self.selection))


class RotationView(ReportView):
    def get(self, request: Request) -> HttpResponse:
        return json_response(operations.rotation(self.selection))


class CopilotSettings(Body):
    # A misspelt name must not pass for a change that was made.
    model_config = ConfigDict(extra="forbid")

    # Null hands the cap back to COPILOT_FREE_DAILY_LIMIT.
    free_daily_limit: StrictInt | None = Field(None, alias="copilotFreeDailyLimit", ge=0, lt=2**31)


class SystemSettings(CopilotSettings):
    maintenance_mode: bool = False
    allow_public_signup: bool = False


class CopilotSettingsView(OperatorView):
    request_body: dict[str, type[CopilotSettings]] = {"put": CopilotSettings}

    def get(self, request: Request) -> HttpResponse:
        return json_response(self.current())

    def put(self, request: Request) -> HttpResponse:
        """Change what the body names, for the token's tenant or else for the site."""
        if not self.caller.has_perm(CHANGE):
            raise PermissionDenied
        changes = self.parse(self.request_body["put"]).model_dump(exclude_unset=True)
        row, _created = Preferences.objects.get_or_create(tenant=self.caller.tenant)
        for name, value in changes.items():
            setattr(row, name, value)
        row.save(update_fields=[*changes, "updated_at"])
        return self.get(request)

    def current(self) -> dict[str, Any]:
        return {"copilotFreeDailyLimit": preferences_for(self.caller.tenant).free_daily_limit}


class SystemSettingsView(CopilotSettingsView):
    request_body = {"put": SystemSettings}

    def current(self) -> dict[str, Any]:
        preferences = preferences_for(self.caller.tenant)
        return {
            "maintenanceMode": preferences.maintenance_mode,
            "allowPublicSignup": preferences.allow_public_signup,
            **super().current(),
        }
