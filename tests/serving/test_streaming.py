"""The first words arrive while the provider is still holding back the rest."""

import re
import subprocess
from types import SimpleNamespace

import pytest
from django.conf import settings

from tests.support.fake_providers import Call, Gate
from tests.support.services import free_port, require_program, wait_until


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
    nginx, server, port = require_program("nginx", "/usr/sbin/nginx"), site.serve(), free_port()
    manual = (settings.BASE_DIR / "docs/deployment.md").read_text()
    block = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
    block = re.sub(r":80\d\d", f":{server.port}", block).replace(
        "listen 80", f"listen 127.0.0.1:{port}"
    )
    folders = "".join(
        f"{kind}_temp_path {tmp_path};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
        f"http {{ access_log off; gzip on; gzip_types *; {folders} {block} }}"
    )
    with subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as process:
        try:
            wait_until(lambda: (tmp_path / "pid").exists() or process.poll() is not None)
            proxy = SimpleNamespace(url=f"http://127.0.0.1:{port}")
            assert_streams(chat_at(proxy), fake_provider, "nginx")
        finally:
            process.terminate()
