"""A file as a response that is sent piece by piece on any server."""

from collections.abc import AsyncIterator, Generator

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, StreamingHttpResponse

from copilot.blocks.export import Export
from mcp_tools.api.http import download_headers
from mcp_tools.runtime import release_connections


def download(request: HttpRequest, export: Export, title: str) -> StreamingHttpResponse:
    note = f"-first-{export.rows}-rows" if export.is_truncated else ""
    release_connections()  # a slow download must not keep one
    response = attachment(request, export, title, f"{note}.{export.ending}", export.media_type)
    response["X-Truncated"] = str(export.is_truncated).lower()
    return response


def attachment(
    request: HttpRequest, chunks: Export | Generator[bytes], title: str, ending: str, kind: str
) -> StreamingHttpResponse:
    content = _Awaited(chunks) if isinstance(request, ASGIRequest) else chunks
    return StreamingHttpResponse(content, headers=download_headers(title, ending, kind))


class _Awaited:
    """Under ASGI, Django reads all of a plain iterator into memory before it sends any."""

    def __init__(self, chunks: Export | Generator[bytes]) -> None:
        self._chunks = iter(chunks)
        self.close = chunks.close  # Django calls it when the response is over

    async def __aiter__(self) -> AsyncIterator[bytes]:
        read = sync_to_async(lambda: next(self._chunks, None))
        while (chunk := await read()) is not None:
            yield chunk
