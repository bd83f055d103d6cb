"""How a view says what it takes and answers. The API's description is made from this alone.

    class LanguageJson(TypedDict):
        language: str

    class LanguageView(BearerView):
        tag = "Account"

        @operation("getLanguage")
        def get(self, request: Request) -> JsonAnswer[LanguageJson]:
            "The language in which the user is answered."
            return json_response({"language": self.caller.language})

mypy checks the dict against the `TypedDict`, so no answer is validated at run time. What it cannot
check is marked `described_as`, and tests/openapi compares real values with the description.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import GetPydanticSchema

Target = TypeVar("Target")


@dataclass(frozen=True)
class operation:
    """Decorates a handler, whose docstring is the summary and whose `JsonAnswer` is the answer."""

    id: str
    query: Any = None
    body: Any = None
    body_type: str = "application/json"
    example: Any = None
    events: Any = None  # what each event of a stream holds
    answer_type: str = ""  # the media type of an answer that is neither JSON nor a stream
    status: int = 200
    headers: Sequence[str] = ()
    otherwise: str = ""  # what it answers apart from that, if not an ordinary refusal
    # These are for a plain Django view, where the whole function or class is decorated.
    method: str = "get"
    needs_login: bool = False

    def __call__(self, target: Target) -> Target:
        declared: Any = target
        declared.operations = (self, *vars(declared).get("operations", ()))
        return target


def described_as(shape: Any) -> GetPydanticSchema:
    """Annotates a plain dict that is stored or built in several places, so mypy cannot check it."""
    return GetPydanticSchema(lambda _source, handler: handler.generate_schema(shape))
