"""What the model reads about the render tools.

It is sent at every step, so the schemas are written out small instead of generated, and what the
tools share is said once, in the prompt. The pydantic models do the validating.
"""

from typing import Any, Literal, get_args

from copilot.blocks.mapping import PARTS
from copilot.blocks.spec import DataType

Schema = dict[str, Any]
Tone = Literal["info", "success", "warning", "danger"]

CHARTS = ("bar", "line", "area", "donut")

GUIDE = """\
Showing data
- A show_ tool takes `sql`, or `result`: an earlier result's `_result` or a block's id (default: \
the latest). `map` names columns and is inferred if left out. Give a short title and clear aliases.
- style.unit is a currency code or a short suffix, only if you know it. The format `percent` \
shows 0.25 as 25%.
- For a date relative to today use a ready-made parameter, so that a saved block stays right: \
:today, :days_ago_N, :days_ahead_N, or PERIOD_start, PERIOD_end (its last day) and PERIOD_after, \
where PERIOD is (this|last|next)_(week|month|quarter|year) or last_N_(days|months). For example \
`d >= :last_month_start AND d < :last_month_after`. They work as values in list filters too.\
"""

DESCRIPTIONS: dict[DataType, str] = {
    "kpis": "Headline figures: one row's columns, or a label and value for each row.",
    "table": "Rows as a table. Select id to link them. value: the columns that get the unit.",
    "list": "A short list or ranking.",
    "detail": "One record's fields.",
    "gauge": "One value against its target, max (default 100).",
    "funnel": "Stages, in the rows' order.",
    "timeline": "Dated events.",
    "progress": "A bar for each row: value out of max.",
    "heatmap": "A value by label (across) and series (down).",
    "scatter": "Points; value is [x, y].",
    "bar": "Compare categories. series splits one value by a column.",
    "line": "A trend over time.",
    "area": "Amounts over time.",
    "donut": "A few shares of a whole.",
}

DASHBOARD_DESCRIPTION = (
    "Group this turn's blocks by id (default: all). A filter narrows the result column of its "
    "name, or binds parameters that the blocks' SQL has as `(:NAME IS NULL OR x = :NAME)`: a "
    "search is a LIKE pattern, a date_range gives :NAME_start and :NAME_after. A select's sql "
    "lists its choices (value, label)."
)

_TEXT: Schema = {"type": "string"}


def _object(*required: str, **properties: Schema) -> Schema:
    schema = {"type": "object", "properties": properties}
    return {**schema, "required": list(required)} if required else schema


def _array(items: Schema, **bounds: int) -> Schema:
    return {"type": "array", "items": items, **bounds}


def _one_of(*values: str) -> Schema:
    return {**_TEXT, "enum": list(values)}


def for_type(kind: DataType) -> Schema:
    parts = PARTS[kind]
    mapping = dict.fromkeys(parts.all, _TEXT)
    if "value" in mapping and parts.values > 1:
        mapping["value"] = _array(_TEXT)
    properties = {"title": _TEXT, "sql": _TEXT, "result": _TEXT, "map": _object(**mapping)}
    style = {"unit": _TEXT, "format": _one_of("integer", "percent", "compact")}
    if kind in ("bar", "area"):
        style["stacked"] = {"type": "boolean"}
    if kind == "bar":
        style["horizontal"] = {"type": "boolean"}
    if "value" in mapping:
        properties["style"] = _object(**style)
    return _object(**properties)


_FILTER = _object(
    "name",
    "type",
    name=_TEXT,
    type=_one_of("select", "search", "date_range"),
    label=_TEXT,
    sql=_TEXT,
    default=_TEXT,
)
DASHBOARD = _object(title=_TEXT, blocks=_array(_TEXT), filters=_array(_FILTER))
CALLOUT = _object("text", text=_TEXT, title=_TEXT, tone=_one_of(*get_args(Tone)))
ASK = _object("question", question=_TEXT, options=_array(_TEXT, maxItems=4))
SUGGEST = _object("options", options=_array(_TEXT, minItems=2, maxItems=4))
