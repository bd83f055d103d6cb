from datetime import timedelta

from django.db.models import Model
from django.utils import timezone

from copilot import conf
from copilot.attachments.keeping import delete_abandoned
from copilot.conversations.models import Conversation
from copilot.learning.models import ReviewRequest
from copilot.preferences.models import Failover, ProviderFailure
from mcp_tools.approvals.models import Proposal
from mcp_tools.audit.models import AuditEntry
from mcp_tools.oauth.models import Connection
from mcp_tools.setting import Setting
from usage import jobs

# A period, a table, and the field from which a row's age is counted.
POLICIES: list[tuple[Setting[int], type[Model], str]] = [
    (conf.AUDIT_RETENTION_DAYS, AuditEntry, "created_at"),
    (conf.AUDIT_RETENTION_DAYS, Failover, "created_at"),
    (conf.CONVERSATION_RETENTION_DAYS, Conversation, "updated_at"),
    (conf.CONVERSATION_RETENTION_DAYS, ProviderFailure, "created_at"),  # it may quote a message
    (conf.CONVERSATION_RETENTION_DAYS, ReviewRequest, "created_at"),
    (conf.CARD_RETENTION_DAYS, Proposal, "expires_at"),
    (conf.AUDIT_RETENTION_DAYS, Connection, "token__expires_at"),
]


def prune() -> dict[str, int]:
    """Returns how many rows went, for each table that has a period."""
    delete_abandoned()
    # The old values that an undo would restore may be masked, so they are kept no longer than that.
    Proposal.objects.filter(undo_until__lt=timezone.now()).exclude(undo_json="").update(
        undo_json=""
    )
    deleted, until = {}, jobs.deadline()
    for period, model, field in POLICIES:
        if (days := period.get()) > 0:
            cutoff = timezone.now() - timedelta(days=days)
            old = model._base_manager.filter(**{f"{field}__lt": cutoff})
            deleted[model._meta.label] = jobs.delete_in_batches(old, until)
    return deleted
