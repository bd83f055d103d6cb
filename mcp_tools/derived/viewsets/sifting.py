"""What a list's parameters really filter and sort by, which their names need not tell."""

from contextlib import suppress
from typing import Any

from django.db.models import QuerySet

from mcp_tools.caller import Caller
from mcp_tools.derived.viewsets.base import refusals_explained
from mcp_tools.derived.viewsets.endpoint import Endpoint, model_of
from mcp_tools.derived.viewsets.masks import require_unmasked
from mcp_tools.derived.viewsets.query import WatchedQuery
from mcp_tools.internals.queries import fields_at, fields_sifted_by


def is_concealed(endpoint: Endpoint, caller: Caller, path: str) -> bool:
    """Whether a search field, such as `^customer__email`, leads to a masked or secret value."""
    model = model_of(endpoint.viewset)
    fields = fields_at(model._base_manager.all(), path.lstrip("^=@$")) if model else set()
    return bool(endpoint.concealed(caller, fields))


def require_no_concealed_sifting(
    endpoint: Endpoint, caller: Caller, parameters: dict[str, Any], options: dict[str, Any]
) -> None:
    """Compare the view's queryset with the parameters and without. Neither is run."""

    def sifted_by(given: dict[str, Any]) -> set[Any]:
        view = endpoint.admitted_view(caller, query=WatchedQuery.of(given))
        vars(view).update(options)
        rows = view.filter_queryset(view.get_queryset())
        return fields_sifted_by(rows) if isinstance(rows, QuerySet) else set()

    if not (parameters and hasattr(endpoint.viewset, "filter_queryset")):
        return
    added: set[Any] = set()
    # An assertion is DRF's way to say that the viewset has no queryset.
    with suppress(AssertionError), refusals_explained():
        added = sifted_by(parameters)
    with suppress(Exception):  # a view may insist on a parameter
        added -= sifted_by({})
    names = endpoint.concealed(caller, added)
    require_unmasked(names, names)
