"""Measuring answers: against references with `copilot_eval`, and against their own results."""
