"""`application = wrap(get_asgi_application())` adds the WebSocket, and streams with no thread."""

from collections.abc import Awaitable, Callable
from typing import Any

from django.urls import Resolver404, resolve

Application = Callable[[Any, Any, Any], Awaitable[None]]


def wrap(application: Application) -> Application:
    """Serve the copilot's streams and its WebSocket, and leave all else to `application`."""
    # Imported here, so that a host can import this module before Django is set up.
    from copilot.transports.socket import ChatConsumer
    from copilot.transports.threadless import ThreadlessHandler
    from copilot.transports.views import SocketView
    from copilot.turns.shutdown import end_turns_on_signals
    from mcp_tools.runtime.loop import offer_running_loop

    streams, socket = ThreadlessHandler(), ChatConsumer.as_asgi()

    async def route(scope: Any, receive: Any, send: Any) -> None:
        offer_running_loop()
        end_turns_on_signals()
        view = _view_class(scope)
        if scope["type"] == "websocket" and view is SocketView:
            await socket(scope, receive, send)
        elif scope["type"] == "http" and getattr(view, "streams", False):
            await streams(scope, receive, send, getattr(view, "starts_turns", False))
        else:
            await application(scope, receive, send)

    return route


def _view_class(scope: dict[str, Any]) -> type | None:
    try:
        view = resolve(scope.get("path", "").removeprefix(scope.get("root_path", ""))).func
    except Resolver404:
        return None
    return getattr(view, "view_class", None)
