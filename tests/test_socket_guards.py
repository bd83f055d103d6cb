"""The walk of `test_route_guards`, over WebSockets."""

import json

import pytest
from asgiref.testing import ApplicationCommunicator

from copilot.asgi import wrap
from copilot.privacy.export import export
from copilot.privacy.subjects import Subject
from copilot.transports.socket import UNAUTHORIZED, Envelope
from mcp_tools.runtime import in_database, wait_for
from tests.copilot.privacy.belongings import belongings
from tests.support.cast import grant
from tests.test_route_guards import MARK, identifiers, routes

pytestmark = pytest.mark.django_db(transaction=True)
SOCKET = "/embed/v1/socket"


async def the_host(scope, receive, send):
    await send({"type": "websocket.close"})


async def talk(path, *messages):
    """All that the server sends, from its handshake to its answer to the last message."""
    socket = ApplicationCommunicator(wrap(the_host), {"type": "websocket", "path": path})
    await socket.send_input({"type": "websocket.connect"})
    heard = [await socket.receive_output(30)]
    for message in messages:
        if callable(message):  # something that happens while the socket is open
            await in_database(message)
            continue
        await socket.send_input({"type": "websocket.receive", "text": json.dumps(message)})
        heard.append(json.loads((await socket.receive_output(30))["text"]))
        if heard[-1]["data"].get("status") == 401:
            heard.append(await socket.receive_output(30))
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(30)
    return heard


def test_the_launchers_token_opens_no_socket_for_a_user_who_is_not_let_in(client, cleo):
    grant(cleo, "use_copilot")
    client.force_login(cleo)
    token = client.post("/embed/session").json()["token"]
    _handshake, ready, refused = wait_for(
        talk(SOCKET, {"token": token}, cleo.user_permissions.clear, {"message": "Hi"})
    )
    assert (ready["type"], refused["data"]["status"]) == ("ready", 403)


def messages_about(id):
    return {
        "rejoin": {"conversationId": id},
        "stop": {"conversationId": id},
        "confirm": {"id": id, "approved": False},
    }


def test_one_route_accepts_a_socket_and_these_tests_know_all_its_messages():
    handshakes = {route.path: wait_for(talk(route.any_url))[0]["type"] for route in routes()}
    assert [path for path, kind in handshakes.items() if kind == "websocket.accept"] == [SOCKET]
    assert Envelope.model_fields.keys() == {"token", "message", *messages_about("")}


@pytest.mark.parametrize("token", [None, "mcp_made_up"])
def test_without_credentials_every_message_closes_the_socket(token):
    for name, value in {"message": "Hello", **messages_about("c")}.items():
        _accepted, answer, closing = wait_for(talk(SOCKET, {"token": token, name: value}))
        assert (answer["type"], closing["code"]) == ("refused", UNAUTHORIZED)


def test_a_password_change_closes_the_launchers_open_socket(client, ana):
    client.force_login(ana)
    token = client.post("/embed/session").json()["token"]

    def change_password():
        ana.set_password("another")
        ana.save()

    heard = wait_for(talk(SOCKET, {"token": token}, change_password, {"message": "Hello"}))
    assert [one["type"] for one in heard[1:]] == ["ready", "refused", "websocket.close"]


@pytest.mark.parametrize("stranger", ["another user", "the same user in another tenant"])
def test_a_stranger_neither_follows_nor_stops_nor_decides(api, ana, bruno, stranger):
    def statuses(token):
        _accepted, _ready, *answers = wait_for(talk(SOCKET, {"token": token}, *messages))
        return {answer["data"].get("status") for answer in answers}

    user, home = (bruno, "") if stranger == "another user" else (ana, "east")
    ids = set(identifiers(belongings(ana, MARK, home)))
    messages = [{name: value} for id in ids for name, value in messages_about(id).items()]
    before = "".join(export(Subject(ana, home)))
    assert statuses(api(user).token) == {404}
    assert "".join(export(Subject(ana, home))) == before

    messages = [message for message in messages if "stop" in message]
    assert statuses(api(ana, tenant=home).token) == {None, 404}  # the owner's ids are among them
