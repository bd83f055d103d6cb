from copilot.conversations.transcript import Entry
from copilot.learning.models import Rating
from copilot.learning.reviews import reviews_of
from mcp_tools import Caller


def add_feedback(caller: Caller, entries: list[Entry]) -> None:
    """Give each turn of a transcript its rating and the state of its review."""
    turn_ids = [entry["turnId"] for entry in entries]
    ratings = {str(rating.pk): rating.value for rating in Rating.objects.filter(turn__in=turn_ids)}
    reviews = reviews_of(caller, turn_ids)
    for entry in entries:
        entry["rating"] = ratings.get(entry["turnId"])
        entry["review"] = reviews.get(entry["turnId"])
