"""What a person needs to know of many rows before deciding, worked out from the rows themselves."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from decimal import Context, Decimal, localcontext
from typing import Any

from mcp_tools.encoding import to_json

Item = dict[str, Any]  # one row of a card, as JSON

LARGEST_CHANGES = 3
EMPTY: tuple[Any, ...] = (None, "", [])
_EXACT = Context(prec=1000)


def summarize(items: Sequence[Item], skip: Collection[int] = ()) -> dict[str, Any]:
    """Its figures cover the rows that would be written, and so none of `skip`."""
    skipped = set(skip).intersection(range(len(items)))
    fields: dict[tuple[str, str], _FieldSummary] = {}
    cascades: defaultdict[str, set[str]] = defaultdict(set)
    count = with_effects = 0
    with localcontext(_EXACT):
        for number, item in enumerate(items):
            if number in skipped or "problem" in item:
                continue
            count += 1
            with_effects += bool(item["effects"])
            for records, keys in item.get("cascades", {}).items():
                cascades[records].update(keys)
            for shown in item["fields"]:
                is_amount = shown["k"] in item.get("amounts", ())
                if is_amount or not (shown["k"] == "id" or item.get("action") == "delete"):
                    if (key := (item["tool"], shown["k"])) not in fields:
                        fields[key] = _FieldSummary(item["tool"], shown)
                    fields[key].add(number, item, shown, is_amount)
    return {
        "total": len(items),
        "count": count,
        "invalid": [number for number, item in enumerate(items) if is_invalid(item)],
        "skipped": sorted(skipped),
        "fields": [field.as_json() for field in fields.values() if field.changed],
        "withEffects": with_effects,
        "alsoDeletes": [{"label": name, "count": len(keys)} for name, keys in cascades.items()],
    }


def is_invalid(item: Item) -> bool:
    """Whether it has to be unticked. A row that an undo leaves alone was never ticked."""
    return "problem" in item and not item.get("isLeftAlone")


def sides_of(item: Item, shown: dict[str, Any]) -> dict[str, Any]:
    """A field's `before` and `after`. A new row lacks the first, and a deleted one the second."""
    if item.get("action") == "delete":
        return {"before": shown["v"]}
    if "before" in shown:
        return {"before": shown["before"], "after": shown["v"]}
    return {"after": shown["v"]}


def currencies_of(item: Item, shown: dict[str, Any]) -> dict[str, Any]:
    """An amount's currency on each of its sides, where the row has one."""
    if name := shown.get("currencyField"):
        return next((sides_of(item, each) for each in item["fields"] if each["k"] == name), {})
    return {}


class _FieldSummary:
    def __init__(self, tool: str, shown: dict[str, Any]) -> None:
        self.named = {"tool": tool, **{key: shown[key] for key in ("k", "label", "type")}}
        self.changed = self.emptied = 0
        self.totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.differences: list[tuple[Decimal, int, Item, dict[str, Any], str]] = []

    def add(self, number: int, item: Item, shown: dict[str, Any], is_amount: bool) -> None:
        sides, currencies = sides_of(item, shown), currencies_of(item, shown)
        is_update = len(sides) == 2
        if is_update and sides["after"] in EMPTY and sides["before"] not in EMPTY:
            self.emptied += 1
        if not is_amount:
            # Two masks look alike, whatever they hide.
            is_same = is_update and sides["before"] == sides["after"] and not shown.get("isMasked")
            self.changed += not is_same
            return
        amounts: Any = {side: Decimal(str(value or 0)) for side, value in sides.items()}
        for side, amount in amounts.items():
            self.totals[currencies.get(side) or ""][side] += amount
        difference = abs(amounts.get("after", 0) - amounts.get("before", 0))
        is_same_currency = len(set(currencies.values())) <= 1
        self.changed += bool(difference or not is_update or _is_filled_or_emptied(sides))
        if difference and is_same_currency:
            currency = next(iter(currencies.values()), None) or ""
            self.differences.append((difference, -number, item, sides, currency))

    def as_json(self) -> dict[str, Any]:
        largest = heapq.nlargest(LARGEST_CHANGES, self.differences, key=lambda each: each[:2])
        return {
            **self.named,
            "changed": self.changed,
            "emptied": self.emptied,
            "totals": [
                {"currency": currency, **to_json(sides)}
                for currency, sides in sorted(self.totals.items())
            ],
            "largest": [
                {"name": item.get("name") or item["title"], "currency": currency, **sides}
                for _difference, _number, item, sides, currency in largest
            ],
        }


def _is_filled_or_emptied(sides: dict[str, Any]) -> bool:
    return (sides["before"] is None) != (sides["after"] is None)
