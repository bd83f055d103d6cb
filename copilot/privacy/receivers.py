import base64
from typing import Any

from django.apps import apps
from django.contrib.auth import get_user_model
from django.db.models.signals import pre_delete

from copilot.attachments.files import read_cells
from copilot.attachments.models import Attachment
from copilot.conversations.models import Turn
from copilot.hosts.models import JwtAccount
from copilot.privacy.erase import erase
from copilot.privacy.subjects import Subject, Treatment, treatments
from copilot.verified.badges import forget_verifier
from copilot.verified.models import VerifiedQuestion, VerifierMention
from mcp_tools.approvals.models import Proposal
from mcp_tools.auth.models import Token
from mcp_tools.oauth.models import Connection
from usage.models import DailyUsage, ModelCall


def _with_content(attachment: Attachment) -> dict[str, Any]:
    try:
        if attachment.is_file:
            cells = read_cells(attachment).items()
            return {"rows": {name: list(zip(*columns, strict=True)) for name, columns in cells}}
        with attachment.open() as file:
            return {"base64": base64.b64encode(file.read()).decode()}
    except FileNotFoundError:
        return {"base64": None}


treatments[Attachment] = Treatment(omit=["path", "key"], extra=_with_content)
# One of these rows can hold megabytes.
treatments[Turn] = Treatment(batch=1)
# What undoes a card holds old values that may be masked for its user.
treatments[Proposal] = Treatment(omit=["undo_json", "reads"], batch=1)
treatments[Token] = Treatment(omit=["digest", "login", "password_stamp"])
treatments[Connection] = Treatment(omit=["code_challenge", "family_digest", "grant_digest"])
# The books keep their amounts, also when a whole tenant goes.
treatments[ModelCall] = treatments[DailyUsage] = Treatment(kept=lambda rows, subject: rows)
# An erasure leaves the account, and this row is its only way in.
treatments[JwtAccount] = Treatment(erase=lambda rows, subject: None)
# A verified question is its tenant's, so an erasure takes only the verifier's name from it.
treatments[VerifiedQuestion] = Treatment(omit=["key", "reads", "metrics_digest"])
treatments[VerifierMention] = Treatment(erase=lambda rows, subject: forget_verifier(rows))


def user_deleted(instance: Any, **kwargs: Any) -> None:
    erase(Subject(instance))


for model in apps.get_models():
    if model._meta.concrete_model is get_user_model():  # a proxy sends under its own name
        pre_delete.connect(user_deleted, sender=model)
