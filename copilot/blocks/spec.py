"""What a block is made from. The model's specs and a client's pass the same validation."""

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    WithJsonSchema,
    model_validator,
)

from copilot.blocks.upgrading import upgraded_block
from copilot.conversations.sealing import unsealed

QUERY_TOOL = "query_db"
METRICS_TOOL = "query_metrics"
MAX_VALUES = 12

DataType = Literal[
    "kpis",
    "table",
    "list",
    "detail",
    "gauge",
    "funnel",
    "timeline",
    "progress",
    "heatmap",
    "scatter",
    "bar",
    "line",
    "area",
    "donut",
]
NumberFormat = Literal["number", "integer", "currency", "percent", "compact"]
Title = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
ColumnName = Annotated[str, StringConstraints(max_length=500)]

# What a run adds to a spec. A client may send a whole block back, and none of this is believed.
FILLED_IN = frozenset(
    [
        *("id", "columns", "types", "rows", "truncated", "total", "hints", "alternatives"),
        *("reading", "metrics", "keys", "totals", "notes", "notAdded", "ran", "isDrilled"),
        *("filteredBy", "filteredOn", "conditions"),
        *("verified", "verifiedBy", "verifiedAt"),
    ]
)


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid")

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Source(Shape):
    tool: str = Field(min_length=1, max_length=255)
    args: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _unseal(cls, given: Any) -> Any:
        return unsealed(given)

    @classmethod
    def of_sql(cls, sql: Any, params: Any = None, allow_repeats: Any = None) -> "Source":
        options = {"params": params, "allow_repeats": allow_repeats}
        return cls(tool=QUERY_TOOL, args={"sql": sql} | {k: v for k, v in options.items() if v})

    @classmethod
    def of_query(cls, query: dict[str, Any]) -> "Source":
        return cls(tool=METRICS_TOOL, args=query)

    @property
    def query(self) -> dict[str, Any] | None:
        return self.args if self.tool == METRICS_TOOL else None

    @property
    def sql(self) -> str | None:
        sql = self.args.get("sql")
        return sql if self.tool == QUERY_TOOL and isinstance(sql, str) else None


class Sourced(Shape):
    """Takes `query` as short for a `query_metrics` source, and `sql` for a `query_db` one."""

    @model_validator(mode="before")
    @classmethod
    def _expand_source(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = {name: value for name, value in given.items() if value is not None}
        if len(given.keys() & {"query", "sql", "source"}) > 1:
            raise ValueError("give only one of query, sql and source")
        if "query" in given:
            if not isinstance(given["query"], dict):
                raise ValueError("query must be an object; SQL goes in sql")
            given["source"] = Source.of_query(given.pop("query")).as_json()
        if "sql" in given:
            if not isinstance(given["sql"], str):
                raise ValueError("sql must be text")
            args = (given.pop(name, None) for name in ("sql", "params", "allow_repeats"))
            given["source"] = Source.of_sql(*args).as_json()
        return given

    @classmethod
    def amend_description(cls, schema: dict[str, Any]) -> None:
        """Tell the API's description what the validators accept beyond the fields."""
        schema["properties"] |= {
            "sql": {"type": "string", "description": "Short for a `source` that is `query_db`"},
            "params": {"type": "object"},
            "query": {"type": "object", "description": "Short for one that is `query_metrics`"},
        }


class Map(Shape):
    label: ColumnName | None = None
    value: ColumnName | Annotated[list[ColumnName], Field(max_length=MAX_VALUES)] | None = None
    series: ColumnName | None = None
    max: ColumnName | None = None
    time: ColumnName | None = None
    detail: ColumnName | None = None


class Style(Shape):
    unit: str | None = Field(None, max_length=16)
    format: NumberFormat | None = None
    stacked: bool | None = None
    horizontal: bool | None = None


class Versioned(Sourced):
    """What is sent as version 1 is upgraded here, so nothing behind this knows of it."""

    version: Annotated[Literal[2], WithJsonSchema({"enum": [1, 2], "type": "integer"})] = 2

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, given: Any) -> Any:
        return upgraded_block(given)


class Spec(Versioned):
    type: DataType
    title: Title = ""
    source: Source
    map: Map = Map()
    style: Style = Style()

    @model_validator(mode="before")
    @classmethod
    def _drop_data(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if name not in FILLED_IN}

    @classmethod
    def amend_description(cls, schema: dict[str, Any]) -> None:
        super().amend_description(schema)
        schema["required"].remove("source")
        schema["description"] = "Give `query`, `sql` or `source`, or a whole block."
        del schema["additionalProperties"]
