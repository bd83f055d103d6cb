"""The verified questions as cases: each spec's own rows are the reference."""

from copilot.blocks.spec import Source
from copilot.evaluation.cases import Case, InvalidCaseFile
from copilot.verified.library import can_run, entries_for
from copilot.verified.wording import normalised
from mcp_tools import Caller


class VerifiedCase(Case):
    source: Source

    @property
    def reference(self) -> Source:
        return self.source


def verified_cases(caller: Caller) -> list[Case]:
    """Those that this caller could run."""
    cases: dict[str, Case] = {}
    with caller.activated():
        for entry in entries_for(caller):
            wording = normalised(entry.question)
            if wording not in cases and can_run(caller, entry):
                cases[wording] = VerifiedCase.model_construct(
                    question=entry.question, expect="rows", source=entry.source, line=len(cases) + 1
                )
    if not cases:
        raise InvalidCaseFile(f"There is no verified question that {caller.user} could run.")
    return list(cases.values())
