"""Running a tool, at once or from an approved card."""
