import json
from contextlib import suppress

from django.db import migrations
from django.db.models import Q

from copilot.blocks.upgrading import upgraded_arguments, upgraded_block, upgraded_source

BATCH = 200


def upgrade(apps, schema_editor):
    """A transcript's blocks can be saved and exported, and the model can show its old calls."""
    turns = apps.get_model("copilot", "Turn").objects.using(schema_editor.connection.alias)
    affected = Q(events__contains='"block"') | Q(messages__contains="sql")
    keys = list(turns.filter(affected).values_list("pk", flat=True))
    for start in range(0, len(keys), BATCH):
        batch = turns.filter(pk__in=keys[start : start + BATCH])
        for pk, events, messages in list(batch.values_list("pk", "events", "messages")):
            new = _rewritten(events, _event), _rewritten(messages, _message)
            if new != (events, messages):
                turns.filter(pk=pk).update(events=new[0], messages=new[1])


def _rewritten(text, change):
    old = json.loads(text)
    new = list(map(change, old))
    return text if new == old else json.dumps(new, separators=(",", ":"))


def _event(event):
    return event | {"data": upgraded_block(event["data"])} if event["type"] == "block" else event


def _message(message):
    old = message.get("calls", [])
    calls = list(map(_call, old))
    # A provider's replay holds its own copy of the calls, which it would be sent instead.
    return message if calls == old else message | {"calls": calls, "replay": None}


def _call(call):
    with suppress(ValueError, RecursionError):  # the model's arguments may not be JSON
        old = json.loads(call["arguments"])
        if (new := _arguments(call["name"], old)) != old:
            return call | {"arguments": json.dumps(new)}
    return call


def _arguments(tool, args):
    match tool, args:
        case "use_tool", {"name": "query_db", "args": inner}:
            inner = json.loads(inner) if isinstance(inner, str) else inner
            return args | {"args": upgraded_arguments(inner)}
        case "show_dashboard" | "save_dashboard", {"filters": list(filters)}:
            return args | {"filters": list(map(upgraded_source, filters))}
    is_own = tool.startswith("show_") and "__" not in tool
    takes_sql = is_own or tool in ("query_db", "preview_widget", "save_widget")
    return upgraded_source(args) if takes_sql else args


class Migration(migrations.Migration):
    dependencies = [("copilot", "0004_prove_own_servers_and_keys")]

    operations = [migrations.RunPython(upgrade, hints={"model_name": "turn"})]
