import csv

from django.http import HttpResponse

from copilot.console import spend
from copilot.console.selection import Selection
from mcp_tools.encoding import to_json
from usage.reports import Totals

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def usage_csv(lines: list[spend.Line], by: str, selection: Selection) -> HttpResponse:
    name = f"copilot-usage-by-{by}-{selection.first}-{selection.last}.csv"
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = f'attachment; filename="{name}"'
    response.write("\N{BYTE ORDER MARK}")  # or Excel takes it for a legacy encoding
    writer = csv.writer(response)
    writer.writerow([by, *spend.as_json(Totals())])
    for line in lines:
        label = (
            f"'{line.label}" if line.label.lstrip(" ").startswith(FORMULA_STARTS) else line.label
        )
        writer.writerow([label, *to_json(spend.as_json(line.totals)).values()])
    return response
