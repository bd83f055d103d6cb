"""A small host app for tests. Its manifest and the cast show who sees what."""
