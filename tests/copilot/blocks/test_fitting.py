import pytest

from copilot.blocks.data import tabulate
from copilot.blocks.fitting import alternatives, fitting_type
from copilot.blocks.mapping import complete
from copilot.blocks.spec import Map

MONTHS = [f"2026-0{number}" for number in range(1, 7)]
TREND = [{"month": month, "sales": 5} for month in MONTHS]
RANKING = [{"id": 1, "name": "Acme", "sales": "9.50"}, {"id": 2, "name": "Birch", "sales": "3.00"}]
SPLIT = [{"rep": rep, "month": month, "sales": 5} for rep in ("Ana", "Bo") for month in MONTHS]


@pytest.fixture(autouse=True)
def _turns_and_tools_run_on_other_threads():
    """Nothing here needs the database."""


@pytest.mark.parametrize(
    ("result", "kind", "mapping"),
    [
        ([], "table", {}),
        ([{"orders_per_day": 12}], "kpis", {"value": "orders_per_day"}),
        (RANKING[:1], "kpis", {"value": ["name", "sales"]}),
        ([{"name": "Acme", "country": "Brazil"}], "detail", {"label": "name"}),
        (RANKING, "bar", {"label": "name", "value": "sales"}),
        ({"total": 2, "rows": RANKING}, "table", {"value": "sales"}),
        ({"rows": RANKING, "truncated": True}, "table", {"value": "sales"}),
        (TREND, "line", {"label": "month", "value": "sales"}),
        ([{"year": 2025, "n": 1}, {"year": 2026, "n": 2}], "bar", {"label": "year", "value": "n"}),
        (SPLIT, "line", {"label": "month", "series": "rep", "value": "sales"}),
        ([{"name": f"No. {n}", "n": n} for n in range(40)], "table", {"value": "n"}),
    ],
)
def test_a_result_gets_a_fitting_type_and_mapping(result, kind, mapping):
    data = tabulate(result)

    assert (fitting_type(data), complete(kind, Map(), data)) == (kind, mapping)


@pytest.mark.parametrize(
    ("result", "others"),
    [
        (RANKING, ["donut"]),
        ([*RANKING, {"id": 3, "name": "Cobalt", "sales": "-1.00"}], []),
        (TREND, ["line", "area", "donut"]),
        (SPLIT, ["line", "area", "heatmap"]),
    ],
)
def test_only_charts_that_suit_the_rows_are_offered(result, others):
    data = tabulate(result)

    offered = alternatives("bar", complete("bar", Map(), data), data)

    assert [other["type"] for other in offered] == others
