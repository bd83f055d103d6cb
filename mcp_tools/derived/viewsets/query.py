"""A query string that knows which of its parameters the view has looked at.

DRF ignores a parameter that nothing reads, so a misspelt filter would return every row.
"""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from django.http import QueryDict
from django.utils.translation import gettext as _
from rest_framework.settings import api_settings

from mcp_tools.encoding import dumps
from mcp_tools.errors import ToolError, suggest


class WatchedQuery(QueryDict):
    asked_for: set[str] | None = None  # none on a copy that the view makes

    @classmethod
    def of(cls, parameters: dict[str, Any]) -> "WatchedQuery":
        text = urlencode([pair for item in parameters.items() for pair in _pairs(*item)])
        query: Any = cls(text)
        query.asked_for = set()
        return query  # type: ignore[no-any-return]

    def require_all_read(self) -> None:
        asked_for = self.asked_for or set()
        for name in self.keys() - asked_for:
            valid = sorted(asked_for - {api_settings.URL_FORMAT_OVERRIDE})
            message = _("There is no filter “%(name)s” here.") % {"name": name[:100]}
            listing = _("The filters are: %(valid)s.") % {"valid": ", ".join(valid) or "-"}
            raise ToolError(f"{message}{suggest(name, valid)} {listing}", "unknown_field")

    def __getitem__(self, name: str) -> Any:
        self._note(name)
        return super().__getitem__(name)

    def __contains__(self, name: Any) -> bool:
        self._note(name)
        return super().__contains__(name)

    def getlist(self, name: str, default: Any = None) -> Any:
        self._note(name)
        return super().getlist(name, default)

    def lists(self) -> Iterator[tuple[str, list[str]]]:
        self._note(*self)
        return iter(super().lists())

    def _note(self, *names: str) -> None:
        if self.asked_for is not None:
            self.asked_for.update(names)


def _pairs(name: str, value: Any) -> list[tuple[str, str]]:
    values = value if isinstance(value, list) else [value]
    if not values or any(item is None or item == "" for item in values):
        # A query string cannot say "nothing": filters take it for no filter at all.
        message = _("“%(name)s” needs a value.") % {"name": name[:100]}
        raise ToolError(message, "invalid_arguments")
    texts = [item if isinstance(item, str) else dumps(item) for item in values]
    if name.endswith(("__in", "__range")):
        texts = [",".join(texts)]  # as django-filter reads them
    return [(name, text) for text in texts]
