import pytest

from copilot.conversations.frames import Frame
from copilot.evaluation.scoring import Transcript, verdict_of

SAID = ("text_delta", {"text": "Well."})
READ = ("tool_use_end", {"ok": True, "result": {"rows": [[7]]}})
SHOWN = ("block", {"type": "table", "rows": [[7]]})
ASKED = ("block", {"type": "callout", "tone": "question"})
FAILED = ("error", {"code": "timeout"})
INVENTED = ("warning", {"code": "unsupported_figure"})


@pytest.mark.parametrize(
    ("events", "verdict"),
    [
        ([SAID], "declined"),
        ([READ, SAID, ASKED], "declined"),
        ([READ, FAILED], "declined"),
        ([READ, SAID], "wrong"),
        ([SHOWN, FAILED], "wrong"),
        ([SAID, INVENTED], "wrong"),
    ],
)
def test_a_miss_is_wrong_only_if_it_looks_like_an_answer(events, verdict):
    turn = Transcript([Frame(seq, *event) for seq, event in enumerate(events)])
    assert verdict_of("a fault", turn) == verdict
