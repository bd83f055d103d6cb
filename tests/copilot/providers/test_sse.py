import pytest

from copilot.providers.wire.sse import EventReader

STREAM = (
    ': ping\n\nevent: a\ndata: {"é":\ndata: 1}\n\ndata:"\u2028"\n\ndata: [DONE]\n\ndata: unfinished'
)


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [1, 2, 7, 1000])
def test_events_are_read_wherever_the_bytes_are_cut(line_break, size):
    sent, reader = STREAM.replace("\n", line_break).encode(), EventReader()
    pieces = (sent[start : start + size] for start in range(0, len(sent), size))
    events = [data for piece in pieces for data in reader.feed(piece)]
    assert events == ['{"é":\n 1}', '"\u2028"', "[DONE]"]
