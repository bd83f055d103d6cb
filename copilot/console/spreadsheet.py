from django.conf import settings
from django.http import HttpResponse
from django.utils.translation import get_language

from copilot.blocks.data import Data
from copilot.blocks.export import as_csv
from copilot.console import spend
from copilot.console.selection import ReportScope
from mcp_tools.api.http import download_headers
from mcp_tools.encoding import to_json
from usage.reports import Totals


def usage_csv(lines: list[spend.SpendRow], selection: ReportScope) -> HttpResponse:
    figures = list(spend.as_json(Totals()))
    data = Data(
        columns=[selection.by, *figures],
        types=["text", *["decimal"] * len(figures)],
        rows=[[line.label, *to_json(spend.as_json(line.totals).values())] for line in lines],
    )
    name = f"copilot-usage-by-{selection.by}-{selection.first}-{selection.last}"
    language = get_language() or settings.LANGUAGE_CODE
    headers = download_headers(name, ".csv", "text/csv; charset=utf-8")
    return HttpResponse(as_csv(data, language), headers=headers)
