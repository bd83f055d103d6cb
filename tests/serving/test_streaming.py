"""The first words arrive while the provider is still holding back the rest."""

from types import SimpleNamespace

import pytest

from tests.support.fake_providers import Call, Gate
from tests.support.services import documented_nginx, free_port


def assert_streams(chat, provider, conversation):
    gate = Gate()
    provider.queue(Call("demo__list_customer", {"limit": 1}), ["First, ", gate, "then."])
    stream = chat.send(conversation).until("First, ")
    gate.open()
    answer = stream.rest()
    assert (answer.text, answer.types[-1]) == ("First, then.", "message_end")
    assert len(answer.results[0]["rows"]) == 1


@pytest.mark.parametrize("kind", ["gunicorn", "runserver"])
def test_under_wsgi(site, chat_at, fake_provider, kind):
    server = site.serve(kind)
    assert_streams(chat_at(server), fake_provider, kind)
    server.kill()


def test_under_daphne_behind_the_documented_nginx(site, chat_at, fake_provider, tmp_path):
    server, port = site.serve(), free_port()
    with documented_nginx(tmp_path, port, [server.port]):
        proxy = SimpleNamespace(url=f"http://127.0.0.1:{port}")
        assert_streams(chat_at(proxy), fake_provider, "nginx")
