"""A streamed response that is sent piece by piece, and holds no connection, on any server."""

import threading
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from weakref import WeakSet

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, StreamingHttpResponse

from copilot import conf
from copilot.transports.threadless import ThreadlessRequest
from copilot.turns.admission import busy
from mcp_tools.runtime import release_connections, wait_for

Chunks = AsyncGenerator[bytes, None]

HEADERS = {
    "Content-Type": "text/event-stream; charset=utf-8",
    "Cache-Control": "no-store, no-transform",
    # GZipMiddleware leaves a response with an encoding alone, and nginx one with this header.
    "Content-Encoding": "identity",
    "X-Accel-Buffering": "no",
}
# Sent at once, since servers hold the headers back until the first chunk.
OPENING = b": open\n\n"


def stream(request: HttpRequest, begin: Callable[[], Chunks]) -> StreamingHttpResponse:
    """Call `begin` if there is room for one more stream, and send what it gives.

    Django buffers a whole stream whose kind of iterator does not match its server's.
    """
    if isinstance(request, ASGIRequest):
        chunks = begin()
        if has_thread := not isinstance(request, ThreadlessRequest):
            release_connections()
        return StreamingHttpResponse(_async_stream(chunks, has_thread), headers=HEADERS)
    blocking = _BlockingStream(request)
    try:
        blocking.chunks = begin()
    except BaseException:
        blocking.close()
        raise
    return StreamingHttpResponse(blocking, headers=HEADERS)


async def _async_stream(chunks: Chunks, has_thread: bool) -> Chunks:
    if has_thread:
        # The host's middleware may have queried since the view returned, on the request's thread.
        await sync_to_async(release_connections)()
    async with aclosing(chunks):
        yield OPENING
        async for chunk in chunks:
            yield chunk


class _BlockingStream:
    """Under WSGI a stream keeps a thread, so streams are counted, and pages keep the rest."""

    _open: WeakSet["_BlockingStream"] = WeakSet()
    _lock = threading.Lock()

    def __init__(self, request: HttpRequest) -> None:
        self.chunks: Chunks | None = None
        limit = conf.WSGI_STREAMS
        # `runserver` starts a thread for each request, so it has none to run out of.
        is_runserver = request.META.get("SERVER_SOFTWARE", "").startswith("WSGIServer/")
        with self._lock:
            if len(self._open) >= limit.get() and not (is_runserver and limit.source == "default"):
                raise busy(limit)
            self._open.add(self)

    def __iter__(self) -> Iterator[bytes]:
        release_connections()
        yield OPENING
        while (chunk := wait_for(self._next())) is not None:
            yield chunk

    def close(self) -> None:
        self._open.discard(self)
        if self.chunks:
            wait_for(self._close(self.chunks))

    async def _next(self) -> bytes | None:
        return await anext(self.chunks, None) if self.chunks else None

    @staticmethod
    async def _close(chunks: Chunks) -> None:
        await chunks.aclose()
