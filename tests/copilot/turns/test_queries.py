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
        queries.append(sql)
        return execute(cursor, sql, params)

    monkeypatch.setattr(CursorWrapper, "execute", counted)
    assert take_turn().text == "Two of three."
    # The watch for stopped turns runs by the clock, and SQLite alone says BEGIN in this way.
    own = [sql for sql in queries if 'NOT "copilot_turn"."is_stop_requested"' not in sql]
    own = [sql for sql in own if '"copilot_mcp_token"."revoked_at" IS NULL' not in sql]
    own = [sql for sql in own if not sql.startswith("BEGIN")]
    assert len(own) == 30, "\n".join(own)
