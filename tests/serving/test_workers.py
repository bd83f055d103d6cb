"""A turn that runs in one process, as seen from another."""

import asyncio
import json

import aiohttp
import pytest

from copilot.testing import Answer
from tests.support.fake_providers import Gate
from tests.support.services import free_port


@pytest.fixture(scope="module")
def workers(site, redis_url):
    return [site.serve(REDIS_URL=redis_url) for _ in range(2)]


@pytest.fixture(scope="module")
def worker_whose_redis_is_away(site):
    return site.serve(REDIS_URL=f"redis://127.0.0.1:{free_port()}/0")


def test_a_client_rejoins_through_another_worker_and_misses_nothing(
    workers, chat_at, fake_provider
):
    first, second = map(chat_at, workers)
    gates = [Gate(), Gate()]
    fake_provider.queue(["One ", gates[0], "two ", gates[1], "three."])
    dropped = first.send("rejoin").until("One ")
    dropped.response.close()
    gates[0].open()
    # Only Redis can know of these words, since the turn has not ended.
    rejoined = second.rejoin("rejoin", dropped.events[-1]["seq"]).until("two ")
    gates[1].open()
    assert Answer(dropped.events + rejoined.rest().events).text == "One two three."


def test_without_redis_chat_rejoining_and_stop_still_work(
    workers, worker_whose_redis_is_away, chat_at, fake_provider
):
    alone, other = chat_at(worker_whose_redis_is_away), chat_at(workers[0])
    gate = Gate()
    fake_provider.queue(["One ", gate, "two."], ["Going ", Gate(), "on."])
    started = alone.send("away").until("One ")
    rejoined = other.rejoin("away", started.events[-1]["seq"])
    gate.open()
    assert (started.rest().text, rejoined.rest().text) == ("One two.", "two.")

    running = alone.send("away").until("Going ")
    assert other.http.post("/embed/v1/conversations/away/stop").json() == {"stopped": True}
    assert running.rest().data("warning")[0]["code"] == "stopped"
    fake_provider.wait_for_hang_up()


def talk(server, script):
    async def run():
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{server.url}/embed/v1/socket") as socket,
        ):
            return await script(socket)

    return asyncio.run(run())


async def read_turn(socket):
    texts = []
    while (text := await socket.receive_str(timeout=60)) != "[DONE]":
        texts.append(text)
    return Answer([json.loads(text) for text in texts])


def test_a_websocket_carries_the_same_events(workers, token, fake_provider):
    fake_provider.queue(["Hello ", "there."], ["Going ", Gate(), "on."])

    async def script(socket):
        await socket.send_json({"token": token})
        assert (await socket.receive_json(timeout=60))["type"] == "ready"
        await socket.send_json({"message": "Hi", "conversationId": "ws"})
        first = await read_turn(socket)
        await socket.send_json({"rejoin": {"conversationId": "ws"}})
        again = await read_turn(socket)
        await socket.send_json({"message": ""})
        refused = await socket.receive_json(timeout=60)
        await socket.send_json({"message": "More", "conversationId": "ws"})
        await socket.send_json({"stop": {"conversationId": "ws"}})
        return first, again, refused, await read_turn(socket)

    first, again, refused, stopped = talk(workers[0], script)
    assert first.types == again.types == ["following", "text_delta", "usage", "message_end"]
    assert first.text == again.text == "Hello there."
    assert (refused["type"], refused["data"]["status"]) == ("refused", 400)
    assert stopped.data("warning")[0]["code"] == "stopped"


def test_a_websocket_that_has_carried_its_limit_is_closed_and_a_new_one_goes_on(
    site, token, fake_provider
):
    server = site.serve(COPILOT_MAX_TURN_BYTES=50_000)
    text = "word " * 6000
    fake_provider.queue(text)
    rejoin = {"token": token, "rejoin": {"conversationId": "long"}}

    async def fill(socket):
        await socket.send_json({"token": token, "message": "Hi", "conversationId": "long"})
        await read_turn(socket)
        await socket.send_json(rejoin)
        crossing = await read_turn(socket)
        await socket.send_json(rejoin)
        return crossing.text, (await socket.receive(timeout=60)).data

    async def go_on(socket):
        await socket.send_json(rejoin)
        return (await read_turn(socket)).text

    assert talk(server, fill) == (text, 4429)
    assert talk(server, go_on) == text


@pytest.mark.parametrize("opening", [{"token": "mcp_wrong"}, {"message": "Hi"}, "nonsense"])
def test_a_websocket_that_does_not_sign_in_first_is_closed(workers, fake_provider, opening):
    async def script(socket):
        await socket.send_json(opening)
        return [await socket.receive(timeout=60) for _ in range(2)]

    refusal, closing = talk(workers[0], script)
    assert (refusal.json()["type"], closing.data) == ("refused", 4401)
    assert fake_provider.requests == []
