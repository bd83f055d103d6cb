"""From pydantic's classes to the description's components."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from config.openapi.operations import Shape
from copilot.blocks.spec import Sourced, Spec

REF = "#/components/schemas/{model}"


class Shapes:
    """Collects what the operations refer to."""

    def __init__(self) -> None:
        self._used: dict[Shape, None] = {}

    def ref(self, shape: Shape) -> dict[str, str]:
        self._used[shape] = None
        return {"$ref": REF.format(model=shape.__name__)}

    def components(self) -> dict[str, Any]:
        _refs, schema = models_json_schema(
            [(shape, "validation") for shape in self._used],
            ref_template=REF,
            schema_generator=_AsSent,
        )
        if clashes := [name for name in schema["$defs"] if "__" in name]:
            raise ValueError(f"These classes need names of their own: {', '.join(clashes)}.")
        return dict(schema["$defs"])


def query_parameters(shape: Shape) -> list[dict[str, Any]]:
    schema = shape.model_json_schema(schema_generator=_AsSent)
    parameters = []
    for name, field in schema["properties"].items():
        # A query string has no null, and JSON in it is text.
        field = field.pop("anyOf", [{}])[0] | field
        left_out = {"contentSchema", *(["default"] if field.get("default") is None else [])}
        parameters.append(
            {
                "name": name,
                "in": "query",
                "required": name in schema.get("required", ()),
                "schema": {key: value for key, value in field.items() if key not in left_out},
            }
        )
    return parameters


class _AsSent(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """Most defaults only stand for "left out", and a client that sent them would say more."""
        described = super().default_schema(schema)
        if not described.get("default"):
            described.pop("default", None)
        return described

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        """Adds what the validators of a spec accept beyond its fields."""
        described = super().model_schema(schema)
        described.pop("title", None)
        if issubclass(schema["cls"], Sourced):
            sql = {"type": "string", "description": "Short for a `source` that is `query_db`"}
            query = {"type": "object", "description": "Short for one that is `query_metrics`"}
            described["properties"] |= {"sql": sql, "params": {"type": "object"}, "query": query}
        if schema["cls"] is Spec:
            described["required"].remove("source")
            described["description"] = "Give `query`, `sql` or `source`, or a whole block."
            del described["additionalProperties"]
        return described
