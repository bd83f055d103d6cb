"""The console's tab on which fields can reach the provider."""

from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from copilot.console.registry import page
from copilot.console.selection import ReportScope
from mcp_tools import Caller
from mcp_tools.policy.exposure import exposure_of
from mcp_tools.policy.models import label_of


@page("data", _("Data"), position=45, filters=())
def data(request: HttpRequest, selection: ReportScope) -> dict[str, Any]:
    caller = Caller(request.user, selection.tenant)
    with caller.activated():
        tables = [table for table in caller.access.tables.values() if table.manifest]
        found = [exposure_of(caller.access, table) for table in tables]
    rows = [
        {
            "name": each.table.db_name,
            "personal": {field.name: label_of(field) for field in each.personal},
            "kept": [each.masked, each.secret, each.ruled_out, each.left_out],
        }
        for each in found
    ]
    return {"tables": sorted(rows, key=lambda row: not row["personal"])}
