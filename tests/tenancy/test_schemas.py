"""django-tenants, under a real server, since it replaces the database backend."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.live_cards import approve, call_tool, client_of
from tests.support.servers import Site

pytestmark = pytest.mark.live

CSRF = "x" * 32


@pytest.fixture(scope="module")
def tenants(postgres, tmp_path_factory):
    """One signed-in user's browser on each of two domains, with the launcher's token there."""
    settings = "tests.tenancy.schemas.settings"
    site = Site(tmp_path_factory.mktemp("schemas"), postgres.create_database(), settings, {})
    session = site.python("from tests.tenancy.schemas.set_up import set_up; print(set_up())")
    server = site.serve()
    cookies = {"Cookie": f"sessionid={session.split()[-1]}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
    try:
        with (
            client_of(server, Host="north.test", **cookies) as north,
            client_of(server, Host="south.test", **cookies) as south,
        ):
            for client in (north, south):
                token = client.post("/embed/session").json()["token"]
                client.headers["Authorization"] = f"Bearer {token}"
            yield north, south
    finally:
        site.close()


def names(client):
    return [row["name"] for row in call_tool(client, "crm.list_lead")["rows"]]


def stages(client):
    return call_tool(client, "query_db", sql="SELECT stage FROM crm_lead ORDER BY id")["rows"]


def test_tenants_that_share_threads_and_connections_each_read_their_own(tenants):
    with ThreadPoolExecutor(8) as pool:
        seen = list(pool.map(names, tenants * 10))
    assert seen == [["Acme", "Only north"], ["Acme", "Only south"]] * 10


def test_a_card_stays_in_its_tenant_when_the_user_switches(tenants):
    north, south = tenants
    card = call_tool(north, "crm.update_lead", id=1, stage="won")["confirm"]
    page = f"/embed/approve/{card['id']}/"
    assert approve(south, card)["error"] == "not_found"
    assert south.post(page, data={"decision": "approve"}).status_code == 404
    assert north.get(page).status_code == 200

    # North's token, sent to south's domain, where the middleware selects south's schema.
    body = {"confirm": {"id": card["id"], "approved": True}}
    assert (
        '"applied"' in north.post("/embed/v1/chat", json=body, headers={"Host": "south.test"}).text
    )
    assert (stages(north), stages(south)) == ([["won"], ["new"]], [["new"], ["new"]])
    assert south.get("/embed/v1/conversations").json()["conversations"] == []
