"""A question as it is asked, before any of its names is looked up."""

from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from mcp_tools.tools.base import Arguments

OTHER: Literal["other"] = "other"

Name = Annotated[str, Field(min_length=1, max_length=200)]
Arithmetic = Annotated[str, Field(max_length=500)]
Filters = Annotated[dict[str, Any], Field(max_length=50)]
_one_or_many = BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value)


class Measure(Arguments):
    name: Name = Field(alias="as")
    measure: Name | None = None
    of: Arithmetic | None = None
    formula: Arithmetic | None = None
    filters: Filters | None = None
    show: Literal["share", "running"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _named_after_its_measure(cls, value: Any) -> Any:
        if isinstance(value, dict) and "as" not in value:
            return {**value, "as": value.get("measure") or value.get("formula")}
        return value

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if bool(self.measure) == bool(self.formula) or (self.of and self.formula):
            raise ValueError("give either `measure`, perhaps with `of`, or `formula`")
        return self


class Period(Arguments):
    field: Name | None = None
    name: Name | None = Field(None, validation_alias=AliasChoices("name", "period"))
    start: Name | None = None
    end: Name | None = None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if bool(self.name) == bool(self.start or self.end):
            raise ValueError("give either `name`, or `start` and `end`")
        return self


class Drill(Arguments):
    """One cell of a result. The group is an item of its `keys`, or empty for the total."""

    group: list[str | int | float | bool | None] | Literal["other"]
    measure: Name


class Question(Arguments):
    model: Name
    measures: Annotated[list[Name | Measure], Field(min_length=1, max_length=20), _one_or_many]
    by: Annotated[list[Name], Field(max_length=5), _one_or_many] | None = None
    filters: Filters | None = None
    period: Name | Period | None = None
    compare: Literal["previous_period", "previous_year"] | None = None
    having: Filters | None = None
    order_by: Annotated[list[Name], Field(max_length=10), _one_or_many] | None = None
    limit: int | None = Field(None, ge=1, le=2**31)
    other: bool | None = None
    # Dashboards and clicks use these two. The model is not told of them.
    more_filters: SkipJsonSchema[Annotated[list[Filters], Field(max_length=50)] | None] = None
    drill: SkipJsonSchema[Drill | None] = None

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)

    def narrowed(
        self, filters: dict[str, Any] | None = None, period: str | dict[str, Any] | None = None
    ) -> "Question":
        """The same question where these filters hold too, and with this period for its own."""
        arguments = self.as_json()
        if filters:
            arguments["more_filters"] = [*(self.more_filters or ()), filters]
        if period:
            arguments["period"] = period
        return Question.model_validate(arguments)
