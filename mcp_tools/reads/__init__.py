"""The `list` and `get` tools."""
