import pytest

URL = "/api/admin/copilot/verified"
QUESTION = "Qual é o total por situação?"
BY_STATUS = {"model": "shop.invoice", "measures": ["total__sum"], "by": ["status"]}


@pytest.fixture
def operator(transactional_db, api, root, shop):
    root.first_name, root.last_name = "Rita", "Reis"
    root.save()
    return api(root, scopes=["admin"])


@pytest.fixture
def verify(operator):
    """The route's JSON for a spec, which is by default a table of `BY_STATUS`."""

    def verify(question=QUESTION, starter=None, **spec):
        block = {"type": "table", **(spec or {"query": BY_STATUS})}
        return operator.post(URL, {"question": question, "block": block, "starter": starter}).json()

    return verify
