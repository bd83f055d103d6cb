"""Input far past each limit, sent to a server that the system would not let grow by much."""

import json

import psutil
import pytest

from tests.support.fake_providers import Call, Gate
from tests.support.live_chat import LiveChat

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="only Linux caps another's memory")

MEGABYTE = 1024 * 1024
ROOM = 300 * MEGABYTE  # each new thread's stack counts too
MANY_ROWS = "FROM demo_invoiceline a, demo_invoiceline b, demo_invoiceline c"


def doubled(times):
    """A table `t` whose one text is `2 ** times` bytes long, from a short query."""
    texts = f"SELECT 'x' AS s, 0 AS n UNION ALL SELECT s || s, n + 1 FROM d WHERE n < {times}"
    return f"WITH RECURSIVE d AS ({texts}), t AS (SELECT s FROM d WHERE n = {times})"


@pytest.fixture(scope="module")
def server(site, token):
    server = site.serve(
        COPILOT_TURNS_PER_MINUTE=8,
        COPILOT_CONCURRENT_TURNS=4,
        # Daphne parses a form in memory before Django sees it, so a larger one would pass the cap.
        COPILOT_MAX_IMAGE_BYTES=MEGABYTE,
        COPILOT_MAX_FILE_BYTES=MEGABYTE,
    )
    with LiveChat(server.url, token).http as http:
        assert http.get("/api/copilot/provider-config").is_success  # loads the views
    process = psutil.Process(server.process.pid)
    cap = process.memory_info().data + ROOM
    process.rlimit(psutil.RLIMIT_DATA, (cap, cap))
    yield server
    assert "MemoryError" not in server.log()


@pytest.fixture
def chat(server, chat_at):
    return chat_at(server)


def run_sql(chat, sql):
    call = {"name": "query_db", "args": {"sql": sql}}
    return chat.http.post("/embed/v1/tool-call", json=call).json()["result"]


@pytest.mark.parametrize(
    ("field", "make_value", "setting"),
    [
        ("message", lambda: "x" * 16 * MEGABYTE, "MCP_TOOLS_MAX_BODY_BYTES"),
        ("message", lambda: "x" * 32_001, "COPILOT_MAX_MESSAGE_CHARS"),
        ("attachments", lambda: list("abcde"), "COPILOT_MAX_IMAGES"),
    ],
)
def test_a_request_past_a_limit(chat, field, make_value, setting):
    response = chat.http.post("/embed/v1/chat", json={"message": "Hi", field: make_value()})
    assert response.is_client_error
    assert setting in response.text


def test_an_image_past_the_limit(chat):
    response = chat.http.post("/embed/v1/attachments", files={"file": b"x" * 16 * MEGABYTE})
    assert (response.status_code, "COPILOT_MAX_IMAGE_BYTES" in response.text) == (413, True)


@pytest.mark.parametrize(
    ("sql", "setting"),
    [
        pytest.param("SELECT 1" + " + 1" * 100_000, "MCP_TOOLS_SQL_MAX_CHARS", id="long"),
        pytest.param(f"SELECT {'(' * 9000}1{')' * 9000}", "MCP_TOOLS_SQL_MAX_DEPTH", id="deep"),
        pytest.param(f"{doubled(17)} SELECT s FROM t", "MCP_TOOLS_MAX_CELL_BYTES", id="cell"),
        pytest.param(f"{doubled(33)} SELECT s FROM t", "MCP_TOOLS_SQL_MAX_VALUE_BYTES", id="value"),
        pytest.param(
            f"{doubled(15)} SELECT s {MANY_ROWS}, t", "MCP_TOOLS_MAX_RESULT_BYTES", id="result"
        ),
    ],
)
def test_a_query_past_a_limit(chat, sql, setting):
    assert setting in run_sql(chat, sql)["message"]


def test_millions_of_rows_are_cut_and_marked(chat):
    result = run_sql(chat, f"SELECT a.id {MANY_ROWS}")
    assert (len(result["rows"]), result["truncated"]) == (1000, True)


def test_calls_past_a_steps_limit_are_not_run(chat, fake_provider):
    fake_provider.queue([Call("demo__list_team")] * 40, "Done.")
    results = chat.send("calls").rest().results
    refused = [result for result in results if "COPILOT_MAX_CALLS_PER_STEP" in json.dumps(result)]
    assert (len(results), len(refused)) == (40, 8)


def test_turns_past_a_users_limits(site, server, chat_at, fake_provider):
    chat, gate = chat_at(server, site.token("bruno")), Gate()
    fake_provider.answer = [gate, "Done."]
    streams = [chat.send(f"turn-{number}") for number in range(5)]
    assert "COPILOT_CONCURRENT_TURNS" in streams.pop().response.text
    gate.open()
    assert {stream.rest().text for stream in streams} == {"Done."}

    # The count may start again once, when a new minute begins.
    replies = (chat.http.post("/embed/v1/chat", json={"message": "Hi"}) for _ in range(20))
    assert "COPILOT_TURNS_PER_MINUTE" in next(r for r in replies if r.status_code == 429).text
