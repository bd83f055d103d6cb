"""An export as a response that is sent piece by piece on any server."""

from collections.abc import AsyncIterator

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from copilot.blocks.export import Export
from mcp_tools.runtime import release_connections


def download(request: HttpRequest, export: Export, title: str) -> StreamingHttpResponse:
    name = slugify(title, allow_unicode=True)[:80] or "export"
    if export.is_truncated:
        name += f"-first-{export.rows}-rows"
    headers = {
        "Content-Type": export.media_type,
        "Content-Disposition": content_disposition_header(True, f"{name}.{export.ending}"),
        "X-Truncated": str(export.is_truncated).lower(),
    }
    release_connections()  # a slow download must not keep one
    content = _Awaited(export) if isinstance(request, ASGIRequest) else export
    return StreamingHttpResponse(content, headers=headers)


class _Awaited:
    """Under ASGI, Django reads all of a plain iterator into memory before it sends any."""

    def __init__(self, export: Export) -> None:
        self._chunks = iter(export)
        self.close = export.close  # Django calls it when the response is over

    async def __aiter__(self) -> AsyncIterator[bytes]:
        read = sync_to_async(lambda: next(self._chunks, None))
        while (chunk := await read()) is not None:
            yield chunk
