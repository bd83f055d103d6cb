"""`query_metrics`: a question in the words of the Django models, compiled to SQL.

A question's filters cannot fail on a hidden row, so its SQL needs none of the fences that
`mcp_tools.sql` describes. Only a filter on one of the host's annotations gets one.

The limit on groups does not apply where the database can choose the top ones. That needs an order
by plain sums, counts, minimums or maximums, and a `having` that only compares those with exact
numbers. A bucket of time, `compare`, `other` or a running total rules it out, and so on SQLite does
a sum of computed decimals. A ranking with a `limit` leaves out its empty buckets if they would pass
the limit.
"""
