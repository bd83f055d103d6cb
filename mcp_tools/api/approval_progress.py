"""The approval page while many rows are written: one response that grows until they are."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, wait

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.html import format_html
from django.utils.translation import gettext as _

from mcp_tools.api.http import as_refusal
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.outcomes import Decision
from mcp_tools.tools.base import WriteProgress

SECONDS = 1.0
PLACE = b"<!-- progress -->"  # in the template


def growing_page(
    request: HttpRequest, page: HttpResponse, deciding: Future[Decision], progress: WriteProgress
) -> StreamingHttpResponse:
    """The stylesheet shows only the last of the bars. The write needs nobody to read them."""
    start, _place, end = page.content.partition(PLACE)
    label, back = _("Rows written"), _("Back to the card")

    def bar() -> bytes:
        element = '<progress aria-label="{}" value="{}" max="{}"></progress>'
        return format_html(element, label, str(progress.done), str(progress.total or 1)).encode()

    def ending() -> bytes:
        try:
            decision = deciding.result()
            problem = decision.message if decision.status == Proposal.Status.PENDING else ""
        except Exception as error:
            problem = as_refusal(error).message
        if problem:
            told = '<p role="alert" class="errorlist">{} <a href="{}">{}</a></p>'
            return format_html(told, problem, request.path, back).encode() + end
        onward = '<meta http-equiv="refresh" content="0; url={}">'
        return format_html(onward, request.path).encode() + end

    grow = _grow_async if isinstance(request, ASGIRequest) else _grow
    headers = {**page.headers, "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(grow(start, deciding, bar, ending), headers=headers)


# Django reads the whole of an iterator before it sends any, unless its kind suits the server.


def _grow(
    start: bytes, deciding: Future[Decision], bar: Callable[[], bytes], ending: Callable[[], bytes]
) -> Iterator[bytes]:
    yield start + bar()
    while wait([deciding], SECONDS).not_done:
        yield bar()
    yield ending()


async def _grow_async(
    start: bytes, deciding: Future[Decision], bar: Callable[[], bytes], ending: Callable[[], bytes]
) -> AsyncIterator[bytes]:
    yield start + bar()
    awaited = asyncio.wrap_future(deciding)
    while (await asyncio.wait([awaited], timeout=SECONDS))[1]:
        yield bar()
    yield ending()
