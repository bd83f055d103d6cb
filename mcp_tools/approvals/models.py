import json
import secrets
from typing import Any, cast

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from mcp_tools.approvals.summary import Item, summarize
from mcp_tools.caller import Caller


def new_id() -> str:
    return f"confirm-{secrets.token_hex(12)}"


class ProposalQuerySet(models.QuerySet["Proposal"]):
    def of(self, caller: Caller) -> "ProposalQuerySet":
        return self.filter(user=caller.user, tenant=caller.tenant)

    def without_rows(self) -> "ProposalQuerySet":
        """Enough for `as_card`. The rest can be megabytes."""
        return self.defer("writes_json", "items_json", "undo_json")


class Proposal(models.Model):
    """A validated write, or several, and the card that its user decides on."""

    class Status(models.TextChoices):
        PENDING = "pending", _("waiting for approval")
        RUNNING = "running", _("running")
        APPLIED = "applied", _("applied")
        REJECTED = "rejected", _("rejected")
        EXPIRED = "expired", _("expired")
        STALE = "stale", _("out of date")
        FAILED = "failed", _("failed")
        UNKNOWN = "unknown", _("outcome unknown")

    id = models.CharField(primary_key=True, max_length=64, default=new_id)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    tenant = models.CharField(max_length=255, blank=True)
    token = models.CharField(max_length=64, blank=True)
    entrance = models.CharField(max_length=32)
    origin = models.CharField(max_length=255, blank=True)
    # The card's times were read in it, and mean the same wherever it is approved.
    time_zone = models.CharField(max_length=64)
    # Likewise, since the language decides which translation of a field is written.
    language = models.CharField(max_length=35, blank=True)
    tool = models.CharField(max_length=255)
    # JSON kept as text, because a JSON column reorders keys and rewrites numbers.
    writes_json = models.TextField()
    card_json = models.TextField()
    result_json = models.TextField(default="null")
    # A table's rows, where they are too many to send with the card, and what was read for them.
    items_json = models.TextField(blank=True, default="")
    reads = models.JSONField(default=list, blank=True)
    # What it takes to undo it, masked values included. It is never shown or exported.
    undo_json = models.TextField(blank=True, default="")
    undo_until = models.DateTimeField(null=True)
    undoes = models.ForeignKey("self", models.CASCADE, null=True, related_name="undos")
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    expires_at = models.DateTimeField()
    # If it is still running after this, its process is gone.
    runs_until = models.DateTimeField(null=True)
    decided_at = models.DateTimeField(null=True)

    objects = ProposalQuerySet.as_manager()

    class Meta:
        verbose_name = _("proposal")
        verbose_name_plural = _("proposals")
        default_permissions = ()

    def __str__(self) -> str:
        return self.id

    @property
    def writes(self) -> list[dict[str, Any]]:
        """Each is `{tool, args, fingerprint}`, as it was proposed."""
        writes: list[dict[str, Any]] = json.loads(self.writes_json)
        return writes

    @cached_property
    def items(self) -> list[Item]:
        """The rows of its table, one for each write. A card of a single write has none."""
        if self.items_json:
            return cast(list[Item], json.loads(self.items_json))
        return cast(list[Item], json.loads(self.card_json).get("items", []))

    @property
    def reversals(self) -> list[dict[str, Any]]:
        """What undoes each write. Where one row was written twice, the later undoes both."""
        merged: dict[tuple[str, str], dict[str, Any]] = {}
        for each in json.loads(self.undo_json or "[]"):
            key = each["tool"], str(each["id"])
            if earlier := merged.get(key):
                each["values"] |= earlier["values"]
            merged[key] = each
        return [each | {"number": number} for number, each in enumerate(merged.values())]

    @property
    def result(self) -> Any:
        """What the tool returned, or `{error, message}`."""
        return json.loads(self.result_json)

    @property
    def current_status(self) -> str:
        """Time ends a card too, with no job that has to run for it."""
        now = timezone.now()
        if self.status == self.Status.PENDING and self.expires_at <= now:
            return self.Status.EXPIRED.value
        if self.status == self.Status.RUNNING and self.runs_until and self.runs_until <= now:
            return self.Status.UNKNOWN.value
        return str(self.status)

    def as_card(self) -> dict[str, Any]:
        shown = json.loads(self.card_json)
        if "items" in shown and "summary" not in shown:  # version 0.1.0 stored none
            shown["summary"] = summarize(shown["items"])
        if self.undo_until:
            shown["undoUntil"] = self.undo_until.isoformat()
        if self.undoes_id:
            shown["undoes"] = self.undoes_id
        return {
            "type": "confirm",
            "id": self.id,
            "tool": self.tool,
            "status": self.current_status,
            **shown,
            "expiresAt": self.expires_at.isoformat(),
        }

    def move(self, old: str, new: str, **fields: Any) -> bool:
        """Change the status if it is still `old`. Of any number who try, one succeeds."""
        fields |= {"status": new, "decided_at": timezone.now()}
        if not Proposal.objects.filter(pk=self.pk, status=old).update(**fields):
            return False
        for name, value in fields.items():
            setattr(self, name, value)
        return True
