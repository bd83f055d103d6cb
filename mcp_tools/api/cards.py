"""Reading a card and its rows, and proposing to undo it."""

from typing import Annotated, Any

from django.http import Http404, HttpResponse
from pydantic import Field, StrictInt
from rest_framework.request import Request
from typing_extensions import TypedDict

from mcp_tools.api import BearerView, Body, JsonAnswer, described_as, json_response, operation
from mcp_tools.api.card_shapes import CardItemJson, CardJson, CardSummaryJson
from mcp_tools.api.http import download_headers
from mcp_tools.approvals.models import Proposal
from mcp_tools.approvals.reading import cards_of, find_proposal, find_readable
from mcp_tools.approvals.summary import summarize
from mcp_tools.approvals.table import as_csv, page_of
from mcp_tools.runtime import wait_for
from mcp_tools.writes.undo import propose_undo


class RowsQuery(Body):
    offset: int = Field(0, ge=0)
    limit: int = Field(50, ge=1, le=1000)


class SummaryBody(Body):
    skip: list[StrictInt] = []


class OneCardJson(TypedDict):
    confirm: Annotated[dict[str, Any], described_as(CardJson)]


class CardRowsJson(TypedDict):
    total: int
    rows: list[Annotated[dict[str, Any], described_as(CardItemJson)]]


class OneSummaryJson(TypedDict):
    summary: Annotated[dict[str, Any], described_as(CardSummaryJson)]


class OneCardView(BearerView):
    tag = "Tools and blocks"

    def find_table(self, id: str) -> Proposal:
        proposal = find_readable(self.caller, id)
        if not proposal.items:
            raise Http404
        return proposal


class CardView(OneCardView):
    @operation("getCard")
    def get(self, request: Request, id: str) -> JsonAnswer[OneCardJson]:
        """A card as it now stands."""
        return json_response({"confirm": cards_of([find_readable(self.caller, id)])[id]})


class CardRowsView(OneCardView):
    @operation("listCardRows", query=RowsQuery)
    def get(self, request: Request, id: str) -> JsonAnswer[CardRowsJson]:
        """A page of a card's rows, with the invalid ones first."""
        proposal, query = self.find_table(id), self.parse_query(RowsQuery)
        rows = page_of(proposal, query.offset, query.limit)
        return json_response({"total": len(proposal.items), "rows": rows})


class CardFileView(OneCardView):
    @operation("downloadCardRows", answer_type="text/csv")
    def get(self, request: Request, id: str) -> HttpResponse:
        """All of a card's rows, before and after."""
        return csv_response(self.find_table(id))


class CardSummaryView(OneCardView):
    @operation("summarizeCard", body=SummaryBody, example={"skip": [0]})
    def post(self, request: Request, id: str) -> JsonAnswer[OneSummaryJson]:
        """What a card's summary would be without some of its rows."""
        items = self.find_table(id).items
        return json_response({"summary": summarize(items, self.parse(SummaryBody).skip)})


class UndoView(OneCardView):
    required_scope = "write"

    @operation("undoCard", otherwise="409 if it cannot be undone, or no longer")
    def post(self, request: Request, id: str) -> JsonAnswer[OneCardJson]:
        """Propose the opposite of an applied card."""
        proposal = find_proposal(self.caller, id)
        return json_response({"confirm": wait_for(propose_undo(self.caller, proposal))})


def csv_response(proposal: Proposal) -> HttpResponse:
    headers = download_headers(proposal.as_card()["title"], ".csv", "text/csv; charset=utf-8")
    return HttpResponse(as_csv(proposal), headers=headers)
