from copilot.conversations.transcript import Entry
from copilot.learning.models import Rating


def add_ratings(entries: list[Entry]) -> None:
    ratings = Rating.objects.filter(turn__in=[entry["turnId"] for entry in entries])
    values = {str(rating.pk): rating.value for rating in ratings}
    for entry in entries:
        entry["rating"] = values.get(entry["turnId"])
