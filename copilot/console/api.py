"""The console's figures and settings as JSON, for a token with the scope `admin`."""

from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.db.models import Q
from pydantic import ConfigDict, Field, StrictInt
from rest_framework.request import Request

from copilot.console import maintenance, operations, registry, spend
from copilot.console.models import CHANGE, VIEW
from copilot.console.selection import ReportQuery, ReportScope, select
from copilot.console.shapes import (
    FreeLimitJson,
    HeadlineJson,
    OverviewJson,
    ProviderPageJson,
    RotationJson,
    SectionsJson,
    SiteSettingsJson,
    UsagePageJson,
)
from copilot.preferences.effective import preferences_for
from copilot.preferences.models import Preferences
from mcp_tools.api import BearerView, Body, JsonAnswer, json_response, operation
from usage import periods, reports
from usage.reports import Totals


class OperatorView(BearerView):
    """The base of every route under `/api/admin/`."""

    tag = "Operators"
    entrance = maintenance.ENTRANCE
    required_scope = "admin"
    required_permission = VIEW


class ReportView(OperatorView):
    @property
    def selection(self) -> ReportScope:
        return select(self.request.query_params, self.caller.tenant)


class OverviewView(ReportView):
    @operation("getOverview", query=ReportQuery)
    def get(self, request: Request) -> JsonAnswer[OverviewJson]:
        """The console's headline figures."""
        selection = self.selection
        found = spend.report(selection, "user_id")
        today = ReportScope(periods.today(), periods.today(), selection.tenant)
        sections = {key: get(selection) for key, get in registry.overview_sections.items()}
        return json_response(
            {
                "from": selection.first,
                "to": selection.last,
                "usage": _headline(found),
                "today": _headline(spend.report(today, "user_id")),
                "rotation": operations.rotation(selection),
                "copilotFreeDailyLimit": preferences_for(selection.tenant).free_daily_limit,
                **cast(SectionsJson, sections),
            }
        )


def _headline(by_user: reports.Report) -> HeadlineJson:
    return {**spend.as_json(Totals.of(by_user.values())), "users": spend.count_users(by_user)}


class UsageView(ReportView):
    @operation("getUsage", query=ReportQuery)
    def get(self, request: Request) -> JsonAnswer[UsagePageJson]:
        """Usage, grouped and in pages."""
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


def _identity(line: spend.SpendRow, by: str) -> dict[str, Any]:
    if by == "user":
        return {"userId": line.key[0], "username": None if line.key[0] is None else line.label}
    if by == "key":
        return {"keyOwner": line.key[0]}
    return dict(zip(spend.GROUPINGS[by][1], line.key, strict=True))


class ProviderConfigsView(ReportView):
    @operation("listProviders", query=ReportQuery)
    def get(self, request: Request) -> JsonAnswer[ProviderPageJson]:
        """Users' providers."""
        return json_response(operations.provider_configs(self.selection))


class RotationView(ReportView):
    @operation("getRotation", query=ReportQuery)
    def get(self, request: Request) -> JsonAnswer[RotationJson]:
        """Failovers and cooldowns."""
        return json_response(operations.rotation(self.selection))


class CopilotSettings(Body):
    # A misspelt name must not pass for a change that was made.
    model_config = ConfigDict(extra="forbid")

    # Null hands the cap back to COPILOT_FREE_DAILY_LIMIT.
    free_daily_limit: StrictInt | None = Field(None, alias="copilotFreeDailyLimit", ge=0, lt=2**31)


class SystemSettings(CopilotSettings):
    maintenance_mode: bool = False
    allow_public_signup: bool = False


class SettingsView(OperatorView):
    def save(self, shape: type[CopilotSettings]) -> None:
        """Change what the body names, for the token's tenant or else for the site."""
        if not self.caller.has_perm(CHANGE):
            raise PermissionDenied
        changes = self.parse(shape).model_dump(exclude_unset=True)
        row, _created = Preferences.objects.get_or_create(tenant=self.caller.tenant)
        for name, value in changes.items():
            setattr(row, name, value)
        row.save(update_fields=[*changes, "updated_at"])


class CopilotSettingsView(SettingsView):
    @operation("getFreeLimit")
    def get(self, request: Request) -> JsonAnswer[FreeLimitJson]:
        """The daily cap on free models."""
        preferences = preferences_for(self.caller.tenant)
        return json_response({"copilotFreeDailyLimit": preferences.free_daily_limit})

    @operation("setFreeLimit", body=CopilotSettings)
    def put(self, request: Request) -> JsonAnswer[FreeLimitJson]:
        """Set the daily cap on free models."""
        self.save(CopilotSettings)
        return self.get(request)


class SystemSettingsView(SettingsView):
    @operation("getSettings")
    def get(self, request: Request) -> JsonAnswer[SiteSettingsJson]:
        """The site's switches."""
        preferences = preferences_for(self.caller.tenant)
        return json_response(
            {
                "maintenanceMode": preferences.maintenance_mode,
                "allowPublicSignup": preferences.allow_public_signup,
                "copilotFreeDailyLimit": preferences.free_daily_limit,
            }
        )

    @operation("setSettings", body=SystemSettings)
    def put(self, request: Request) -> JsonAnswer[SiteSettingsJson]:
        """Change the switches that the body names."""
        self.save(SystemSettings)
        return self.get(request)
