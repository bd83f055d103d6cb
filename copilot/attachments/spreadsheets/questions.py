"""What only the user can say about a file."""

from typing import Literal

from pydantic import BaseModel

from mcp_tools.errors import Refusal

Encoding = Literal["cp1252", "cp1250", "cp1251"]


class Answers(BaseModel):
    """Each holds only where the file itself leaves the matter open."""

    encoding: Encoding | None = None
    first_row: Literal["headings", "data"] | None = None
    totals: Literal["skip", "keep"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    odd_cells: Literal["empty", "text"] | None = None


def question(message: str, field: str, options: dict[str, str]) -> Refusal:
    """`field` is that of `Answers`, and `options` has a label for each of its values."""
    listed = [{"value": value, "label": label} for value, label in options.items()]
    return Refusal("ambiguous_file", message, details={"field": field, "options": listed})


def quoted(value: object) -> str:
    text = " ".join(str(value).split())
    return text if len(text) <= 60 else f"{text[:59]}…"
