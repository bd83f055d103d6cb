from collections.abc import Callable
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext_lazy

from copilot.pages.frame import FramePage
from mcp_tools.api import operation

BLOCK_STYLESHEETS = tuple(
    f"copilot/blocks/{name}.css"
    for name in ("frame", "table", "shapes", "canvas", "dashboard", "explore")
)


@operation("getChatPage", answer_type="text/html")
class ChatPage(FramePage):
    """The chat's frame."""

    title = gettext_lazy("Copilot")
    module = "copilot/chat/main.js"
    stylesheets: tuple[str, ...] = (
        "copilot/css/chat.css",
        "copilot/css/composer.css",
        "copilot/css/transcript.css",
        "copilot/css/markdown.css",
        "copilot/css/steps.css",
        "copilot/css/sheets.css",
        "copilot/css/approval.css",
        *BLOCK_STYLESHEETS,
    )

    def setup(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        super().setup(request, *args, **kwargs)
        self.extra_config: dict[str, Any] = {}
        for extend in extenders:
            extend(self)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.extra_config


# For an optional app, which may add to a page's `packages`, `stylesheets` and `extra_config`.
extenders: list[Callable[[ChatPage], None]] = []
