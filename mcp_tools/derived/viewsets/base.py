import inspect
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.utils.text import format_lazy
from rest_framework.exceptions import APIException

from mcp_tools.caller import Caller
from mcp_tools.derived.viewsets.endpoint import Endpoint, model_of, refusal
from mcp_tools.encoding import to_json
from mcp_tools.errors import Refusal
from mcp_tools.tools.base import Tool

logger = logging.getLogger("mcp_tools")


class ViewSetTool(Tool):
    wording: ClassVar[Any]  # of its label
    has_masked_keys = True

    def __init__(self, endpoint: Endpoint, namespace: str, verb: str, subject: str) -> None:
        self.endpoint, self.verb, self.subject = endpoint, verb, subject
        self.name = f"{namespace}.{verb}_{subject}"
        model = model_of(endpoint.viewset)
        self.noun = model._meta.verbose_name if model else subject.replace("_", " ")
        self.label = format_lazy(self.wording, record=self.noun, action=verb.replace("_", " "))

    @property
    def owner(self) -> str:
        return f"{self.endpoint.viewset.__module__}.{self.endpoint.viewset.__qualname__}"

    @property
    def masked(self) -> set[str]:
        return self.endpoint.masks(None)

    def result_keys(self, caller: Caller) -> list[str]:
        try:
            fields = getattr(serializer_of(self.endpoint.admitted_view(caller)), "fields", {})
        except Exception:  # some viewsets choose their serializer by the record
            return []
        return [name for name, field in fields.items() if not field.write_only]

    def masked_keys(self, caller: Caller) -> set[str]:
        return self.endpoint.masks(caller)

    @property
    def about(self) -> str:
        """The first paragraph of the viewset's own docstring."""
        return inspect.cleandoc(self.endpoint.viewset.__doc__ or "").partition("\n\n")[0]

    def denial_reason(self, caller: Caller) -> str | None:
        try:
            self.try_out(self.endpoint.admitted_view(caller))
        except Refusal:
            raise
        except (APIException, PermissionDenied, Http404):
            return f"refused by the permissions of {self.owner}"
        except Exception:
            logger.warning("The tool %s is left out.", self.name, exc_info=True)
            return f"{self.owner} failed when it was asked: see the log"
        return None

    def try_out(self, view: Any) -> None:
        """Run the host's code that a description needs, here where a fault costs one tool."""


def serializer_of(view: Any, *args: Any, **kwargs: Any) -> Any:
    """None where the viewset's handlers make their own."""
    if not hasattr(view, "get_serializer"):
        return None
    try:
        return view.get_serializer(*args, **kwargs)
    except AssertionError:  # DRF's way to say that `serializer_class` is not set
        return None


@contextmanager
def refusals_explained() -> Iterator[None]:
    """Explain DRF's refusals where a part of a view runs outside its exception handler."""
    try:
        yield
    except APIException as error:
        raise refusal(error.status_code, to_json(error.detail)) from None
