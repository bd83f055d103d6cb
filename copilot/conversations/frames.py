"""Events with their place in a conversation, as they are sent and stored."""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from copilot.agent.events import TextDelta
from mcp_tools.encoding import dumps_plain


class Frame(NamedTuple):
    seq: int
    type: str
    data: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        return {"type": self.type, "data": self.data, "seq": self.seq}


def joined(frames: Iterable[Frame]) -> list[Frame]:
    """Each run of text as one frame, with the `seq` of its last piece."""
    return [_join(run) for run in _runs(frames)]


def dump_frames(frames: Iterable[Frame]) -> str:
    """Text is stored joined, with its pieces' lengths, so a client can rejoin at any of them."""
    stored = []
    for run in _runs(frames):
        pieces = {"pieces": [len(frame.data["text"]) for frame in run]} if len(run) > 1 else {}
        stored.append({**_join(run).as_json(), **pieces})
    return dumps_plain(stored)


def load_frames(text: str, after: int = 0) -> list[Frame]:
    frames = []
    for stored in json.loads(text):
        seq, data = stored["seq"], stored["data"]
        if seq <= after:
            continue
        if pieces := stored.get("pieces"):
            seen = max(len(pieces) - (seq - after), 0)
            data = {"text": data["text"][sum(pieces[:seen]) :]}
        frames.append(Frame(seq, stored["type"], data))
    return frames


def _runs(frames: Iterable[Frame]) -> Iterable[Sequence[Frame]]:
    # No two frames share a `seq`, so all but text stand alone.
    for _key, run in groupby(frames, lambda frame: frame.type == TextDelta.type or -frame.seq):
        yield list(run)


def _join(run: Sequence[Frame]) -> Frame:
    if len(run) == 1:
        return run[0]
    return Frame(run[-1].seq, TextDelta.type, {"text": "".join(f.data["text"] for f in run)})
