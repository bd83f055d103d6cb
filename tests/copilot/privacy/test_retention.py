from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.core.management import call_command
from django.utils import timezone

from copilot.tasks import prune_copilot
from tests.copilot.privacy.belongings import belongings


def gone(rows):
    return {m._meta.label for m, row in rows.items() if not m.objects.filter(pk=row.pk).exists()}


@pytest.mark.parametrize(
    ("setting", "tables"),
    [
        ("COPILOT_AUDIT_RETENTION_DAYS", {"copilot_mcp.AuditEntry", "copilot.Failover"}),
        ("COPILOT_CONVERSATION_RETENTION_DAYS", {"copilot.Conversation", "copilot.Turn"}),
        ("COPILOT_CARD_RETENTION_DAYS", {"copilot_mcp.Proposal"}),
    ],
)
def test_a_period_takes_only_the_old_rows_of_its_tables(ana, bruno, settings, setting, tables):
    old = belongings(ana, "old")
    with time_machine.travel(timezone.now() + timedelta(days=31)):
        recent = belongings(bruno, "recent")
        call_command("prune_copilot", stdout=StringIO())
        assert gone(old) == set()

        setattr(settings, setting, 30)
        prune_copilot()
    assert tables <= gone(old)
    assert not gone(old) & {"copilot_usage.ModelCall", "copilot_mcp.Token"}
    assert gone(recent) == set()
