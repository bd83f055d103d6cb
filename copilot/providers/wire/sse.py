"""Reading server-sent events, as many at a time as have arrived.

The libraries' readers pass each event through several generators, which costs more than parsing it.
"""

from copilot.providers.errors import ProviderError

MAX_EVENT_BYTES = 16 * 2**20


class EventReader:
    def __init__(self) -> None:
        self._unfinished = bytearray()
        self._ended_in_return = False

    def feed(self, received: bytes) -> list[str]:
        """The data of each event that these bytes complete."""
        if self._ended_in_return:  # the two bytes of a line break may arrive apart
            received = received.removeprefix(b"\n")
        self._ended_in_return = received.endswith(b"\r")
        searched = max(len(self._unfinished) - 1, 0)
        self._unfinished += received.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = self._unfinished.rfind(b"\n\n", searched)
        if end < 0:
            if len(self._unfinished) > MAX_EVENT_BYTES:
                raise ProviderError("provider_garbled")
            return []
        events = self._unfinished[:end].decode("utf-8-sig").split("\n\n")
        del self._unfinished[: end + 2]
        return [data for event in events if (data := _data_of(event))]


def _data_of(event: str) -> str:
    if event.startswith("data:") and "\n" not in event:
        return event[5:].strip()
    return "\n".join(line[5:] for line in event.split("\n") if line.startswith("data:")).strip()
