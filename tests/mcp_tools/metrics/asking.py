from mcp_tools.testing import call_tool


def result(user, model, *measures, **question):
    arguments = {"model": model if "." in model else f"shop.{model}", "measures": list(measures)}
    outcome = call_tool(user, "query_metrics", arguments | question)
    assert outcome.ok, outcome.result
    return outcome.result


def rows(user, model, *measures, **question):
    return result(user, model, *measures, **question)["rows"]


def refusal(user, model, *measures, **question):
    arguments = {"model": model if "." in model else f"shop.{model}", "measures": list(measures)}
    outcome = call_tool(user, "query_metrics", arguments | question)
    assert not outcome.ok, outcome.result
    assert outcome.result["error"] != "tool_failed"
    return outcome.result
