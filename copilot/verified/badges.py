"""The badge on a verified answer: who verified it and when, while that still holds."""

from typing import Any

from django.db.models import QuerySet

from copilot.agent.events import BlockShown
from copilot.conversations.frames import dump_frames, load_frames
from copilot.conversations.models import Turn
from copilot.verified.metrics import metrics_digest
from copilot.verified.models import VerifiedQuestion, VerifierMention
from mcp_tools import Caller
from mcp_tools.internals.batches import in_batches


def is_current(caller: Caller, row: VerifiedQuestion) -> bool:
    """False once a metric in it has changed. Ask it for a caller who can run the question."""
    return metrics_digest(caller, row.load().source) == row.metrics_digest


def badge_for(caller: Caller, row: VerifiedQuestion | None, turn_id: str) -> dict[str, Any]:
    """The keys to add to the block. A manifest's example has no row, and names nobody."""
    if row is None:
        return {"verified": True}
    if not is_current(caller, row):
        return {}
    badge = {"verified": True, "verifiedAt": row.verified_at.isoformat()}
    if row.verified_by is None:
        return badge
    VerifierMention.objects.create(turn_id=turn_id, verifier=row.verified_by)
    return badge | {"verifiedBy": row.verifier_name}


def forget_verifier(mentions: QuerySet[VerifierMention]) -> None:
    """Take the name off the badges in these turns."""
    turns = Turn.objects.using(mentions.db)
    for turn in in_batches(turns.filter(pk__in=mentions.values("turn")).only("events"), 50):
        if '"verifiedBy"' in turn.events:
            frames = load_frames(turn.events)
            for frame in frames:
                if frame.type == BlockShown.type:
                    frame.data.pop("verifiedBy", None)
            turns.filter(pk=turn.pk).update(events=dump_frames(frames))
    mentions.delete()
