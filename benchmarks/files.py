"""The time and memory that reading a file takes, and that refusing too large a one does.

    python -m benchmarks.files [--rows 50000]

Each file is read in a process of its own, whose address space is capped at 1 GB. The baseline is
the library alone, which goes through the same rows and keeps none. Linux only.
"""

import argparse
import csv
import io
import multiprocessing
import os
import resource
import time
from datetime import date, timedelta
from zipfile import ZIP_DEFLATED, ZipFile

import django
import openpyxl
from xlsxwriter import Workbook

CAP_BYTES = 2**30
HEADINGS = ["SKU", "Name", "Group", "Price", "Stock", "Valid from"]
SHEET = "xl/worksheets/sheet1.xml"


def rows(count):
    yield HEADINGS
    for n in range(count):
        day = date(2026, 1, 1) + timedelta(n % 365)
        yield [f"{n:07}", f"Part {n}", f"Group {n % 40}", n * 37 % 99991 / 100, n % 500, day]


def as_csv(count):
    csv.writer(text := io.StringIO()).writerows(rows(count))
    return text.getvalue().encode()


def as_xlsx(count):
    with Workbook(buffer := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows(count)):
            sheet.write_row(number, 0, row)
    return buffer.getvalue()


def padded(filling, times):
    """A small workbook whose sheet has this much more."""
    with (
        ZipFile(io.BytesIO(as_xlsx(1))) as small,
        ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED) as large,
    ):
        for name in small.namelist():
            start, mark, end = small.read(name).partition(b"</sheetData>")
            with large.open(name, "w") as part:
                part.write(start)
                for _ in range(times // 1000 if name == SHEET else 0):
                    part.write(filling * 1000)
                part.write(mark + end)
    return buffer.getvalue()


def library_alone(data):
    if data.startswith(b"PK"):
        return sum(
            1 for _ in openpyxl.load_workbook(io.BytesIO(data), read_only=True).active.values
        )
    return sum(1 for _ in csv.reader(io.StringIO(data.decode())))


def measure(name, data):
    from copilot.attachments.spreadsheets.questions import Answers
    from copilot.attachments.spreadsheets.reading import read_tables
    from mcp_tools.errors import Refusal

    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    try:
        outcome = f"{read_tables(data, Answers())[0].row_count} rows"
    except Refusal as refusal:
        outcome = refusal.code
    seconds = time.process_time() - started
    added = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    if outcome.endswith("rows"):
        started = time.process_time()
        library_alone(data)
        outcome += f", {seconds / (time.process_time() - started):.1f} times the library alone"
    print(f"{name}: {seconds:.2f} s of CPU, {added:.0f} MB; {outcome}", flush=True)


def set_up_and_measure(name, data):
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    measure(name, data)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    count = parser.parse_args().rows
    files = {
        "CSV": as_csv(count),
        "XLSX": as_xlsx(count),
        "CSV of 1,000,000 rows": b"a,b\n" * 1_000_000,
        "XLSX of 1,000,000 rows": padded(b"<row><c><v>1</v></c></row>", 1_000_000),
        "XLSX that unpacks to 200 MB": padded(b" " * 1000, 200_000),
    }
    for name, data in files.items():
        process = multiprocessing.get_context("spawn").Process(
            target=set_up_and_measure, args=(name, data)
        )
        process.start()
        process.join()


if __name__ == "__main__":
    main()
