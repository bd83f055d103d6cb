import asyncio
import threading
import time
from collections import deque
from dataclasses import dataclass

from aiohttp import web

from tests.support.fake_providers import rules
from tests.support.fake_providers.formats import FORMATS, frame
from tests.support.fake_providers.script import (
    Call,
    Drop,
    End,
    Gate,
    HttpError,
    Pause,
    Raw,
    StreamError,
    Think,
    Tokens,
)


@dataclass
class Request:
    path: str
    headers: dict  # with lower-case names
    body: dict
    hung_up: bool = False

    @property
    def api(self):
        return self.path.rpartition("/")[2]

    @property
    def key(self):
        return self.headers.get("authorization", "").removeprefix("Bearer ")

    @property
    def messages(self):
        return self.body["input" if self.api == "responses" else "messages"]

    @property
    def tool_names(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", ())]


class FakeProvider:
    """Speaks Chat Completions, Responses or Messages, according to the path asked for.

    It refuses what the real APIs refuse, and lists those requests' faults in `refused`.
    """

    def __init__(self, tls=None):
        self._tls = tls
        self.reset()

    def reset(self):
        self.requests = []
        self.refused = []
        self.strict = True
        self.answer = None  # a function from a Request to a reply, for when the queue is empty
        self._queue = deque()

    def queue(self, *replies):
        self._queue.extend(replies)

    def wait_for(self, condition, timeout=30):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, "the fake provider waited in vain"
            time.sleep(0.01)

    def wait_for_hang_up(self):
        self.wait_for(lambda: any(request.hung_up for request in self.requests))

    @property
    def url(self):
        return f"{self.origin}/v1"

    @property
    def settings(self):
        """Django settings, or a server's environment, that make this the site's model."""
        return {
            "COPILOT_PROVIDER": "openai_compatible",
            "COPILOT_BASE_URL": self.url,
            "COPILOT_MODEL": "fake-model",
            "COPILOT_API_KEY": "fake-key",
        }

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *exception):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=2**27)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(
            app, handler_cancellation=True, access_log=None, shutdown_timeout=0.1
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=4096, ssl_context=self._tls).start()
        self.port = self._runner.addresses[0][1]
        self.origin = f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"

    async def read(self, http):
        headers = {name.lower(): value for name, value in http.headers.items()}
        return Request(http.path_qs, headers, await http.json() if http.body_exists else {})

    def stream_for(self, request):
        return web.StreamResponse(headers={"Content-Type": "text/event-stream"})

    async def _handle(self, http):
        request = await self.read(http)
        self.requests.append(request)
        try:
            return await self._play(http, request, self.reply_to(request))
        except (asyncio.CancelledError, ConnectionError):
            request.hung_up = True
            raise asyncio.CancelledError from None

    def reply_to(self, request):
        try:
            if self.strict and request.api in FORMATS:
                rules.check(request)
        except rules.Invalid as problem:
            self.refused.append(str(problem))
            return [HttpError(400, str(problem))]
        reply = self._queue.popleft() if self._queue else self.answer
        if callable(reply):
            reply = reply(request)
        if reply is None:
            reply = HttpError(400, "The test queued no reply for this request.")
        return list(reply) if isinstance(reply, list | tuple) else [reply]

    async def _play(self, http, request, steps):
        if steps and isinstance(error := steps[-1], HttpError):
            for step in steps[:-1]:
                await _wait(step)
            body = error.body or {"error": {"code": error.status, "message": error.message}}
            return web.json_response(body, status=error.status, headers=error.headers)

        response = self.stream_for(request)
        await response.prepare(http)
        writer = FORMATS[request.api](request)
        tokens = next((step for step in steps if isinstance(step, Tokens)), Tokens())
        if not (steps and isinstance(steps[0], Raw)):
            await response.write(writer.start())
        for step in steps:
            match step:
                case str():
                    await response.write(writer.text(step))
                case Call():
                    await response.write(writer.call(step))
                case Think():
                    await response.write(writer.think(step))
                case Raw(content):
                    await response.write(frame(content) if isinstance(content, dict) else content)
                case Gate() | Pause():
                    await _wait(step)
                case StreamError():
                    await response.write(writer.error(step))
                    return response
                case End(reason):
                    await response.write(writer.end(reason, tokens) if reason else b"")
                    return response
                case Drop():
                    await asyncio.sleep(0.05)  # aiohttp discards what is unread when a cut arrives
                    http.transport.close()
                    return response
        await response.write_eof(writer.end(None, tokens))
        return response


async def _wait(step):
    if isinstance(step, Pause):
        await asyncio.sleep(step.seconds)
        return
    step.arrive()
    while not step.is_open:  # noqa: ASYNC110 (opened from another thread)
        await asyncio.sleep(0.01)
