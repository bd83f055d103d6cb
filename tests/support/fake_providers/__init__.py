"""A model provider on loopback that says what a test tells it to.

    def test_it_answers(fake_provider):
        fake_provider.queue(Call("query_db", {"sql": "SELECT 1"}), ["It is ", "one."])

Each argument of `queue` is one reply: a step, or a list of steps. A string is a piece of text.
"""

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
    json_reply,
)
from tests.support.fake_providers.server import FakeProvider

__all__ = [
    "Call",
    "Drop",
    "End",
    "FakeProvider",
    "Gate",
    "HttpError",
    "Pause",
    "Raw",
    "StreamError",
    "Think",
    "Tokens",
    "json_reply",
]
