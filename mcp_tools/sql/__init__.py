"""Scoped SQL: the tools `db_schema` and `query_db`.

A query runs in five steps.

1. sqlglot parses it, and the SQL is written anew from the tree. A node, an option, a type or a
   function that has no rule is refused. Every name is resolved against the caller's tables, and
   every text becomes a bound value. The parser is part of this boundary, so the package requires
   exactly the release of sqlglot that it was tested on. For more than 25 levels of nesting,
   Python's recursion limit is raised to suit.
2. Each table becomes the SQL that Django compiles for the caller's queryset (its scope), with only
   the columns in use and with the masks applied. A scope that only repeats that of a table which it
   is joined to, as a line's may repeat its invoice's, is checked once.
3. A planner may try a filter on rows that the scope has yet to remove, and an error would then tell
   of them. So if anything in a filter, a join or a sub-query could fail, every scoped table is
   fenced: it ends in `OFFSET 0`, which keeps the planner from moving filters into it. Plain
   comparisons are repeated inside the fence, where an index can serve them. Most filters cannot
   fail, and need no fence. A recursive query always has one.
4. Rows that are read through an index come in its order. So a table with an index on a hidden or
   masked column is fenced and sorted by its key wherever its order could show, unless the scope
   fixes that column to one value, as with an owner or a tenant.
5. It runs read-only and under the time limit. PostgreSQL may use parallel workers, unless a
   selected value could fail on a row that no fence keeps out.

On PostgreSQL the query uses Django's own connection, as the adapter's `activate` left it, in a
read-only transaction or savepoint that is always rolled back. On SQLite it uses a separate
connection with `query_only`, or Django's own if the database is in memory or in a transaction, as
in tests. An authorizer keeps either one read-only.

Where the keys do not rule out that a join repeats rows, the query counts its rows as it adds them
up, so that it is refused only when a row really comes twice.
"""
