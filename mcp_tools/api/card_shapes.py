"""A card as a client receives it."""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

CardStatus = Literal[
    "pending", "running", "applied", "rejected", "expired", "stale", "failed", "unknown"
]


class CardChoiceJson(TypedDict):
    value: Any
    label: Any


class CardFieldJson(TypedDict):
    k: str
    v: Any
    label: str
    type: str
    editable: bool
    before: NotRequired[Any]
    isMasked: NotRequired[bool]
    currencyField: NotRequired[str | None]
    choices: NotRequired[list[CardChoiceJson]]


class WriteJson(TypedDict):
    tool: str
    title: str
    danger: bool
    fields: list[CardFieldJson]
    effects: list[str]


class CardItemJson(WriteJson):
    """One row of a card's table."""

    row: NotRequired[Annotated[int, Field(description="Its number, for `skip`")]]
    name: NotRequired[str]
    action: NotRequired[Literal["create", "update", "delete"]]
    amounts: NotRequired[Annotated[list[str], Field(description="The fields that add up")]]
    cascades: NotRequired[dict[str, list[str]]]
    problem: NotRequired[Annotated[str, Field(description="Why it cannot be written")]]
    isLeftAlone: NotRequired[bool]


class AmountsJson(TypedDict):
    name: NotRequired[str]
    currency: str
    before: NotRequired[Any]
    after: NotRequired[Any]


class FieldSummaryJson(TypedDict):
    tool: str
    k: str
    label: str
    type: str
    changed: int
    emptied: int
    totals: list[AmountsJson]
    largest: list[AmountsJson]


class CascadeJson(TypedDict):
    label: str
    count: int


class CardSummaryJson(TypedDict):
    """Its figures cover the `count` rows that are valid and ticked."""

    total: int
    count: int
    invalid: list[int]
    skipped: list[int]
    fields: list[FieldSummaryJson]
    withEffects: int
    alsoDeletes: list[CascadeJson]


class CardJson(WriteJson):
    """A proposed write. Answer it with `confirm` on the chat's route."""

    id: str
    type: Literal["confirm"]
    status: CardStatus
    expiresAt: datetime
    items: NotRequired[list[CardItemJson]]
    summary: NotRequired[CardSummaryJson]
    unchanged: NotRequired[Annotated[int, Field(description="How many rows were left out")]]
    undoHours: NotRequired[Annotated[float, Field(description="0 if it cannot be undone")]]
    undoUntil: NotRequired[datetime]
    undoes: NotRequired[Annotated[str, Field(description="The card that this one undoes")]]
    undoCard: NotRequired[Annotated[str, Field(description="The latest card that undoes this one")]]
