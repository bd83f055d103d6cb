import json
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Annotated, Literal

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from typing_extensions import TypedDict

from copilot import conf
from copilot.blocks.spec import Spec
from mcp_tools import Caller
from mcp_tools.api import described_as
from mcp_tools.versioned import VersionedRows

MAX_TEXT_CHARS = 300
MAX_COMMENT_CHARS = 1000
REVIEW = "copilot.review_questions"


class MemoryJson(TypedDict):
    id: str
    text: str
    source: Annotated[str, described_as(Literal["learned", "saved"])]
    createdAt: datetime


class CardResponse(models.TextChoices):
    APPROVED = "approved", _("approved")
    CANCELLED = "cancelled", _("cancelled")


def memory_cutoff() -> datetime:
    """What was last seen before this no longer counts."""
    return timezone.now() - timedelta(days=conf.MEMORY_DAYS.get())


class Signal(models.Model):
    """One decision. It holds the action's name, and none of its arguments."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    tenant = models.CharField(max_length=255, blank=True)
    action = models.CharField(max_length=255)
    outcome = models.CharField(max_length=16, choices=CardResponse)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name = _("decision on a card")
        verbose_name_plural = _("decisions on cards")
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.action}: {self.outcome}"


class Rating(models.Model):
    turn = models.OneToOneField("copilot.Turn", models.CASCADE, primary_key=True, related_name="+")
    value = models.CharField(max_length=8, choices=[("up", "up"), ("down", "down")])
    comment = models.TextField(blank=True)  # no page shows it; a reviewer gets a copy by consent
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name = _("rating")
        verbose_name_plural = _("ratings")
        default_permissions = ()

    def __str__(self) -> str:
        return self.value


class ReviewRequestQuerySet(models.QuerySet["ReviewRequest"]):
    def waiting(self) -> "ReviewRequestQuerySet":
        return self.filter(status=ReviewRequest.Status.OPEN)


class ReviewRequest(models.Model):
    """A copy of all that an asker agreed to show a reviewer. It goes when its turn does."""

    class Status(models.TextChoices):
        OPEN = "open"
        VERIFIED = "verified"
        FIXED = "fixed"  # in another way, such as by a new metric
        DISMISSED = "dismissed"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    tenant = models.CharField(max_length=255, blank=True)
    turn = models.OneToOneField("copilot.Turn", models.CASCADE, related_name="+")
    question = models.TextField()
    comment = models.TextField(blank=True)
    specs = models.TextField(default="[]")  # JSON as text, since a JSON column reorders keys
    group = models.UUIDField(db_index=True)  # the same for questions that are alike
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    verified = models.ForeignKey(
        "copilot.VerifiedQuestion", models.SET_NULL, null=True, related_name="+"
    )
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    objects = ReviewRequestQuerySet.as_manager()

    class Meta:
        verbose_name = _("question to review")
        verbose_name_plural = _("questions to review")
        default_permissions = ()
        indexes = [models.Index(fields=["tenant", "status"], name="copilot_review_waiting")]

    def __str__(self) -> str:
        # The admin shows this to whoever deletes the asker.
        return f"#{self.pk}"

    def load_specs(self) -> list[Spec]:
        return [Spec.model_validate(spec) for spec in json.loads(self.specs)]


class ReviewQueue(ReviewRequest):
    """The admin registers this proxy, so that deleting a user needs no permission on the queue."""

    class Meta:
        proxy = True
        verbose_name = _("question to review")
        verbose_name_plural = _("questions to review")
        default_permissions = ()
        permissions = [("review_questions", "Can review and verify the questions that users send")]


class MemoryQuerySet(models.QuerySet["Memory"]):
    def of(self, caller: Caller) -> "MemoryQuerySet":
        return self.filter(user=caller.user, tenant=caller.tenant)

    def active(self) -> "MemoryQuerySet":
        """Leave out what is archived or is due to be, so that no worker is needed."""
        due = models.Q(source=Memory.Source.LEARNED, reinforced_at__lt=memory_cutoff())
        return self.filter(archived_at=None).exclude(due)

    def active_for(self, caller: Caller) -> list["Memory"]:
        """The top one first: what the user said outranks what was inferred."""
        # Sifted in Python: this runs at every turn, for few rows, and mostly for none.
        since = memory_cutoff()
        found = MEMORIES.of(caller)
        active = [m for m in found if m.source == m.Source.SAVED or m.reinforced_at >= since]
        return sorted(active, key=attrgetter("source", "strength", "reinforced_at"), reverse=True)


class Memory(models.Model):
    class Source(models.TextChoices):
        LEARNED = "learned"
        SAVED = "saved"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    tenant = models.CharField(max_length=255, blank=True)
    source = models.CharField(max_length=16, choices=Source)
    text = models.CharField(max_length=MAX_TEXT_CHARS, blank=True)  # a saved one's
    action = models.CharField(max_length=255, blank=True)  # a learned one's, with its outcome
    outcome = models.CharField(max_length=16, choices=CardResponse, blank=True)
    strength = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)
    reinforced_at = models.DateTimeField(default=timezone.now)
    archived_at = models.DateTimeField(null=True)

    objects = MemoryQuerySet.as_manager()

    class Meta:
        verbose_name = _("memory")
        verbose_name_plural = _("memories")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["user", "tenant", "text", "action", "outcome"], name="copilot_memory_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.source} memory {self.pk}"

    @property
    def wording(self) -> str:
        if self.source == self.Source.SAVED:
            return self.text
        if self.outcome == CardResponse.APPROVED:
            template = gettext("Has often approved the action %(action)s.")
        else:
            template = gettext("Has often cancelled the action %(action)s. Propose it with care.")
        return template % {"action": self.action}

    def as_json(self) -> MemoryJson:
        return {
            "id": str(self.pk),
            "text": self.wording,
            "source": self.source,
            "createdAt": self.created_at,
        }


MEMORIES = VersionedRows(
    Memory, lambda user, tenant: models.Q(user=user, tenant=tenant, archived_at=None)
)
