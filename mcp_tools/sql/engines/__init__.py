"""Running a compiled query: read-only, under the limits, and leaving nothing behind."""
