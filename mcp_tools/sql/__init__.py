"""Scoped SQL: the tools `db_schema` and `query_db`."""
