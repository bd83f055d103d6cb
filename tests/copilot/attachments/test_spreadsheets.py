"""A file as people save it gives the same table as a clean one, or a question."""

import re
from datetime import date, datetime
from io import BytesIO
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import openpyxl
import pytest
from django.utils import timezone, translation

from copilot.attachments.spreadsheets.questions import Answers
from copilot.attachments.spreadsheets.reading import read_tables
from mcp_tools.errors import Refusal
from tests.copilot.attachments.making import workbook

HEADINGS = "SKU,Name,Price,Valid from\n"
LINES = "007,Bolt,2.50,2026-01-31\n012,Peça,1234.00,2026-02-01\n130,Gear,10.25,2026-03-04\n"
CLEAN = HEADINGS + LINES
TABLE = {
    "sku": ("text", ["007", "012", "130"]),
    "name": ("text", ["Bolt", "Peça", "Gear"]),
    "price": ("decimal", ["2.50", "1234.00", "10.25"]),
    "valid_from": ("date", ["2026-01-31", "2026-02-01", "2026-03-04"]),
}
EUROPEAN = (
    "SKU;Name;Price;Valid from\r\n007;Bolt;2,50;31/01/2026\r\n"
    "012;Peça;1.234,00;01/02/2026\r\n130;Gear;10,25;04/03/2026\r\n"
)
SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Excel's hint": "sep=;\r\n" + EUROPEAN,
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "a title": "Prices, spring 2026\n\n" + CLEAN,
    "a padded title": "Prices;;;\r\nSupplier:;Acme;;\r\n" + EUROPEAN,
    "empty rows and columns": "\n,,,,\n" + "".join(f",{x},\n\n" for x in CLEAN.splitlines()),
    "repeated headings": CLEAN.replace("130,", HEADINGS + "130,"),
    "a totals row": CLEAN + "Total,,1246.75,\n",
    "totals without a label": CLEAN + ",,1246.75,\n",
    "subtotals": CLEAN.replace("130,", "Subtotal,,1236.50,\n130,") + "Total,,1246.75,\n",
    "a footnote": CLEAN + "\nAll prices are without tax\n",
    "a Markdown fence": f"```csv\n{CLEAN}```\n",
    "a Markdown table": "".join(
        f"| {line.replace(',', ' | ')} |\n"
        for line in (HEADINGS + ":---,---,---:,---\n" + LINES).splitlines()
    ),
    "lines drawn across": HEADINGS + "===,====,=====,=====\n" + LINES + "-" * 30,
    "spaces": CLEAN.replace(",", " , "),
    "separate accents": CLEAN.replace("ç", "c\u0327"),
    "codes as formulas": CLEAN.replace("007", '="007"'),
    "currency": CLEAN.replace("1234.00", '"$1,234.00"').replace("2.50", "$2.50"),
    "month first": CLEAN.replace("2026-01-31", "1/31/26").replace("2026-02-01", "2/1/26"),
    "named months": CLEAN.replace("2026-01-31", "31-Jan-26").replace(
        "2026-03-04", '"March 4, 2026"'
    ),
}


def tables(content, **answers):
    return read_tables(
        content.encode() if isinstance(content, str) else content, Answers(**answers)
    )


def read(content, **answers):
    [table] = tables(content, **answers)
    return {name: (column.kind, column.cells) for name, column in table.columns.items()}


def refusal(content):
    with pytest.raises(Refusal) as raised:
        tables(content)
    return raised.value


def one_column(*cells):
    return "name;x\n" + "".join(f"item {n};{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_table(form):
    assert read(SAVED_AS[form]) == TABLE


def test_what_was_left_out_is_named():
    [table] = tables("Prices\n" + CLEAN + "Total,,1246.75,\n")
    assert table.notes == [
        "Left out above the headings: row 1 (“Prices”).",
        "Left out as totals: row 6 (“Total | 1246.75”).",
    ]


def test_a_fenced_list_keeps_its_heading_and_names_the_fence():
    [table] = tables("```csv\nsku\nA-1\n-\n```\n")
    assert table.columns["sku"].cells == ["A-1", "-"]
    assert table.notes == ["Left out as drawn lines: row 1 (“```csv”), row 5 (“```”)."]


def test_a_lone_cell_at_the_end_is_kept_and_named():
    [table] = tables(CLEAN + "(3 rows)\n")
    assert table.row_count == 4
    assert table.notes == ["Read as data, though it has only one cell: row 5 (“(3 rows)”)."]


@pytest.mark.parametrize("is_csv", [True, False])
def test_numbers_that_may_be_dates_without_their_format_are_named(is_csv):
    [table] = tables("x\n46053\n46054\n" if is_csv else workbook(A=[["x"], [46053], [46054]]))
    assert table.columns["x"].cells == ["46053", "46054"]
    assert "If “46053” means 31 January 2026, format the column as dates" in table.notes[0]
    assert tables("x\n46053\n120\n")[0].notes == []


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("name,n\nA,1\nB,2\nC,3\n", 3),
        ("sku,name,price\nA,Bolt,2.50\nB,Total Care,4.00\nC,Nut,1.00\n", 3),
        ("sku,price\nA,2.50\n\nB,\nC,1.00\n", 3),
        ("sku,price\nA,2.50\nSpare part\n", 2),
        ("Supplier:,Acme\n\nsku,price\nA,2.50\nB,1.00\n", 2),
        ("sku\nA 1\n\nB 2\n", 2),
        ("sku,price,note,more\nA,1.5,,\nB,2.5,x,y\n", 2),
        ("country,2025,2026\nChile,1,2\n", 1),
    ],
)
def test_rows_of_data_are_all_kept(content, rows):
    assert tables(content)[0].row_count == rows


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["1", "-20", ""], "integer", ["1", "-20", None]),
        (["(1,234.50)", "\u22123.00", "4.00-"], "decimal", ["-1234.50", "-3.00", "-4.00"]),
        (["R$ 1\xa0234,5", "R$ 0,1"], "decimal", ["1234.5", "0.1"]),
        (["1'234.50", "12,34,567.00"], "decimal", ["1234.50", "1234567.00"]),
        (["1.234", "1.234.567"], "integer", ["1234", "1234567"]),
        (["0.125", "1.250"], "decimal", ["0.125", "1.250"]),
        (["2.50E+00", "1.2E+03", "5e-03"], "decimal", ["2.50", "1200", "0.005"]),
        (["1200.0", "\uff17"], "integer", ["1200", "7"]),
        (["5%", "12,5 %"], "decimal", ["0.05", "0.125"]),
        (["TRUE", "false"], "boolean", ["1", "0"]),
        (
            ["31.01.2026 2:05 PM", "01.02.2026"],
            "datetime",
            ["2026-01-31 14:05:00", "2026-02-01 00:00:00"],
        ),
        *(
            (cells, "text", cells)
            for cells in [
                ["1001", "1002", "A-17"],
                ["9007199254740993", "1"],
                ["+5511999990000", "+15550100123"],
                ["$5.00", "€5.00"],
                ["5%", "5"],
                ["INV 100", "INV 101"],
                ["1E5", "2E7"],
                ["7.89123E+12", "12345678"],
                ["1.2.10", "1.3.11"],
            ]
        ),
    ],
)
def test_a_column_gets_its_type_from_its_cells(cells, kind, expected):
    assert read(one_column(*cells))["x"] == (kind, expected)


def test_dates_are_read_in_the_users_language_and_zone():
    with translation.override("pt-br"), timezone.override("America/Sao_Paulo"):
        _kind, cells = read(one_column("1 de fevereiro de 2026", "2026-02-01T12:00:00Z"))["x"]
    assert cells == ["2026-02-01 00:00:00", "2026-02-01 09:00:00"]


@pytest.mark.parametrize(
    ("content", "named", "field", "readings"),
    [
        (one_column("01/02/2026"), "Row 2 has “01/02/2026” under “x”", "date_order",
         {"dmy": ["2026-02-01"], "mdy": ["2026-01-02"]}),
        (one_column("1,234"), "“1,234” under “x”. Is that 1234 or 1.2340?", "decimal_mark",
         {".": ["1234"], ",": ["1.234"]}),
        (one_column("1.50", "call us", "3.00"), "Row 3 has “call us”", "odd_cells",
         {"empty": ["1.50", None, "3.00"], "text": ["1.50", "call us", "3.00"]}),
        ("name;x\nA;1\nB;2\nTotal;9\n", "Row 4 may be a row of totals", "totals",
         {"skip": ["1", "2"], "keep": ["1", "2", "9"]}),
        ("A;1.5\nB;2.5\n", "Row 1 has figures", "first_row",
         {"headings": ["2.5"], "data": ["1.5", "2.5"]}),
        (one_column("São").encode("cp1252"), "not in UTF-8", "encoding",
         {"cp1252": ["São"], "cp1250": ["Săo"], "cp1251": ["Sгo"]}),  # noqa: RUF001
    ],
)  # fmt: skip
def test_what_can_be_read_in_two_ways_is_asked(content, named, field, readings):
    asked = refusal(content)
    assert (asked.code, asked.details["field"]) == ("ambiguous_file", field)
    assert named in asked.message
    assert [option["value"] for option in asked.details["options"]] == list(readings)
    for answer, cells in readings.items():
        assert list(read(content, **{field: answer}).values())[-1][1] == cells


def test_a_doubtful_date_is_spelt_out_as_the_users_language_does():
    with translation.override("pt-br"):
        asked = refusal(one_column("01/02/2026"))
    assert "1 de Fevereiro de 2026 ou 2 de Janeiro de 2026" in asked.message


def test_another_column_settles_how_the_file_is_written():
    table = read("a;b;c;d\n1.234;2,50;01/02/2026;02/13/2026\n")
    assert (table["a"][1], table["c"][1]) == (["1234"], ["2026-01-02"])


def test_headings_become_names_that_need_no_quotes():
    table = read('Preço (R$),Price,price,From,,2026,"a""; DROP %s",Цена\n' + "a," * 7 + "a\n")
    assert list(table) == [
        *("preco_r", "price", "price_2", "from_", "column_e", "column_2026", "a_drop_s", "цена")
    ]


def test_a_workbook_gives_its_visible_sheets_with_stored_values():
    day = "dd/mm/yyyy"
    prices = [
        ["Price list"],
        [],
        ["SKU", "Name", "Price", "Valid from"],
        [(7, "000"), "Bolt", (2.5, "0.00"), (date(2026, 1, 31), day)],
        ["012", "Peça", {"formula": "=617*2", "value": 1234}, (date(2026, 2, 1), day)],
        [130, "Gear", 10.15 + 0.1, (date(2026, 3, 4), day)],
        ["Total", None, {"formula": "=SUM(C4:C6)", "value": 1246.75}],
    ]
    times = [
        ["At", "Done", "Zip"],
        [
            (datetime.fromisoformat("2026-01-02 03:04:05"), "d/m h:mm"),
            True,
            (1310100, r"00000\-000"),
        ],
    ]
    first, second = tables(workbook(Prices=prices, Empty=[], Times=times, Hidden=[["a"], ["b"]]))

    expected = TABLE | {"price": ("decimal", ["2.5", "1234", "10.25"])}
    assert {name: (c.kind, c.cells) for name, c in first.columns.items()} == expected
    assert [c.cells for c in second.columns.values()] == [
        ["2026-01-02 03:04:05"],
        ["1"],
        ["01310-100"],
    ]
    assert "Hidden sheets were left out." in first.notes


def never_calculated():
    book = openpyxl.Workbook()
    book.active.append(["sku", "price"])
    book.active.append(["A", "=1+1"])
    book.save(buffer := BytesIO())
    return buffer.getvalue()


def with_part(name, change, compression=ZIP_DEFLATED):
    with ZipFile(BytesIO(workbook(A=[["a", "b"], ["x", 1]]))) as original:
        parts = {each: original.read(each) for each in original.namelist()}
    parts[name] = change(parts[name])
    with ZipFile(buffer := BytesIO(), "w", compression) as archive:
        for each, content in parts.items():
            archive.writestr(each, content)
    return buffer.getvalue()


BOOK, SHEET = "xl/workbook.xml", "xl/worksheets/sheet1.xml"
ENTITY = b'<!DOCTYPE a [<!ENTITY b "c">]><worksheet'


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: "", "no rows"),
        (lambda: "a,b\n", "no rows"),
        (lambda: "```\n```\n", "no rows"),
        (lambda: 'a,b\nx,"1\ny,2\n', "Row 2 has a quotation mark"),
        (lambda: "a,b\nx,1\ny,2,50\nz,3\n", "Row 3 has more cells"),
        (lambda: b"\x89PNG\r\n\x1a\n\0\0", "not a readable"),
        (lambda: b"\xd0\xcf\x11\xe0\xa1", "old format"),
        (lambda: workbook(A=[["a"], [1]])[:-50], "not a readable"),
        (lambda: with_part(SHEET, lambda xml: xml[:-250]), "not a readable"),
        (
            lambda: with_part(SHEET, lambda xml: xml.replace(b"<worksheet", ENTITY)),
            "not a readable",
        ),
        (lambda: with_part(SHEET, lambda xml: xml, ZIP_BZIP2), "not a readable"),
        (
            lambda: with_part(BOOK, lambda xml: re.sub(rb"<sheet .*?>", rb"\g<0>" * 101, xml)),
            "too much besides its cells",
        ),
        (never_calculated, "without stored values (B2)"),
        (lambda: workbook(A=[["a"], [{"formula": "=1+1", "value": 0}]]), "without stored values"),
        (lambda: "a," * 300 + "\n", "200 columns"),
        (lambda: with_part(SHEET, lambda xml: xml.replace(b'"B2"', b'"XFD2"')), "200 columns"),
        (lambda: "a\n" + "x" * 40_000, "32767 characters"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(make, named):
    assert named in refusal(make()).message


@pytest.mark.parametrize("setting", ["ROWS", "CELLS", "UNPACKED_BYTES"])
def test_each_limit_is_named(settings, setting):
    rows = [["a"], *([f"x{n}"] for n in range(11))]
    setattr(settings, f"COPILOT_MAX_FILE_{setting}", 10)
    refused = refusal(workbook(A=rows))
    assert (refused.status, f"COPILOT_MAX_FILE_{setting}" in refused.message) == (413, True)


def test_a_text_counts_for_each_cell_that_shows_it(settings):
    settings.COPILOT_MAX_FILE_UNPACKED_BYTES = 100_000
    assert len(read(workbook(A=[["a"], *[["x" * 30_000]] * 3]))["a"][1]) == 3
    assert "unpacks to more" in refusal(workbook(A=[["a"], *[["x" * 30_000]] * 4])).message


def test_rows_that_a_filter_hides_are_read_and_the_user_is_told():
    [plain] = tables(with_part(SHEET, lambda xml: xml))
    [table] = tables(with_part(SHEET, lambda xml: xml.replace(b'r="2"', b'r="2" hidden="1"')))
    assert (plain.notes, table.row_count) == ([], 1)
    assert table.notes == ["Rows that are hidden or filtered out were read too."]


def test_a_file_at_the_limit_of_rows_is_read_whole(settings):
    settings.COPILOT_MAX_FILE_ROWS = 3
    assert read("A title\n" + CLEAN) == TABLE


def test_a_workbook_of_endless_styles_is_not_loaded():
    many = b"<fonts>" + b"<font/>" * 400_000
    content = with_part(
        "xl/styles.xml", lambda xml: xml.replace(b"<fonts", many + b"</fonts><fonts")
    )
    assert "too much besides its cells" in refusal(content).message
