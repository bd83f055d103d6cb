"""The tables of attached files, as SQL sees them. The chat reads and stores the files."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

# A cell is None, or its value in one fixed spelling: `-1234.50`, `2026-03-31`, `1` for true, and
# `2026-03-31 14:30:00` in the user's time zone.
Cell = str | None
Kind = Literal["text", "integer", "decimal", "boolean", "date", "datetime"]

PREFIX = "file_"
TAG_DIGITS = 6  # the start of the file's id, which tells two files of one name apart
TABLE_NAME = re.compile(rf"\b{PREFIX}\w+_([0-9a-f]{{{TAG_DIGITS}}})\b", re.IGNORECASE)


@dataclass(frozen=True)
class FileColumn:
    name: str
    kind: Kind
    places: int = 0  # of a decimal
    chars: int = 0  # of all its cells
    longest: int = 0  # the characters of its longest cell


@dataclass(frozen=True, eq=False)
class FileTable:
    name: str
    columns: Sequence[FileColumn]
    row_count: int
    load: Callable[[], Sequence[Sequence[Cell]]]  # each column's cells


FileTables = Mapping[str, FileTable]
