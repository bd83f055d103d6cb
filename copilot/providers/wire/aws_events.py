"""Bedrock sends Anthropic's events inside AWS's binary frames, not as server-sent events."""

import json
from base64 import b64decode

from copilot.providers.errors import ProviderError

# The statuses that Bedrock's reference gives to the exceptions in a stream.
_STATUSES = {"validationException": 400, "modelTimeoutException": 408, "throttlingException": 429}


class AwsEventReader:
    def __init__(self) -> None:
        from botocore.eventstream import EventStreamBuffer  # type: ignore[import-untyped]

        self._frames = EventStreamBuffer()

    def feed(self, received: bytes) -> list[str]:
        """The data of each event that these bytes complete."""
        from botocore.eventstream import ParserError

        self._frames.add_data(received)
        try:
            return [_data_of(frame.headers, frame.payload) for frame in self._frames]
        except ParserError:
            raise ProviderError("provider_garbled") from None


def _data_of(headers: dict[str, str], payload: bytes) -> str:
    content = json.loads(payload or b"{}")
    if headers[":message-type"] == "event":
        return b64decode(content["bytes"]).decode()
    error = {
        "message": content.get("message") or headers.get(":error-message"),
        "status_code": _STATUSES.get(headers.get(":exception-type", ""), 503),
    }
    return json.dumps({"type": "error", "error": error})
