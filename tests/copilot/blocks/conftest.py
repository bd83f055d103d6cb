import pytest

from copilot.testing import ask, call, scripted_model

BY_STATUS = "SELECT status, SUM(total) AS amount FROM shop_invoice GROUP BY status ORDER BY status"


@pytest.fixture(autouse=True)
def _turns_and_tools_run_on_other_threads(transactional_db):
    pass


@pytest.fixture
def show(ana, shop):
    """A turn of Ana's in which the model calls one tool."""

    def show(tool, **args):
        with scripted_model(call(tool, **args), "There."):
            return ask(ana, "Show me")

    return show


@pytest.fixture
def run(api, ana, shop):
    """The JSON that a client gets for a spec, which is a table unless it says otherwise."""

    def run(user=ana, filters=(), values=None, url_query="", **spec):
        body = {"block": {"type": "table", **spec}, "filters": filters, "values": values or {}}
        answer = api(user).post(f"/embed/v1/blocks/run{url_query}", body).json()
        return answer.get("block", answer)

    return run
