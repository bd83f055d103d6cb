"""What the model reads about the render tools.

It is sent at every step, so the schemas are written out small instead of generated, and what the
tools share is said once, in the prompt. The pydantic models do the validating.
"""

from functools import cache
from typing import Any, Literal, get_args

from copilot.blocks.mapping import PARTS
from copilot.blocks.spec import DataType

Schema = dict[str, Any]
Tone = Literal["info", "success", "warning", "danger"]

CHARTS = ("bar", "line", "area", "donut")

GUIDE = """\
Showing data
- A show_ tool asks and draws in one call. It takes `query`: query_metrics' arguments; or `sql`; \
or `result`: an earlier result's `_result` or a block's id (default: the latest). `map` names \
columns and is inferred if left out. Give a short title and clear aliases.
- A column keeps its field's or metric's unit. For other columns, style.unit is a currency code \
or a short suffix, only if you know it, and the format `percent` shows 0.25 as 25%.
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
    "Group this turn's blocks by id (default: all). A filter names a `field`, such as "
    "shop.customer.country, and narrows the blocks' rows before grouping. A date_range with no "
    "field uses each model's time field. A filter also binds parameters that SQL has as "
    "`(:NAME IS NULL OR x = :NAME)`: a search is for `ILIKE :NAME`, a date_range gives "
    ":NAME_start and :NAME_after, and a select with no field needs sql for its (value, label)."
)

TEXT: Schema = {"type": "string"}
SOURCES: dict[str, Schema] = {"query": {"type": "object"}, "sql": TEXT, "result": TEXT}


def object_of(*required: str, **properties: Schema) -> Schema:
    schema = {"type": "object", "properties": properties}
    return {**schema, "required": list(required)} if required else schema


def array_of(items: Schema, **bounds: int) -> Schema:
    return {"type": "array", "items": items, **bounds}


def one_of(*values: str) -> Schema:
    return {**TEXT, "enum": list(values)}


@cache
def for_type(kind: DataType) -> Schema:
    parts = PARTS[kind]
    mapping = dict.fromkeys(parts.all, TEXT)
    if "value" in mapping and parts.values > 1:
        mapping["value"] = array_of(TEXT)
    properties = {"title": TEXT, **SOURCES, "map": object_of(**mapping)}
    style = {"unit": TEXT, "format": one_of("integer", "percent", "compact")}
    if kind in ("bar", "area"):
        style["stacked"] = {"type": "boolean"}
    if kind == "bar":
        style["horizontal"] = {"type": "boolean"}
    if "value" in mapping:
        properties["style"] = object_of(**style)
    return object_of(**properties)


FILTER = object_of(
    "name",
    "type",
    name=TEXT,
    type=one_of("select", "search", "date_range"),
    label=TEXT,
    field=TEXT,
    sql=TEXT,
    default=TEXT,
)
DASHBOARD = object_of(title=TEXT, blocks=array_of(TEXT), filters=array_of(FILTER))
CALLOUT = object_of("text", text=TEXT, title=TEXT, tone=one_of(*get_args(Tone)))
ASK = object_of("question", question=TEXT, options=array_of(TEXT, maxItems=4))
SUGGEST = object_of("options", options=array_of(TEXT, minItems=2, maxItems=4))


def tool_name(kind: str) -> str:
    return f"show_{kind}_chart" if kind in CHARTS else f"show_{kind}"
