"""What a block is made from. The model's specs and a client's pass the same validation."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

QUERY_TOOL = "query_db"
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
    ["id", "columns", "types", "rows", "truncated", "total", "hints", "alternatives", "filteredBy"]
)


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid")

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


class Source(Shape):
    tool: str = Field(min_length=1, max_length=255)
    args: dict[str, Any] = {}

    @classmethod
    def of_sql(cls, sql: Any, params: Any = None) -> "Source":
        return cls(tool=QUERY_TOOL, args={"sql": sql, **({"params": params} if params else {})})

    @property
    def sql(self) -> str | None:
        sql = self.args.get("sql")
        return sql if self.tool == QUERY_TOOL and isinstance(sql, str) else None


class Sourced(Shape):
    """Takes `sql`, with or without `params`, as short for a `query_db` source."""

    @model_validator(mode="before")
    @classmethod
    def _expand_sql(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = {name: value for name, value in given.items() if value is not None}
        if "sql" in given:
            if "source" in given:
                raise ValueError("give either sql or source, not both")
            if not isinstance(given["sql"], str):
                raise ValueError("sql must be text")
            given["source"] = Source.of_sql(given.pop("sql"), given.pop("params", None)).as_json()
        return given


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


class Spec(Sourced):
    version: Literal[1] = 1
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
