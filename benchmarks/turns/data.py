"""The benchmark's people and records. Import it once Django is set up."""

import threading
from unittest import mock

from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.test import Client

import mcp_tools
from benchmarks.turns.provider import PIECES
from demo.models import Customer, Rep, Task
from demo.seed.logins import REPS
from mcp_tools.policy.models import ToolRule
from usage import rollups
from usage.models import ModelCall, QuotaRule

USERS = 250


def prepare():
    """Reps with 25 tasks each, under a matrix rule and a quota. Returns each one's headers."""
    call_command("migrate", verbosity=0)
    call_command("seed_demo", verbosity=0)
    reps = Group.objects.get(name=REPS)
    ToolRule.objects.create(pattern="demo.delete_*", group=reps, effect="deny")
    QuotaRule.objects.create(scope="global", period="month", max_tokens=10**12)
    headers = []
    for number in range(USERS):
        user = User.objects.create(username=f"rep{number}", is_staff=True)
        user.groups.add(reps)
        rep = _copy(Rep, user_id=user.pk, name=f"Rep {number}")
        rep.save()
        customer = _copy(Customer, rep_id=rep.pk, name=f"Customer {number}")
        customer.save()
        Task.objects.bulk_create([_copy(Task, customer_id=customer.pk) for _ in range(25)])
        client = Client()
        client.force_login(user)
        headers.append(
            {
                "Authorization": f"Bearer {mcp_tools.issue_token(user)}",
                "Cookie": f"sessionid={client.cookies['sessionid'].value}",
            }
        )
    _analyze()
    return headers


def queries_of_a_turn(headers):
    """On every thread of this process, but for the heartbeat's, which go by the clock."""
    queries, execute = [], CursorWrapper.execute

    def counted(cursor, sql, params=None):
        if threading.current_thread().name != "copilot-heartbeat":
            queries.append(sql)
        return execute(cursor, sql, params)

    with mock.patch.object(CursorWrapper, "execute", counted):
        for conversation in ("queries-first", "queries-counted"):
            queries.clear()
            body = {"message": "0", "conversationId": conversation}
            client = Client(headers={**headers, "Host": "localhost"})
            answer = client.post("/embed/v1/chat", body, "application/json").getvalue()
            assert answer.count(b"word ") == PIECES, answer
    return len(queries)


def grow_ledger(rows):
    """Copy its rows, spread over the last 30 days, until it has this many."""
    skipped = {"id", "day", "rolled_up"}
    names = [field.column for field in ModelCall._meta.fields if field.column not in skipped]
    columns, table = ", ".join(map(connection.ops.quote_name, names)), ModelCall._meta.db_table
    while (missing := rows - ModelCall.objects.count()) > 0:
        connection.cursor().execute(
            f"INSERT INTO {table} (day, rolled_up, {columns}) "
            f"SELECT CURRENT_DATE - MOD(id, 30)::int, false, {columns} FROM {table} LIMIT {missing}"
        )
    rollups.roll_up()
    _analyze()


def _copy(model, **changes):
    return model(**{**model.objects.values().first(), "id": None, **changes})


def _analyze():
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would have
