"""The figures of an evaluation, as JSON and as a table."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import mean, median
from typing import Any

from copilot.evaluation.runs import CaseResult
from mcp_tools.management.base import format_table


def summarise(runs: Sequence[CaseResult]) -> dict[str, Any]:
    kinds = defaultdict(list)
    for run in runs:
        if run.case.kind:
            kinds[run.case.kind].append(run)
    return {
        **_figures(runs),
        "kinds": {kind: _figures(own) for kind, own in kinds.items()},
        "results": [
            {
                "line": run.case.line,
                "question": run.case.question,
                "right": not run.fault,
                "verdict": run.verdict,
                "fault": run.fault,
                "answer": run.text,
                "calls": run.calls,
                "tokens": run.tokens,
                "seconds": round(run.seconds, 2),
            }
            for run in runs
        ],
    }


def as_table(summary: dict[str, Any]) -> str:
    header = [
        *("", "Right", "Declined", "Wrong", "Accuracy", "Repeatable"),
        *("Steps", "Tokens", "Cost", "Median s", "90% s"),
    ]
    rows = [
        [
            name,
            f"{figures['right']}/{figures['runs']}",
            figures["declined"],
            figures["wrong"],
            f"{figures['accuracy']:.0%}",
            "-" if figures["repeatability"] is None else f"{figures['repeatability']:.0%}",
            figures["mean_steps"],
            figures["mean_tokens"],
            "unknown" if figures["cost"] is None else f"${figures['cost']:.4f}",
            figures["median_seconds"],
            figures["p90_seconds"],
        ]
        for name, figures in (*summary["kinds"].items(), ("all", summary))
    ]
    return format_table(header, rows)


def _figures(runs: Sequence[CaseResult]) -> dict[str, Any]:
    outcomes = defaultdict(list)
    for run in runs:
        outcomes[run.case.line].append(run.outcome)
    steady = [len(set(own)) == 1 for own in outcomes.values() if len(own) > 1]
    right = sum(not run.fault for run in runs)
    seconds = sorted(run.seconds for run in runs)
    costs = [run.cost for run in runs if run.cost is not None]
    return {
        "questions": len(outcomes),
        "runs": len(runs),
        "right": right,
        "declined": sum(run.verdict == "declined" for run in runs),
        "wrong": sum(run.verdict == "wrong" for run in runs),
        "right_with_no_extra_columns": sum(run.is_exact for run in runs),
        "accuracy": round(right / len(runs), 4),
        "repeatability": round(sum(steady) / len(steady), 4) if steady else None,
        "mean_steps": round(mean(len(run.calls) for run in runs), 1),
        "mean_tokens": round(mean(run.tokens for run in runs)),
        "cost": float(sum(costs)) if len(costs) == len(runs) else None,
        "median_seconds": round(median(seconds), 1),
        "p90_seconds": round(seconds[-(-len(seconds) * 9 // 10) - 1], 1),
    }
