"""A card's table on the approval page. With no JavaScript, each button sends the ticks along."""

from typing import Any

from django.http import QueryDict

from mcp_tools.approvals import wording
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.summary import summarize
from mcp_tools.approvals.table import page_of
from mcp_tools.caller import Caller
from mcp_tools.writes.relabelling import relabelled

PAGE_ROWS = 50


class CardTable:
    def __init__(self, caller: Caller, proposal: Proposal, sent: QueryDict) -> None:
        self.caller, self.proposal, self.card = caller, proposal, proposal.as_card()
        self.total = self.card["summary"]["total"]
        self.offset = self._offset(sent.get("show") or sent.get("offset"))
        if self.card["status"] != Proposal.Status.PENDING:
            self.skip = set(self.card["summary"]["skipped"])
            return
        self.skip = self._numbers(sent.get("skip", "").split(","))
        if "offset" in sent:
            shown = page_of(proposal, self._offset(sent.get("offset")), PAGE_ROWS)
            self.skip |= {item["row"] for item in shown if not item.get("isLeftAlone")}
            self.skip -= self._numbers(sent.getlist("row"))
        if sent.get("decision") == "untick-invalid":
            self.skip.update(self.card["summary"]["invalid"])

    def as_context(self) -> dict[str, Any]:
        summary = summarize(self.proposal.items, self.skip)
        summary["fields"] = [
            relabelled(self.caller, {"tool": each["tool"], "fields": [each]})["fields"][0]
            for each in summary["fields"]
        ]
        page = page_of(self.proposal, self.offset, PAGE_ROWS)
        last = self.offset + len(page)
        # Numbers that go back to the server are text, or the template would localize them.
        return {
            "counts": wording.count_lines(self.card, summary),
            "fields": wording.field_summaries(summary),
            "invalid": len(set(summary["invalid"]) - self.skip),
            "rows": [self._row(relabelled(self.caller, item)) for item in page],
            "skip": ",".join(map(str, sorted(self.skip))),
            "offset": str(self.offset),
            "previous": str(max(self.offset - PAGE_ROWS, 0)) if self.offset else "",
            "next": str(last) if last < self.total else "",
            "range": {"first": self.offset + 1, "last": last, "total": self.total},
        }

    def _row(self, item: dict[str, Any]) -> dict[str, Any]:
        is_mixed = self.card["tool"] == "batch" or not item.get("name")
        return {
            "number": str(item["row"]),
            "name": item["title"] if is_mixed else item["name"],
            "is_ticked": item["row"] not in self.skip and not item.get("isLeftAlone"),
            "is_left_alone": item.get("isLeftAlone"),
            "problem": item.get("problem"),
            "effects": item["effects"],
            "changes": [
                {"label": shown["label"], **wording.sides_in_words(item, shown)}
                for shown in item["fields"]
                if shown["k"] != "id" or item.get("action") == "create"
            ],
        }

    def _offset(self, text: Any) -> int:
        return min(self._numbers([text or ""]), default=0)

    def _numbers(self, texts: list[str]) -> set[int]:
        numbers = {int(text) for text in texts if text.isdecimal() and len(text) < 10}
        return {number for number in numbers if number < self.total}
