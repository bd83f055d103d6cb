"""Which tools and models the language model is told of, and how it finds the rest.

A first request always has the map of the site, `query_metrics` and SQL. The caller's other tools
follow while they fit: the host's functions, then `update`, `create`, `delete`, `list`, `get` and
actions, each verb for all models or none, and then the tools of outside servers. Without SQL,
`list` and `get` come before the writes. On a large site the seven rarer kinds of block are only
named, and the model shows them through `use_tool`.

A permitted tool can always be called by its own name, and the user sees that name either way. What
is offered depends only on the caller's rights, so the start of the prompt stays the same from turn
to turn.
"""
