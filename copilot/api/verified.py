"""The operator's routes for the verified questions of their tenant."""

import json
from copy import copy
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Annotated

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from pydantic import ConfigDict, Field
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot.api.blocks import SpecView
from copilot.blocks.shapes import EXAMPLE_SPEC, SpecDict
from copilot.blocks.spec import Spec
from copilot.console.api import OperatorView
from copilot.verified.managing import Status, managed_by, may_manage, status_of
from copilot.verified.models import VerifiedQuestion
from copilot.verified.verifying import VISIBILITY_NOTICE, verify
from mcp_tools import Caller
from mcp_tools.api import Body, JsonAnswer, json_response, operation


class VerifiedChanges(Body):
    """What is left out stays as it is. Anything but `starter` alone verifies it again."""

    model_config = ConfigDict(extra="forbid")  # a misspelt name must not pass for a verification

    question: str | None = None
    block: Spec | None = None
    starter: bool | None = None


class NewVerified(VerifiedChanges):
    """It replaces a verified question of the same wording."""

    question: str
    block: Spec


class VerifiedJson(TypedDict):
    id: int
    question: str
    block: SpecDict
    starter: bool
    status: Annotated[Status, Field(description="`changed`: a metric in it is no longer the same")]
    verifiedBy: str | None
    verifiedAt: datetime


class SavedVerifiedJson(VerifiedJson):
    notice: Annotated[str, Field(description="What has become visible to others")]


class VerifiedListJson(TypedDict):
    questions: list[VerifiedJson]


class VerifiedView(OperatorView, SpecView):
    actions = {"POST": "add", "PATCH": "change", "DELETE": "delete"}

    def check_permissions(self, request: Request) -> None:
        action = self.actions.get(request.method or "", "view")
        self.required_permission = f"copilot.{action}_verifiedquestion"
        super().check_permissions(request)

    @cached_property
    def reviewer(self) -> Caller:
        """Trying a spec reads, which the scope `admin` does not allow. No row is ever returned."""
        if token := copy(self.caller.token):
            token.scopes = ["read"]
        return replace(self.caller, token=token)

    def as_json(self, row: VerifiedQuestion) -> VerifiedJson:
        return {
            "id": row.pk,
            "question": row.question,
            "block": json.loads(row.spec),
            "starter": row.is_starter,
            "status": status_of(self.reviewer, row),
            "verifiedBy": row.verifier_name,
            "verifiedAt": row.verified_at,
        }

    def saved(self, row: VerifiedQuestion, status: int = 200) -> JsonAnswer[SavedVerifiedJson]:
        return json_response({**self.as_json(row), "notice": str(VISIBILITY_NOTICE)}, status)


class VerifiedListView(VerifiedView):
    @operation("listVerifiedQuestions")
    def get(self, request: Request) -> JsonAnswer[VerifiedListJson]:
        """List the verified questions that this operator could run."""
        return json_response({"questions": list(map(self.as_json, managed_by(self.reviewer)))})

    @operation(
        "verifyQuestion",
        body=NewVerified,
        example={"question": "What is the answer?", "block": EXAMPLE_SPEC},
        status=201,
    )
    def post(self, request: Request) -> JsonAnswer[SavedVerifiedJson]:
        """Verify a question. Its wording and its query's constants become visible to others."""
        new = self.parse(NewVerified)
        return self.saved(verify(self.reviewer, new.question, new.block, starter=new.starter), 201)


class VerifiedQuestionView(VerifiedView):
    def find(self, id: int) -> VerifiedQuestion:
        rows = VerifiedQuestion.objects.filter(tenant=self.caller.tenant)
        if not may_manage(self.reviewer, row := get_object_or_404(rows, pk=id)):
            raise Http404
        return row

    @operation("updateVerifiedQuestion", body=VerifiedChanges)
    def patch(self, request: Request, id: int) -> JsonAnswer[SavedVerifiedJson]:
        """Change a verified question, or with an empty body verify it again."""
        row, changes = self.find(id), self.parse(VerifiedChanges)
        if changes.question is None and changes.block is None and changes.starter is not None:
            row.is_starter = changes.starter
            row.save(update_fields=["is_starter"])
            return self.saved(row)
        question = row.question if changes.question is None else changes.question
        spec = changes.block or row.load()
        verify(self.reviewer, question, spec, starter=changes.starter, instead_of=row)
        return self.saved(row)

    @operation("deleteVerifiedQuestion", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        """Delete a verified question."""
        self.find(id).delete()
        return HttpResponse(status=204)
