"""What the tests that generate their cases share: the seeds, and counts for the run's summary.

`COPILOT_TEST_SEEDS=50` tries more than the one seed.
"""

import os
from collections import Counter, defaultdict

SEEDS = range(int(os.environ.get("COPILOT_TEST_SEEDS", "1")))


def pytest_terminal_summary(terminalreporter):
    """Add up what tests gave as `record_property("counts", (title, {outcome: count}))`."""
    totals = defaultdict(Counter)
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for name, value in getattr(report, "user_properties", ()):
            if name == "counts":
                totals[value[0]].update(value[1])
    for title, counts in totals.items():
        outcomes = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
        terminalreporter.write_line(f"{title}: {counts.total()} calls: {outcomes}")
