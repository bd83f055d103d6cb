import re
import threading
from datetime import date
from decimal import Decimal

import pytest
from django.db import connection

import mcp_tools
from mcp_tools.audit.models import AuditEntry
from tests.shop.models import Tag
from tests.support.services import wait_until

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("registry")]


def call(client, name, **args):
    response = client.post("/embed/v1/tool-call", {"name": name, "args": args})
    assert response.status_code == 200
    return response.json()


@pytest.mark.parametrize("name", ["shop.get_invoice", "shop__get_invoice"])
def test_either_spelling_runs_and_is_audited_under_one(api, ana, shop, name):
    answer = call(api(ana), name, id=shop.paid.pk)
    assert (set(answer), answer["result"]["number"]) == ({"ok", "result", "ms"}, "A-1")
    entry = AuditEntry.objects.get()
    assert (entry.user, entry.tool, entry.outcome) == (ana, "shop.get_invoice", "ok")
    assert entry.arguments == f'{{"id":{shop.paid.pk}}}'


def test_a_function_is_described_and_validated_by_its_signature(api, ana):
    @mcp_tools.tool(risk="read", namespace="shop")
    def quote(caller, day: date, amount: Decimal, copies: int = 1):
        """Price an order."""
        return {"for": caller.user.username, "day": day, "total": amount * copies}

    client = api(ana)
    tools = {tool["name"]: tool for tool in client.get("/embed/v1/tools").json()["tools"]}
    assert tools["shop__quote"]["description"] == "Price an order."
    assert tools["shop__quote"]["input_schema"]["required"] == ["day", "amount"]
    result = call(client, "shop.quote", day="2026-03-01", amount="0.10", copies=3)["result"]
    assert result == {"for": "ana", "day": "2026-03-01", "total": "0.30"}
    refused = call(client, "shop.quote", day="soon", amount=1)
    assert (refused["ok"], refused["result"]["message"][:4]) == (False, "day:")


def test_a_secret_argument_of_a_read_stays_out_of_the_log(api, ana):
    mcp_tools.tool(risk="read", name="shop.track")(lambda caller, parcel, api_key: "on its way")
    assert call(api(ana), "shop.track", parcel="P-1", api_key="hunter2")["ok"]
    assert AuditEntry.objects.get().arguments == '{"parcel":"P-1","api_key":"***"}'


def test_names_that_providers_would_refuse_are_made_valid_and_distinct(api, ana):
    names = ["a.b__c", "a__b.c", "loja.preço", f"x.{'long' * 20}1", f"x.{'long' * 20}2"]
    for name in names:
        mcp_tools.tool(risk="read", name=name)(lambda caller, name=name: name)
    client = api(ana)
    listed = [tool["name"] for tool in client.get("/embed/v1/tools").json()["tools"]]
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in listed)
    assert [call(client, name)["result"] for name in listed[-5:]] == names


def test_only_a_tool_error_is_told_to_the_caller(api, ana, caplog):
    @mcp_tools.tool(risk="read", name="shop.fail")
    def fail(caller, politely: bool):
        raise mcp_tools.ToolError("Closed today.") if politely else OSError("db.internal:5432")

    assert call(api(ana), "shop.fail", politely=True)["result"]["message"] == "Closed today."
    assert "db.internal" not in str(call(api(ana), "shop.fail", politely=False))
    assert "db.internal" in caplog.text
    assert set(AuditEntry.objects.values_list("outcome", flat=True)) == {"failed"}


def test_a_hung_tool_is_abandoned_and_cannot_write_afterwards(api, ana, settings):
    settings.MCP_TOOLS_TIMEOUT_MS = 1000
    released, finished = threading.Event(), threading.Event()

    @mcp_tools.tool(risk="read", name="shop.hang")
    def hang(caller):
        released.wait(60)
        try:
            Tag.objects.create(name="late")
        finally:
            finished.set()

    result = call(api(ana), "shop.hang")["result"]
    assert "MCP_TOOLS_TIMEOUT_MS" in result["message"]
    released.set()
    assert finished.wait(30)
    assert not Tag.objects.exists()
    assert list(AuditEntry.objects.values_list("error", flat=True)) == ["timeout"]


def test_a_hung_query_is_cancelled(api, ana, settings):
    settings.MCP_TOOLS_TIMEOUT_MS = 1000
    ended = []

    @mcp_tools.tool(risk="read", name="shop.count_for_ever")
    def count_for_ever(caller):
        endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
        try:
            connection.cursor().execute(f"{endless} SELECT COUNT(*) FROM n")
        except Exception as error:
            ended.append(error)

    assert call(api(ana), "shop.count_for_ever")["result"]["error"] == "timeout"
    wait_until(lambda: ended)
    assert re.search("interrupted|cancel", str(ended[0]))


def test_one_users_slow_tools_leave_threads_for_the_others(api, ana, bruno):
    released, running = threading.Event(), []

    @mcp_tools.tool(risk="read", name="shop.wait")
    def wait(caller):
        running.append(caller.user)
        released.wait(60)

    def call_and_close(client):
        call(client, "shop.wait")
        connection.close()

    threads = [threading.Thread(target=call_and_close, args=[api(ana)]) for _ in range(6)]
    try:
        for thread in threads:
            thread.start()
        wait_until(lambda: len(running) == 2)
        assert call(api(bruno), "shop.list_product")["ok"]
        assert len(running) == 2
    finally:
        released.set()
        for thread in threads:
            thread.join()
    assert len(running) == 6
