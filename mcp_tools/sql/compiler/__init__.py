"""From a parsed query to the SQL that runs.

The SQL is written anew, node by node, so that a node or an option for which there is no rule is
refused. Each name is resolved against what the caller sees, and each expression gets a type.
"""
