"""From a parsed query to the SQL that runs.

The SQL is written anew, node by node, so that a node or an option for which there is no rule is
refused. Each name is resolved against what the caller sees. Whatever the database would accept is
written as it came, so that it keeps the database's meaning. A rule changes an expression only where
the database would fail, or where SQLite stores a decimal, a time or a UUID as something else.
"""
