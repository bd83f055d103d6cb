"""Long conversations, made by copying a real turn."""

import json
import uuid

from copilot.conversations.models import Turn


def lengthen(key, turns):
    """Repeat a conversation's last turn, as "Question 2" and so on, until it has this many."""
    stored = Turn.objects.filter(conversation__key=key).order_by("first_seq")
    turn = stored.last()
    events, length = json.loads(turn.events), turn.last_seq - turn.first_seq + 1
    for number in range(stored.count() + 1, turns + 1):
        turn.id, turn.message, turn.request_id = uuid.uuid4(), f"Question {number}", ""
        turn.first_seq, turn.last_seq = turn.first_seq + length, turn.last_seq + length
        for event in events:
            event["seq"] += length
        events[-1]["data"]["turnId"] = str(turn.id)
        turn.events = json.dumps(events, separators=(",", ":"))
        turn.save(force_insert=True)
