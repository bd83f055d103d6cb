from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import MULTIPART_CONTENT
from xlsxwriter import Workbook

URL = "/embed/v1/attachments"


def upload(client, content, name="Price list.csv", **answers):
    content = content.encode() if isinstance(content, str) else content
    body = {"file": SimpleUploadedFile(name, content), **answers}
    return client.post(URL, body, MULTIPART_CONTENT)


def workbook(**sheets):
    """A cell is a value, a pair of a value and its format, or a dict of a formula and its value."""
    with Workbook(buffer := BytesIO(), {"strings_to_formulas": False}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            if title == "Hidden":
                sheet.hide()
            for y, row in enumerate(rows):
                for x, cell in enumerate(row):
                    if isinstance(cell, dict):
                        sheet.write_formula(y, x, cell["formula"], None, cell["value"])
                    elif isinstance(cell, tuple):
                        sheet.write(y, x, cell[0], book.add_format({"num_format": cell[1]}))
                    else:
                        sheet.write(y, x, cell)
    return buffer.getvalue()
