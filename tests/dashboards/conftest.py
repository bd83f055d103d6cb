import pytest

REVENUE = {"type": "kpis", "title": "Revenue", "sql": "SELECT SUM(total) AS sum FROM shop_invoice"}
NAMES = {"type": "table", "title": "Names", "sql": "SELECT name FROM shop_customer ORDER BY name"}


@pytest.fixture(autouse=True)
def _tools_run_on_other_threads(transactional_db):
    pass


@pytest.fixture
def hers(api, ana, shop):
    return api(ana)


@pytest.fixture
def his(api, bruno, shop):
    return api(bruno)


def ok(response):
    assert response.status_code == 200, response.content
    return response.json()


def save_widget(client, spec=REVENUE):
    return ok(client.post("/embed/v1/widgets", spec))["id"]


def save_dashboard(client, *specs, **fields):
    """Returns its URL."""
    layout = [{"widgetId": save_widget(client, spec)} for spec in specs]
    saved = ok(client.post("/embed/v1/dashboards", {"title": "Sales", "layout": layout, **fields}))
    return f"/embed/v1/dashboards/{saved['id']}"


def figures(client, url, **query):
    """Each widget's rows, or its error's code."""
    widgets = ok(client.get(f"{url}/render", query))["widgets"]
    return [each["block"]["rows"] if "block" in each else each["error"] for each in widgets]
