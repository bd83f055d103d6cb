import pytest

from copilot.conversations.frames import Frame
from copilot.evaluation.cases import Case
from copilot.evaluation.scoring import Transcript, failure_reason, verdict_of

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


@pytest.mark.parametrize(("expect", "fault"), [("rows", "gave no rows"), ("refusal", "")])
def test_asking_back_is_no_answer_whatever_was_read_before(expect, fault):
    ask = ("tool_use_end", {"ok": True, "tool": "ask_user", "result": {}})
    turn = Transcript([Frame(seq, *event) for seq, event in enumerate([READ, ask, ASKED])])
    case = Case(question="How many?", expect=expect, sql="SELECT 7" if fault else "")
    assert failure_reason(case, turn, [[7]]) == fault


def test_an_invented_figure_is_no_refusal():
    turn = Transcript([Frame(seq, *event) for seq, event in enumerate([SAID, INVENTED])])
    fault = failure_reason(Case(question="What is our margin?", expect="refusal"), turn, [])
    assert verdict_of(fault, turn) == "wrong"
