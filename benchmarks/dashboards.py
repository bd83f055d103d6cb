"""Widgets and a dashboard of twelve, with a million invoice lines on PostgreSQL.

    python -m benchmarks.dashboards [--lines 1000000] [--workers 2] [--timeout-ms 10000]

The data and queries are those of `sql_scale`. A widget is timed from its saved spec to its block:
validation, binding, permission, the query, the audit row and the mapping. Rounds alternate with the
query by hand. A dashboard is timed through Django's middleware and its route, with no socket.
Exits with 1 if a target is missed.
"""

import argparse
import json
import statistics
import sys
import time

from django.conf import settings

from benchmarks.sql_scale import (
    LOOKUP_TARGET_MS,
    LOOKUPS,
    QUERIES,
    RATIO_TARGET,
    by_hand,
    prepare,
    scoped,
    timed,
)
from tests.support.services import Postgres

TYPES = ["bar", "bar", "line", "list", "table", "kpis", "kpis", "kpis", "kpis"]
SMALL = ["SELECT count(*) FROM shop_customer", "SELECT sum(total) FROM shop_invoice"]
ENDLESS = "SELECT sum(a.quantity * b.id * c.id) FROM {0} a, {0} b, {0} c".format("shop_invoiceline")


def save(caller, type, sql, **params):
    from copilot.blocks.spec import Spec
    from dashboards.widgets import save_widget

    return save_widget(caller, Spec.model_validate({"type": type, "sql": sql, "params": params}))


def rows_of(caller, widget):
    from copilot.blocks.run import run_spec
    from mcp_tools.runtime import wait_for

    return wait_for(run_spec(caller, widget.load()))["rows"]


def compare_widgets(caller, widgets):
    for (name, sql), widget in zip(QUERIES.items(), widgets, strict=True):
        rounds = [(timed(by_hand, sql), timed(rows_of, caller, widget)) for _ in range(5)]
        (_, expected), (_, got) = rounds[0]
        assert sorted(float(r[-1]) for r in got) == sorted(float(r[-1]) for r in expected), name
        hand, ours = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
        print(f"{name:28} {hand:6.0f} ms by hand {ours:6.0f} ms as a widget  {ours / hand:.2f}x")
        yield ours / hand <= RATIO_TARGET


def time_lookup(caller, client):
    sql, keys = LOOKUPS["by key"], scoped(caller, "SELECT id FROM shop_invoiceline LIMIT 10")
    widgets = {
        type: {key: save(caller, type, sql, id=key) for [key] in keys}
        for type in ("kpis", "detail")
    }

    def request(key):
        return client.get(f"/embed/v1/widgets/{widgets['detail'][key].pk}/render").json()["block"][
            "rows"
        ]

    ways = {
        "the scoped query": lambda key: scoped(caller, sql, id=key),
        "as a widget": lambda key: rows_of(caller, widgets["kpis"][key]),
        # A link costs a query for each foreign key, since a hidden row must get none.
        "with links to records": lambda key: rows_of(caller, widgets["detail"][key]),
        "as a whole request": request,
    }
    rounds = [{name: timed(way, key) for name, way in ways.items()} for [key] in keys * 10]
    assert all(len(rows) == 1 for each in rounds for _, rows in each.values())
    medians = {name: statistics.median(each[name][0] for each in rounds) for name in ways}
    for name, median in medians.items():
        print(f"{'by key, ' + name:30} {median:4.1f} ms")
    yield medians["as a widget"] <= LOOKUP_TARGET_MS


def render_url(caller, widgets):
    from dashboards.editing import save_dashboard
    from dashboards.layout import Cell

    assert len(widgets) == 12
    layout = [Cell.of(widget.pk) for widget in widgets]
    return f"/embed/v1/dashboards/{save_dashboard(caller, title='Twelve', layout=layout).pk}/render"


def time_dashboard(client, url):
    rounds = [timed(client.get, url) for _ in range(3)]
    blocks = min(sum("block" in w for w in response.json()["widgets"]) for _, response in rounds)
    median = statistics.median(ms for ms, _ in rounds)
    print(f"{'dashboard of 12':28} {median:6.0f} ms in one request, with {blocks} blocks")
    yield blocks == 12


def time_dashboard_with_slow_widget(client, url):
    start, arrivals = time.perf_counter(), []
    for frame in client.get(url, {"stream": "true"}):
        if frame.startswith(b"data: {"):
            outcome = json.loads(frame[6:])["data"].get("error", "block")
            arrivals.append(((time.perf_counter() - start) * 1000, outcome))
    times, outcomes = zip(*arrivals, strict=True)
    print(
        f"{'with an endless one first':28} {outcomes.count('block')} blocks from {times[0]:.0f} to "
        f"{times[-2]:.0f} ms; the last gave {outcomes[-1]} at {times[-1]:.0f} ms"
    )
    yield outcomes == ("block",) * 11 + ("timeout",)


def measure(user):
    from django.test import Client

    from mcp_tools import issue_token
    from mcp_tools.testing import caller_for

    caller = caller_for(user)
    client = Client(headers={"Authorization": f"Bearer {issue_token(user)}", "Host": "localhost"})
    queries = [sql.format(join="", mine="true") for sql in QUERIES.values()]
    widgets = [save(caller, *each) for each in zip(TYPES, queries, strict=True)]
    yield from compare_widgets(caller, widgets)
    yield from time_lookup(caller, client)
    eleven = [*widgets, *(save(caller, "kpis", sql) for sql in SMALL)]
    quick, endless = save(caller, "table", queries[0]), save(caller, "kpis", ENDLESS)
    yield from time_dashboard(client, render_url(caller, [quick, *eleven]))
    yield from time_dashboard_with_slow_widget(client, render_url(caller, [endless, *eleven]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, default=2, help="for the queries by hand")
    parser.add_argument("--timeout-ms", type=int, default=10_000, help="a widget's time limit")
    options = parser.parse_args()
    server = Postgres()
    server.start()
    try:
        user = prepare(server.port, options.lines, options.workers)
        settings.MCP_TOOLS_TIMEOUT_MS = options.timeout_ms
        met = list(measure(user))
    finally:
        server.remove()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
