import uuid
from argparse import ArgumentParser
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError

from copilot import conf
from copilot.compact.prompt import opening
from copilot.conversations.frames import Frame
from copilot.preferences import selection
from copilot.providers import local
from copilot.transports.terminal import frames_of
from copilot.turns.question import Question
from copilot.turns.turn import ask
from mcp_tools import Caller
from mcp_tools.bearer import localize
from mcp_tools.encoding import dumps
from mcp_tools.errors import Refusal
from mcp_tools.management.base import format_table, get_user

MAX_ROWS_SHOWN = 50


class Command(BaseCommand):
    help = "Ask the copilot as a user. The answer goes to standard output, its steps to error."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("question")
        parser.add_argument("--tenant", default="")
        parser.add_argument("--time-zone")
        parser.add_argument("--language")
        parser.add_argument("--conversation", help="Go on with this one, and not a new one.")
        parser.add_argument("--json", action="store_true", help="Print each event as a line.")

    def handle(self, *args: Any, **options: Any) -> None:
        if not conf.ENABLED.get():
            raise CommandError(f"{conf.ENABLED.name} is off.")
        user = get_user(options["username"])
        caller = Caller(user, options["tenant"], entrance="command", is_vouched_for=True)
        conversation = options["conversation"] or uuid.uuid4().hex
        try:
            localize(caller, options["time_zone"], options["language"])
            caller.require_admitted()
            _load_local_model(caller)
            turn = ask(caller, Question(options["question"], conversation, spending_context="cli"))
        except Refusal as refusal:
            raise CommandError(refusal.message) from None
        failure = None
        for frame in frames_of(turn):
            if options["json"]:
                self.stdout.write(dumps(frame.as_json()))
            else:
                self.show(frame)
            self.stdout.flush()
            if frame.type == "error":
                failure = frame.data["message"]
        if failure:
            raise CommandError(failure)

    def show(self, frame: Frame) -> None:
        data = frame.data
        match frame.type:
            case "text_delta":
                self.stdout.write(_printable(data["text"]), ending="")
            case "block":
                self.stdout.write(_printable(_describe_block(data)))
            case "tool_use_start":
                self.note(f"{data['tool']} {dumps(data['params'])}")
            case "tool_use_end" if not data["ok"]:
                self.note(f"failed: {data['result']['message']}")
            case "warning":
                self.note(data["message"])
            case "message_end":
                self.stdout.write("")

    def note(self, text: str) -> None:
        self.stderr.write(f"[{_printable(text)}]", style_func=str)


def _load_local_model(caller: Caller) -> None:
    """If that is the caller's model. Inside the turn, this would count against its deadline."""
    billing = selection.plan_for(caller).billing
    if billing.provider == "local":
        call_command("copilot_download_model", billing.model, verbosity=0)
        local.warm(opening(caller), billing.model)


def _describe_block(block: dict[str, Any]) -> str:
    lines = ["", block.get("title") or ""]
    if "rows" in block:
        rows = [["" if cell is None else cell for cell in row] for row in block["rows"]]
        lines.append(format_table(block["columns"], rows[:MAX_ROWS_SHOWN]))
        if block.get("truncated") or len(rows) > MAX_ROWS_SHOWN:
            lines.append("(only the first rows are shown)")
    elif block["type"] == "confirm":
        lines += [f"  {field['label']}: {field['v']}" for field in block["fields"]]
        lines.append(f"Nothing changes until {block['id']} is approved in the chat.")
    elif "text" in block:
        lines.append(block["text"])
    return "\n".join(lines) + "\n"


def _printable(text: str) -> str:
    """A record's or a model's text must not steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t\xa0" else "\ufffd" for c in text)
