import threading

import pytest
from django.db.backends.utils import CursorWrapper

from copilot.testing import Answer
from tests.support.fake_providers import Call
from usage.models import QuotaRule

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_turn_with_one_tool_call_makes_few_queries(api, ana, shop, fake_provider, monkeypatch):
    QuotaRule.objects.create(scope="global", period="month", max_tokens=10**9)
    client = api(ana)

    def take_turn():
        fake_provider.queue(Call("shop__list_invoice", {"limit": 2}), "Two of three.")
        return Answer.from_response(client.post("/embed/v1/chat", {"message": "Invoices?"}))

    take_turn()
    queries = []
    execute = CursorWrapper.execute

    def counted(cursor, sql, params=None):  # on every thread, unlike Django's own counter
        if threading.current_thread().name != "copilot-heartbeat":  # which goes by the clock
            queries.append(sql)
        return execute(cursor, sql, params)

    monkeypatch.setattr(CursorWrapper, "execute", counted)
    assert take_turn().text == "Two of three."
    own = [sql for sql in queries if not sql.startswith("BEGIN")]  # SQLite alone says it so
    assert len(own) <= 20, "\n".join(own)
