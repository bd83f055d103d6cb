from mcp_tools.testing import call_tool


def result(user, sql, **params):
    outcome = call_tool(user, "query_db", {"sql": sql, "params": params})
    assert outcome.ok, outcome.result
    return outcome.result


def rows(user, sql, **params):
    return result(user, sql, **params)["rows"]


def column(user, sql, **params):
    return [value for [value] in rows(user, sql, **params)]


def refusal(user, sql, **params):
    outcome = call_tool(user, "query_db", {"sql": sql, "params": params})
    assert not outcome.ok, outcome.result
    return outcome.result
