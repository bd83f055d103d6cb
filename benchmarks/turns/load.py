"""The clients, and what they observe of a server."""

import asyncio
import itertools
import random
import statistics
import subprocess
import time
import uuid
from collections import Counter
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp
import psutil
import psycopg

from benchmarks.turns.provider import PIECES


@dataclass
class Peak:
    megabytes: float = 0
    threads: int = 0
    connections: int = 0
    streams: int = 0


class Refused(Exception):
    """A 503, with the seconds to wait."""


class Failed(Exception):
    pass


class Load:
    def __init__(self, port, process: subprocess.Popen, headers, database_url):
        self.port = port
        self.url = f"http://127.0.0.1:{port}/embed/v1/chat"
        self.process, self.name = psutil.Process(process.pid), f"bench-{port}"
        self.headers, self.database_url = headers, database_url
        self.users = itertools.cycle(headers)
        self.open_streams = self.refusals = 0

    async def turn(self, http, pace=0.0, conversation=None, headers=None):
        """Seconds to the first word and to the end. Fails unless the whole answer came."""
        body = {"message": str(pace), "conversationId": conversation or uuid.uuid4().hex}
        headers = headers or (self.headers[0] if conversation else next(self.users))
        started, first_word, received = time.perf_counter(), None, bytearray()
        async with http.post(self.url, json=body, headers=headers) as response:
            if response.status == 503:
                self.refusals += 1
                raise Refused(int(response.headers["Retry-After"]))
            self.open_streams += 1
            async for piece in response.content.iter_any():
                received += piece
                if first_word is None and b"word " in piece:
                    first_word = time.perf_counter() - started
            self.open_streams -= 1
        if received.count(b"word ") != PIECES or not received.endswith(b"[DONE]\n\n"):
            raise Failed(f"Status {response.status}: {received[-600:].decode()}")
        return first_word, time.perf_counter() - started

    async def one_by_one(self, turns, conversations=(None,)):
        """The server's CPU time for each turn and the median time to the first word, in ms."""
        async with _session() as http:
            before = self._cpu()
            chosen = itertools.islice(itertools.cycle(conversations), turns)
            timings = [await self.turn(http, conversation=conversation) for conversation in chosen]
        first_word = statistics.median(first for first, _end in timings)
        return 1000 * (self._cpu() - before) / turns, 1000 * first_word

    async def at_once(self, streams, pace, arriving_over=0.0):
        """The 95th percentile of a stream's time, over its ideal time, and the server's peaks."""

        async def arrive(number):
            await asyncio.sleep(arriving_over * number / streams)
            started, headers = time.perf_counter(), next(self.users)
            while True:  # as the chat page does, and the wait counts
                try:
                    await self.turn(http, pace, headers=headers)
                    return time.perf_counter() - started
                except Refused as refused:
                    await asyncio.sleep(refused.args[0] * random.uniform(1, 2))

        async with _session() as http, self.watched() as peak:
            times = await asyncio.gather(*map(arrive, range(streams)))
        return statistics.quantiles(times, n=20)[-1] / (PIECES * pace), peak

    async def steadily(self, turns, clients=8):
        """The server's peaks over this many turns."""

        async def client():
            for _ in range(turns // clients):
                await self.turn(http)

        async with _session() as http, self.watched() as peak:
            await asyncio.gather(*(client() for _ in range(clients)))
        return peak

    async def capacity(self, seconds=10, clients=24):
        """Turns a second, for clients that each wait for one answer before they ask again."""
        started, finished = time.perf_counter(), []

        async def client():
            while time.perf_counter() - started < seconds:
                finished.append(await self.turn(http))

        async with _session() as http:
            await asyncio.gather(*(client() for _ in range(clients)))
        return len(finished) / (time.perf_counter() - started)

    async def regardless(self, turns, over):
        """Clients that ask once, whatever becomes of the others.

        Returns how many finished, were refused and failed, the seconds until the last had ended,
        and the median seconds that a refusal took.
        """
        outcomes, refused_after = Counter(finished=0, refused=0, failed=0), []

        async def arrive(number):
            await asyncio.sleep(over * number / turns)
            asked = time.perf_counter()
            try:
                await self.turn(http)
                outcomes["finished"] += 1
            except Refused:
                outcomes["refused"] += 1
                refused_after.append(time.perf_counter() - asked)
            except Failed:
                outcomes["failed"] += 1

        started = time.perf_counter()
        async with _session() as http:
            await asyncio.gather(*map(arrive, range(turns)))
        return outcomes, time.perf_counter() - started, statistics.median(refused_after or [0])

    @asynccontextmanager
    async def watched(self):
        peak = Peak()
        count = "SELECT COUNT(*) FROM pg_stat_activity WHERE application_name = %s"

        async def watch():
            while True:
                [connections] = await (await database.execute(count, [self.name])).fetchone()
                peak.connections = max(peak.connections, connections)
                peak.threads = max(peak.threads, self.process.num_threads())
                peak.megabytes = max(peak.megabytes, self.process.memory_info().rss / 1e6)
                peak.streams = max(peak.streams, self.open_streams)
                await asyncio.sleep(0.2)

        connect = psycopg.AsyncConnection.connect
        async with await connect(self.database_url, autocommit=True) as database:
            watcher = asyncio.create_task(watch())
            yield peak
            watcher.cancel()

    def _cpu(self):
        return sum(self.process.cpu_times()[:2])


def _session():
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()
    )
