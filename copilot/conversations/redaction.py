"""What of a turn its user may see now. The transcript and every stream pass through it."""

from collections.abc import Collection, Iterable
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from copilot.agent.events import Notice
from copilot.conversations.frames import Frame
from copilot.conversations.reads import TurnReads
from copilot.conversations.sealing import with_sources_sealed
from mcp_tools.approvals.outcomes import MESSAGES
from mcp_tools.features import Feature
from mcp_tools.plain_words import QUERY_FAULTS, needs_plain_words, plain_message, without_settings
from mcp_tools.policy.footprints import SCHEMA_TOOLS
from mcp_tools.policy.rights import Rights

WITHHELD = "withheld"


class Redactor:
    """Takes out of a turn's frames what the caller may no longer see.

    Making one queries the database. Applying it does not, but the frames must come in order.
    """

    def __init__(
        self, rights: Rights, reads: TurnReads, client_tools: Collection[str] = ()
    ) -> None:
        self.caller = rights.caller
        self.shows_results = rights.allow(reads.own)
        self.shows_prose = self.shows_results and rights.allow(reads.inherited)
        self.shows_schema = rights.allow(reads.schema)
        self.shows_queries = self.caller.can(Feature.SEE_QUERIES)
        self.client_tools = client_tools  # a front end cannot run these without their arguments
        self._has_told = False

    def apply(self, frames: Iterable[Frame]) -> list[Frame]:
        """The first frame that is withheld gives its place to a warning that says so."""
        if needs_plain_words(self.caller):
            frames = map(self._in_plain_words, frames)
        if self.shows_prose and self.shows_schema and self.shows_queries:
            return list(frames)
        shown = []
        with translation.override(self.caller.language):
            for frame in frames:
                data = frame.data if self.shows_prose else self._without_lost_data(frame)
                if data is not None:
                    shown.append(frame._replace(data=self._without_queries(frame.type, data)))
                elif not self._has_told:
                    self._has_told = True
                    shown.append(Frame(frame.seq, Notice.type, Notice(WITHHELD, _reason()).data()))
        return shown

    def _in_plain_words(self, frame: Frame) -> Frame:
        """The stored turn keeps the detail, and so does the model's history."""
        match frame.type, frame.data:
            case "error", {"code": code, "message": message}:
                change: dict[str, Any] = {"message": plain_message(self.caller, code, message)}
            case "confirm_result", {"ok": False, "message": message}:
                with translation.override(self.caller.language):
                    change = {"message": without_settings(message)}
            case "tool_use_end", {"ok": False, "result": {"error": code, "message": message}}:
                change = {"result": {"error": code, "message": self._step_failure(code, message)}}
            case _:
                return frame
        return frame._replace(data=frame.data | change)

    def _step_failure(self, code: str, message: str) -> str:
        if code not in QUERY_FAULTS:
            return plain_message(self.caller, code, message)
        with translation.override(self.caller.language):
            return _("This step did not work as it was written. The copilot was told why.")

    def _without_lost_data(self, frame: Frame) -> dict[str, Any] | None:
        """Whatever the model wrote may quote its history: a title, an argument, a card's values."""
        match frame.type, frame.data:
            case ("usage" | "error", data) | ("warning", {"code": "stopped"} as data):
                return data
            case "confirm_progress", data:
                return data
            case "message_end", data:
                return {"turnId": data["turnId"]}
            case "confirm_result", data:
                if not (data["ok"] or "row" in data):
                    return data
                # Its message names the record that was changed, or the row that stopped the card.
                told = {key: data[key] for key in ("id", "ok", "status")}
                return told | {"message": str(MESSAGES[data["status"]])}
        if not self.shows_results:
            return None
        match frame.type, frame.data:
            case "tool_use_start", data:
                return data | {"params": {}}
            case "tool_use_end", data:
                tool = self.caller.access.named(data["tool"])
                is_data = data["ok"] and tool and tool.risk == "read"
                return data | {"params": {}, "result": data["result"] if is_data else _no_result()}
            case "block", {"source": _} as block:
                return with_sources_sealed(block) | {"title": ""}
        return None

    def _without_queries(self, type: str, data: dict[str, Any]) -> dict[str, Any]:
        if type == "tool_use_end" and data["tool"] in SCHEMA_TOOLS and not self.shows_schema:
            data = data | {"result": _no_result()}
        if self.shows_queries or data.get("tool") in self.client_tools:
            return data
        return with_sources_sealed(data | {"params": {}} if "params" in data else data)


def _no_result() -> dict[str, str]:
    return {"error": WITHHELD, "message": _reason()}


def _reason() -> str:
    return _("What came from data that you may no longer see is withheld from this answer.")
