"""Finding the table in a sheet: its headings, and which of the other rows are its data."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from django.utils.translation import gettext as _

from copilot.attachments.spreadsheets.questions import Answers, question, quoted
from copilot.attachments.spreadsheets.sheets import Row, Sheet, Value, unreadable
from copilot.attachments.spreadsheets.values import amount_of, as_text, is_code, moment_of

MAX_TITLE_ROWS = 30
SAMPLE_ROWS = 200
MAX_NAMED_ROWS = 5
MAX_SUMS = 1_000_000  # of the cells that are added up in search of subtotals
ROUNDING = Decimal("0.01")
# A cell of a line that is drawn across plain text, as between or around the rows of Markdown.
_RULE = re.compile(r"[-=_~:+|]{3,}|`{3,}\w*|")
_TOTAL = r"(?:grand |sub-? ?)?(?:totals?|totais|totaux|totale|sum|soma|suma|summe|gesamt)\b"
_STARTS_AS_TOTAL = re.compile(rf"{_TOTAL}|.*\btotal\W*$", re.IGNORECASE)
_IS_TOTAL = re.compile(rf"{_TOTAL}(?: ge[nr]\w+)?\W*", re.IGNORECASE)


def find_table(sheet: Sheet, answers: Answers) -> tuple[Row, list[Row]]:
    """The headings and the data. Whatever is left out is named in the sheet's notes."""
    rules = [row for row in sheet.rows if _is_rule(row)]
    rows = _without(sheet, _("Left out as drawn lines: %(rows)s."), sheet.rows, rules)
    if not rows:
        return Row(0, []), []
    start = _first_row(rows)
    _note(sheet, _("Left out above the headings: %(rows)s."), rows[:start])
    header, *rows = rows[start:]
    if rows and not _has_headings(sheet, header, rows, answers):
        header, rows = Row(0, []), [header, *rows]
    if len(header.cells) > 1:
        repeats = [row for row in rows if row.cells == header.cells]
        rows = _without(sheet, _("Left out as repeated headings: %(rows)s."), rows, repeats)
    rows = _without(sheet, _("Left out below the table: %(rows)s."), rows, _footer(header, rows))
    totals = list(_totals(sheet, rows, answers))
    rows = _without(sheet, _("Left out as totals: %(rows)s."), rows, totals)
    if len(rows) > 1 and _is_odd_end(rows):
        _note(sheet, _("Read as data, though it has only one cell: %(rows)s."), rows[-1:])
    if header.cells and not sheet.title:
        _check_widths(sheet, header, rows)
    return header, rows


def _is_rule(row: Row) -> bool:
    return all(isinstance(cell, str) and _RULE.fullmatch(cell) for cell in row.cells)


def _first_row(rows: list[Row]) -> int:
    """A title is narrower than the table, or is set apart from the headings by an empty row."""
    sample = rows[:SAMPLE_ROWS]
    filled, top = [row.filled for row in sample], range(min(len(sample), MAX_TITLE_ROWS))
    counts = Counter(index for each in filled for index in each)
    usual = {index for index, count in counts.items() if 2 * count > len(sample)}
    widest = max(len(filled[at]) for at in top)

    def is_wide(at: int) -> bool:
        """A heading or two may be missing, but few, and not the last."""
        cells = filled[at]
        has_enough = len(cells) >= min(widest, 2) and 3 * len(cells & usual) >= 2 * len(usual)
        return has_enough and (max(usual, default=0) <= max(cells) or len(cells) > 2)

    first = next(filter(is_wide, top), 0)
    for at in range(first + 1, min(len(sample) - 1, MAX_TITLE_ROWS)):
        row, above = sample[at], sample[first:at]
        is_apart = row.number > sample[at - 1].number + 1
        is_wider = all(len(each.filled) < len(filled[at]) for each in above)
        if (is_apart or is_wider) and is_wide(at) and _heads_figures(row, above, sample[at + 1 :]):
            return at
    return first


def _heads_figures(row: Row, above: list[Row], below: list[Row]) -> bool:
    """Whether it is all words, with words in a column where all the rows below have figures."""
    if any(map(_is_figure, row.cells)) or any(row.cells == each.cells for each in above):
        return False
    # Rows of data above it would have figures in every such column too.
    typed = [at for at in row.filled if all(_is_figure(each.at(at)) for each in below[:3])]
    is_data = [all(_is_figure(each.at(at)) for at in typed) for each in above[1:]]
    return bool(typed) and not (is_data and all(is_data))


def _is_figure(cell: Value) -> bool:
    amounts = (amount_of(cell, mark) for mark in ".,")
    return is_code(cell) or any(amounts) or any(moment_of(cell, o) for o in ("dmy", "mdy"))


def _has_headings(sheet: Sheet, first: Row, rows: list[Row], answers: Answers) -> bool:
    """Years and dates head the columns of reports. Other figures are more often data."""

    def is_like_data(at: int) -> bool:
        cell, below = first.cells[at], rows[0].at(at)
        if any(moment_of(cell, order) for order in ("dmy", "mdy")):
            return any(moment_of(below, order) for order in ("dmy", "mdy"))
        return _is_figure(cell) and not re.fullmatch(r"(19|20)\d\d", as_text(cell))

    if not any(map(is_like_data, first.filled)):
        return True
    if answers.first_row:
        return answers.first_row == "headings"
    message = _("%(place)s has figures where headings should be: “%(text)s”. What is this row?")
    raise question(
        message % {"place": sheet.place(first.number), "text": _text_of(first)},
        "first_row",
        {"headings": _("The headings"), "data": _("Data, with no headings above it")},
    )


def _footer(header: Row, rows: list[Row]) -> list[Row]:
    """Lone sentences at the end, set apart by an empty row or under a table of some width."""
    start = len(rows)
    while start > 1 and len(rows[start - 1].filled) == 1 and _is_sentence(rows[start - 1]):
        start -= 1
    if len(header.filled) < 2 or start == len(rows) or len(rows[start - 1].filled) < 2:
        return []
    gaps = (at for at in range(start, len(rows)) if rows[at].number > rows[at - 1].number + 1)
    is_under_totals = _STARTS_AS_TOTAL.match(_label_of(rows[start - 1]))
    return rows[start if is_under_totals else next(gaps, len(rows)) :]


def _is_odd_end(rows: list[Row]) -> bool:
    """A lone cell under fuller rows may be a closing remark, or a record that lacks the rest."""
    *above, last = rows[-SAMPLE_ROWS:]
    return len(last.filled) == 1 and all(len(row.filled) > 1 for row in above)


def _is_sentence(row: Row) -> bool:
    return " " in as_text(row.cells[-1]) and not _IS_TOTAL.fullmatch(as_text(row.cells[-1]))


def _totals(sheet: Sheet, rows: list[Row], answers: Answers) -> Iterator[Row]:
    """A row is one of totals if it looks like one and adds up. With only one of these, ask."""
    data: list[Row] = []
    section, room = 0, MAX_SUMS  # where the rows since the last totals start
    for row in rows:
        label, is_last = _label_of(row), row is rows[-1]
        is_labelled = _STARTS_AS_TOTAL.match(label)
        if data and (is_labelled or is_last):
            is_named = _IS_TOTAL.fullmatch(label)
            sums = False
            for start in {section, 0} if is_named or is_last else {section}:
                room -= (len(data) - start) * len(row.cells)
                sums = sums or ((room > 0 or is_last) and _adds_up(row, data[start:]))
            # It leaves empty a column that all the other rows fill, such as that of their codes.
            is_sparse = any(
                all(each.at(at) != "" for each in data[-SAMPLE_ROWS:])
                for at in data[-1].filled - row.filled
            )
            is_sure = sums and (is_named or (is_sparse and (is_labelled or len(data) > 2)))
            is_doubtful = (
                is_named or (is_labelled and (sums or is_sparse)) or (sums and len(data) > 3)
            )
            if is_sure or (is_doubtful and _is_said_to_be_totals(sheet, row, answers)):
                section = len(data)
                yield row
                continue
        data.append(row)


def _label_of(row: Row) -> str:
    """Its first text, which a running number or a date may come before."""
    texts = (cell for cell in row.cells if isinstance(cell, str) and cell[:1].isalpha())
    return next(texts, "")[:100]


def _adds_up(row: Row, above: list[Row]) -> bool:
    """Whether it has the sum of the rows above in any column."""

    def is_sum(at: int, mark: str) -> bool:
        total = amount_of(row.cells[at], mark)
        if not (total and total.number):
            return False
        amounts = (amount_of(each.at(at), mark) for each in above)
        return abs(sum(each.number for each in amounts if each) - total.number) <= ROUNDING

    return any(is_sum(at, mark) for at in row.filled for mark in ".,")


def _is_said_to_be_totals(sheet: Sheet, row: Row, answers: Answers) -> bool:
    if answers.totals:
        return answers.totals == "skip"
    message = _("%(place)s may be a row of totals: “%(text)s”. Is it?")
    raise question(
        message % {"place": sheet.place(row.number), "text": _text_of(row)},
        "totals",
        {"skip": _("Yes, leave it out"), "keep": _("No, it is data")},
    )


def _check_widths(sheet: Sheet, header: Row, rows: list[Row]) -> None:
    """In CSV a separator inside a cell pushes the cells after it under the wrong headings."""
    if longer := next((row for row in rows if len(row.cells) > len(header.cells)), None):
        message = _(
            "%(place)s has more cells than there are headings: “%(text)s”. Give each column a "
            "heading, and put a cell that holds the separator in quotation marks."
        )
        raise unreadable(message % {"place": sheet.place(longer.number), "text": _text_of(longer)})


def _without(sheet: Sheet, note: str, rows: list[Row], left_out: list[Row]) -> list[Row]:
    _note(sheet, note, left_out)
    numbers = {row.number for row in left_out}
    return [row for row in rows if row.number not in numbers]


def _note(sheet: Sheet, note: str, rows: list[Row]) -> None:
    if rows:
        each = _("row %(row)d (“%(text)s”)")
        named = [each % {"row": r.number, "text": _text_of(r)} for r in rows[:MAX_NAMED_ROWS]]
        sheet.notes.append(note % {"rows": ", ".join(named + ["…"] * bool(rows[MAX_NAMED_ROWS:]))})


def _text_of(row: Row) -> str:
    return quoted(" | ".join(as_text(cell) for cell in row.cells if cell != ""))
