import uuid
from typing import Any

from django.conf import settings
from django.db import models, router
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from mcp_tools import Caller

# A key goes into URLs and a header as it is.
CONVERSATION_KEY = r"[A-Za-z0-9_-][A-Za-z0-9_.:@~-]*"


def cascade_unread(collector: Any, field: Any, turns: Any, using: str) -> None:
    """`CASCADE`, without loading what the turns hold.

    Django loads whole rows for the admin's confirmation page, and for any `post_delete` receiver
    that listens to every model.
    """
    models.CASCADE(collector, field, turns.defer("message", "answer", "events", "messages"), using)


# Otherwise Django runs the query before the handler can narrow it.
cascade_unread.lazy_sub_objs = True  # type: ignore[attr-defined]


class ConversationQuerySet(models.QuerySet["Conversation"]):
    def of(self, caller: Caller) -> "ConversationQuerySet":
        return self.filter(user=caller.user, tenant=caller.tenant)


class Conversation(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    tenant = models.CharField(max_length=255, blank=True)
    key = models.CharField(max_length=64)  # the id that its user's clients know it by
    title = models.CharField(max_length=200, blank=True)
    is_archived = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    # Turns that began before this `seq` are no longer sent to the model.
    history_from = models.BigIntegerField(default=0)

    objects = ConversationQuerySet.as_manager()

    class Meta:
        verbose_name = _("conversation")
        verbose_name_plural = _("conversations")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["user", "tenant", "key"], name="copilot_conversation_key"
            )
        ]
        indexes = [
            models.Index(fields=["user", "tenant", "-updated_at"], name="copilot_latest_first")
        ]

    def __str__(self) -> str:
        return self.key

    def replace_from(self, seq: int) -> None:
        """Take the turns from this `seq` on out of the model's history. The transcript has them."""
        self.turns.filter(first_seq__gte=seq).update(is_replaced=True)
        # The turns that were dropped to make room for these fit again.
        self.history_from = 0
        self.save(update_fields=["history_from"])


class TurnManager(models.Manager["Turn"]):
    def get_queryset(self) -> models.QuerySet["Turn"]:
        """From the primary, since a replica may lack a turn, or still show it as running."""
        return super().get_queryset().using(self._db or router.db_for_write(self.model))


class Turn(models.Model):
    """A question or a decision, with all that followed. While it runs, it holds the lease."""

    class Status(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        STOPPED = "stopped"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    conversation = models.ForeignKey(
        Conversation, cascade_unread, related_name="turns", db_index=False
    )
    request_id = models.CharField(max_length=128, blank=True)
    message = models.TextField(blank=True)  # empty for a decision
    message_id = models.CharField(max_length=64, blank=True)  # what an AG-UI client calls it
    # Its message, or an earlier one, was edited or asked again. The model no longer sees it.
    is_replaced = models.BooleanField(default=False)
    attachments = models.JSONField(default=list)
    answer = models.TextField(blank=True)  # for searching
    # Both are JSON kept as text, because a JSON column reorders keys and refuses NUL.
    events = models.TextField(default="[]")  # what the user saw
    messages = models.TextField(default="[]")  # what the model sees
    # What it read, as `TurnReads`. Empty for a turn of version 0.1.0 until it is next opened.
    reads = models.TextField(blank=True)
    first_seq = models.BigIntegerField()
    last_seq = models.BigIntegerField()
    status = models.CharField(max_length=16, choices=Status, default=Status.RUNNING)
    is_stop_requested = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    lease_expires_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)

    objects = TurnManager()

    class Meta:
        verbose_name = _("turn")
        verbose_name_plural = _("turns")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["conversation", "first_seq"], name="copilot_turn_order")
        ]
        indexes = [models.Index(fields=["status", "lease_expires_at"], name="copilot_turn_running")]

    def __str__(self) -> str:
        return str(self.id)

    @property
    def is_running(self) -> bool:
        return self.status == self.Status.RUNNING
