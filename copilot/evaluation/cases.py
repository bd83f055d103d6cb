"""Reading a file of questions: CSV as a spreadsheet saves it, or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from copilot.blocks.spec import Source
from mcp_tools.encoding import is_storable
from mcp_tools.errors import describe_invalid

DELIMITERS = ",;\t|"
SYNONYMS = {"query": "sql", "reference": "sql", "reference_sql": "sql", "username": "user"}
# Around a file that was copied from a chat.
_FENCE = re.compile(r"\A\s*```\w*$|^```\s*\Z", re.MULTILINE)


class InvalidCaseFile(Exception):
    pass


class Case(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    question: str
    expect: Literal["rows", "proposal", "refusal", "reply"]
    sql: str = ""
    tool: str = ""
    values: dict[str, Any] = {}
    after: str = ""  # asked first, in the same conversation
    user: str = ""
    language: str = ""
    kind: str = ""
    line: int = 0

    @property
    def reference(self) -> Source | None:
        """What gives the right rows."""
        return Source.of_sql(self.sql) if self.sql else None

    @model_validator(mode="before")
    @classmethod
    def _infer_expectation(cls, fields: dict[str, Any]) -> dict[str, Any]:
        implied = "rows" if "sql" in fields else "proposal" if "tool" in fields else None
        if not (expect := fields.get("expect", implied)):
            raise ValueError("give `sql`, `tool`, or `expect` (refusal or reply)")
        return fields | {"expect": str(expect).strip().lower()}

    @field_validator("values", mode="before")
    @classmethod
    def _parse_values(cls, values: Any) -> Any:
        return json.loads(values) if isinstance(values, str) else values

    @model_validator(mode="after")
    def _require_reference(self) -> Self:
        if (self.expect == "rows") != bool(self.sql):
            raise ValueError("`sql` goes with `expect` rows, and with nothing else")
        return self


def read_cases(path: Path, encoding: str = "utf-8-sig") -> list[Case]:
    try:
        text = path.read_text(encoding)
    except UnicodeError:
        raise InvalidCaseFile(
            f"{path} is not in {encoding.removesuffix('-sig')}. Save it as “CSV UTF-8”, or name "
            "its encoding: --encoding cp1252, or --encoding utf-16."
        ) from None
    except (OSError, LookupError) as error:
        raise InvalidCaseFile(f"{path} cannot be read: {error}") from None
    text = _FENCE.sub("", text)
    if not text.strip():
        raise InvalidCaseFile(f"{path} is empty.")
    if text.lstrip().startswith("["):
        raise InvalidCaseFile(f"{path} is a JSON array. Write JSON Lines: one object on each line.")
    cases = []
    for line, record in (_json_lines if text.lstrip().startswith("{") else _csv_rows)(text):
        fields = {_field_name(n): v for n, v in record.items() if v is not None and str(v).strip()}
        _refuse_misspelt(fields, line)
        if not is_storable(fields):
            raise InvalidCaseFile(f"Line {line} holds a NUL or a broken character.")
        try:
            cases.append(Case.model_validate(fields | {"line": line}))
        except ValidationError as error:
            problem = describe_invalid(error).replace("Value error, ", "")
            raise InvalidCaseFile(f"Line {line}: {problem}") from None
    if not cases:
        raise InvalidCaseFile(f"{path} has no questions.")
    return cases


def _field_name(heading: str) -> str:
    name = "_".join(re.findall(r"\w+", heading.lower()))
    return SYNONYMS.get(name, name)


def _refuse_misspelt(fields: dict[str, Any], line: int) -> None:
    """Other columns are the author's own, but a misspelt one would be ignored unnoticed."""
    for name in fields.keys() - Case.model_fields.keys():
        if alike := get_close_matches(name, Case.model_fields.keys() - {"line", *fields}, 1, 0.75):
            raise InvalidCaseFile(
                f"Line {line}: there is no column “{name}”. Did you mean “{alike[0]}”?"
            )


def _json_lines(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError as error:
            raise InvalidCaseFile(
                f"Line {number} is not JSON, with one object a line: {error}"
            ) from None
        if not isinstance(record, dict):
            raise InvalidCaseFile(f"Line {number} is not a JSON object.")
        yield number, record


def _csv_rows(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    lines = io.StringIO(text).readlines()
    start, delimiter, header = _find_header(lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cell and not name for name, cell in zip_longest(header, cells)):
                raise InvalidCaseFile(
                    f"Line {line} has a cell under no heading. "
                    f"Put double quotes around any cell that holds a “{delimiter}”."
                )
            is_comment = "".join(cells[:1]).startswith("#") and not any(cells[1:])
            if any(cells) and not is_comment and list(map(_field_name, cells)) != header:
                yield line, dict(zip(header, cells, strict=False))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InvalidCaseFile(f"Line {line} has unbalanced double quotes: {error}") from None


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The heading row's number, its delimiter and its names. A title may stand above it."""
    for number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            cells = next(
                csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            names = list(map(_field_name, cells))
            if "question" in names and len(names) > 1:
                if twice := [name for name in names if name and names.count(name) > 1]:
                    raise InvalidCaseFile(f"Line {number} has the heading “{twice[0]}” twice.")
                return number, delimiter, names
    raise InvalidCaseFile(
        "This is neither CSV with the headings “question” and “sql”, “tool” or “expect”, "
        "nor JSON Lines, which has one object on each line and nothing else."
    )
