import csv
import io
from datetime import datetime, timedelta

import openpyxl
import pytest

from mcp_tools.audit.models import AuditEntry
from tests.shop.models import Customer, Invoice

DIGITS = " UNION ALL ".join(f"SELECT {digit} AS n" for digit in range(10))
A_MILLION = f"WITH d AS ({DIGITS}) SELECT a.n FROM d a, d b, d c, d e, d f, d g"


@pytest.fixture
def export(api, ana, shop):
    def export(query="", language="en", **spec):
        body = {"block": {"type": "table", "title": "My sales", **spec}}
        headers = {"Accept-Language": language}
        return api(ana).post(f"/embed/v1/blocks/export{query}", body, headers=headers)

    return export


def rows_of(response, delimiter=","):
    return list(
        csv.reader(
            io.StringIO(response.getvalue().decode("utf-8-sig"), newline=""), delimiter=delimiter
        )
    )


def test_an_export_is_the_users_own_masked_rows_and_is_audited(export):
    response = export(sql="SELECT name, email FROM shop_customer ORDER BY name")

    assert response.getvalue() == "\ufeffname,email\r\nAcme,ana@***\r\nBirch & Son,\r\n".encode()
    assert response["Content-Disposition"] == 'attachment; filename="my-sales.csv"'
    entry = AuditEntry.objects.get()
    assert (entry.entrance, entry.tool, entry.user.username) == ("export", "query_db", "ana")


def test_formulas_become_text_and_negative_numbers_stay_numbers(export, ana):
    names = ["=1+1", "+1", "-1+1", "@SUM(A1)", "  =1", "\t1", "\uff1d1"]
    Customer.objects.bulk_create(Customer(owner=ana, name=name, country="X") for name in names)

    sql = """SELECT name AS "=name", -2.5 AS n FROM shop_customer WHERE country = 'X' ORDER BY id"""

    assert rows_of(export(sql=sql)) == [["'=name", "n"], *([f"'{name}", "-2.5"] for name in names)]


def test_values_are_written_as_the_users_spreadsheet_reads_them(export, shop):
    Invoice.objects.filter(number="A-2").update(total="-50.50", number='Nº "2",\nSão')
    sql = "SELECT number, total, created_at FROM shop_invoice WHERE total < 0"

    response = export("?timeZone=America/Sao_Paulo", "pt-BR", sql=sql)

    assert rows_of(response, ";")[1] == ['Nº "2",\nSão', "-50,50", "2026-01-31 22:00:00"]


def test_a_list_is_exported_past_its_page(export, ana):
    Customer.objects.bulk_create(Customer(owner=ana, name=str(n)) for n in range(1200))

    response = export(source={"tool": "shop.list_customer", "args": {"limit": 5, "offset": 5}})

    assert (len(rows_of(response)), response["X-Truncated"]) == (1 + 1202, "false")


@pytest.mark.parametrize(("limit", "is_cut"), [(399, "true"), (400, "false"), (401, "false")])
@pytest.mark.parametrize("tool", ["query_db", "shop.list_invoice"])
def test_every_part_of_a_long_file_is_whole_and_in_the_users_format(
    export, settings, tool, limit, is_cut
):
    settings.COPILOT_EXPORT_MAX_ROWS = limit
    model = Invoice.objects.filter(number="A-2").values().get() | {"id": None}
    Invoice.objects.bulk_create(
        Invoice(**model | {"number": f"N{n:03}", "total": f"-{n}.50"}) for n in range(400)
    )
    sql = "SELECT number, total, created_at FROM shop_invoice WHERE total < 0 ORDER BY number"
    fields = ["number", "total", "created_at"]
    listing = {"filters": {"total__lt": 0}, "fields": fields, "order_by": ["number"]}
    source = {"tool": tool, "args": {"sql": sql} if tool == "query_db" else listing}

    response = export("?timeZone=America/Sao_Paulo", "pt-BR", source=source)

    expected = [[f"N{n:03}", f"-{n},50", "2026-01-31 22:00:00"] for n in range(400)]
    assert rows_of(response, ";") == [fields, *expected[:limit]]
    assert response["X-Truncated"] == is_cut


def test_a_query_that_fails_late_is_an_error_and_no_half_of_a_file(export, ana):
    Customer.objects.bulk_create(Customer(owner=ana, name=str(n)) for n in range(300))
    last = Customer.objects.latest("pk").pk
    overflow = f"ABS(CAST({last} - id AS bigint) - 9223372036854775807 - 1)"

    response = export(sql=f"SELECT {overflow} AS n FROM shop_customer ORDER BY id")

    assert (response.status_code, response.streaming) == (400, False)


def test_an_export_is_cut_at_a_hundred_thousand_rows_and_says_so(export):
    response = export(sql=A_MILLION)

    assert (len(rows_of(response)), response["X-Truncated"]) == (1 + 100_000, "true")
    assert "my-sales-first-100000-rows.csv" in response["Content-Disposition"]


def test_too_large_an_export_names_its_setting(export, settings):
    settings.COPILOT_EXPORT_MAX_BYTES = 1000

    assert "COPILOT_EXPORT_MAX_BYTES" in export(sql=A_MILLION).json()["message"]


def cells_of(api, user, sql, query=""):
    body = {"block": {"type": "table", "title": "My sales", "sql": sql}, "format": "xlsx"}
    response = api(user).post(f"/embed/v1/blocks/export{query}", body)
    assert response["Content-Disposition"] == 'attachment; filename="my-sales.xlsx"'
    return list(openpyxl.load_workbook(io.BytesIO(response.getvalue())).active.rows)


def test_a_workbook_has_real_numbers_and_dates_and_keeps_codes(api, ana, shop):
    Invoice.objects.filter(number="A-2").update(number="007")
    sql = (
        "SELECT number, total, due_on, created_at, total > 0, '=1+1' AS \"=a\", "
        "9007199254740993, created_at - created_at + INTERVAL '36 hours', NULL "
        "FROM shop_invoice WHERE number = '007'"
    )
    headings, cells = cells_of(api, ana, sql, "?timeZone=America/Sao_Paulo")

    assert [cell.value for cell in cells] == [
        *(
            "007",
            50.5,
            datetime.fromisoformat("2026-02-28"),
            datetime.fromisoformat("2026-01-31 22:00"),
        ),
        *(True, "=1+1", "9007199254740993", timedelta(hours=36), None),
    ]
    assert [cell.number_format for cell in cells[:3]] == ["@", "0.00", "yyyy-mm-dd"]
    assert (headings[5].data_type, cells[5].data_type) == ("s", "s")


def test_text_that_looks_like_a_workbooks_markup_stays_text(api, ana, shop):
    text = "<r><t>a</t></r></is></c><c><f>1+1</f></c><c><is><r><t>b</t></r>"
    assert [cell.value for cell in cells_of(api, ana, f"SELECT '{text}'")[1]] == [text]


def test_a_workbook_has_every_row_of_a_long_result(api, ana, shop):
    sql = f"WITH d AS ({DIGITS}) SELECT a.n * 100 + b.n * 10 + c.n FROM d a, d b, d c ORDER BY 1"
    assert [cell.value for [cell] in cells_of(api, ana, sql)[1:]] == list(range(1000))
