"""The steps that a scripted reply is made of, besides strings of text."""

import json
import threading
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Call:
    name: str
    arguments: Any = field(default_factory=dict)  # a string is sent as it is
    id: str = ""

    @property
    def text(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Think:
    """Signed reasoning, which a strict fake wants back."""

    text: str = "Let me think."


@dataclass
class Tokens:
    """What the reply reports as its usage."""

    prompt: int = 100
    completion: int = 10
    cached: int = 0
    cost: float | None = None


@dataclass
class Pause:
    seconds: float


class Gate:
    """Holds every reply that reaches it until the test opens it."""

    def __init__(self):
        self.is_open = False
        self._arrivals = threading.Semaphore(0)

    def arrive(self):
        self._arrivals.release()

    def wait_until_reached(self, times=1, timeout=30):
        for _ in range(times):
            assert self._arrivals.acquire(timeout=timeout), "no reply reached the gate"

    def open(self):
        self.is_open = True


@dataclass
class HttpError:
    """A JSON response in place of a stream. `body` replaces the usual error object."""

    status: int
    message: str = "Something went wrong."
    headers: dict = field(default_factory=dict)
    body: Any = None


def json_reply(body):
    """For a route that is no model's, such as a list of models."""
    return HttpError(200, body=body)


@dataclass
class StreamError:
    """An error object inside a stream that began with status 200."""

    message: str = "Something went wrong."
    code: int = 502


@dataclass
class Raw:
    """Bytes as they are, or a dictionary as one event."""

    content: bytes | dict


@dataclass
class End:
    """End with the format's own word for why; with None, end with no final event at all."""

    reason: str | None = None


class Drop:
    """Cut the connection."""
