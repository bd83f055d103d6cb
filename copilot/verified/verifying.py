"""Verifying a question. Every entrance calls `verify`, and checks its own permission first."""

from collections.abc import Iterable
from dataclasses import replace

from django.db import IntegrityError, router, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from copilot.blocks.private import refuse_files
from copilot.blocks.run import run_spec
from copilot.blocks.spec import Spec
from copilot.verified.dates import unnamed_date
from copilot.verified.managing import may_manage
from copilot.verified.metrics import metrics_digest
from copilot.verified.models import MAX_QUESTION_CHARS, VerifiedQuestion
from copilot.verified.wording import key_of, normalised
from mcp_tools import Caller
from mcp_tools.encoding import dumps_plain, is_storable
from mcp_tools.errors import Refusal
from mcp_tools.runtime import wait_for
from mcp_tools.tracing import Read

MAX_QUESTIONS = 1000  # of one tenant, since every turn compares its message with them all
MAX_SPEC_CHARS = 20_000

VISIBILITY_NOTICE = gettext_lazy(
    "The wording, the constants in the query and your name become visible to everyone who may run "
    "it. Each of them gets their own rows."
)


def verify(
    caller: Caller,
    question: str,
    spec: Spec,
    *,
    starter: bool | None = None,
    instead_of: VerifiedQuestion | None = None,
) -> VerifiedQuestion:
    """Run the spec as the verifier, and store it as the answer in their tenant.

    It replaces `instead_of`, or else the question of the same wording, if they may manage that.
    Whatever is wrong is a `Refusal`. Call it outside a transaction, since the spec runs on another
    thread.
    """
    question = " ".join(question.split())
    _check_sizes(question, dumps_plain(spec.as_json()))
    refuse_files([spec.source])
    reads = _reads_of_a_run(caller, spec)
    if date := unnamed_date(question, spec.source):
        message = _(
            "The query has the fixed date %(date)s, which the question does not name. Use a "
            "period such as last_month or a parameter such as :today, or put the date with "
            "its year in the question."
        )
        raise Refusal("fixed_date", message % {"date": date})
    return store(caller, question, spec, reads, starter=starter, instead_of=instead_of)


def store(
    caller: Caller,
    question: str,
    spec: Spec,
    reads: Iterable[Read] = (),
    *,
    starter: bool | None = None,
    instead_of: VerifiedQuestion | None = None,
) -> VerifiedQuestion:
    """The last step of `verify`. It does not try the spec."""
    key, others = key_of(question), VerifiedQuestion.objects.filter(tenant=caller.tenant)
    row = instead_of or others.filter(key=key).first() or VerifiedQuestion(tenant=caller.tenant)
    conflict = Refusal("conflict", _("Another verified question has this wording."), 409)
    if row.pk and not may_manage(caller, row):
        raise conflict
    if row.pk is None and others.count() >= MAX_QUESTIONS:
        message = _("There are %(limit)d verified questions already. Delete one first.")
        raise Refusal("too_many", message % {"limit": MAX_QUESTIONS})
    row.question, row.key, row.spec = question, key, dumps_plain(spec.as_json())
    row.reads = sorted(reads)
    row.metrics_digest = metrics_digest(caller, spec.source)
    row.verified_by, row.verified_at = caller.user, timezone.now()
    row.is_starter = row.is_starter if starter is None else starter
    try:
        with transaction.atomic(router.db_for_write(VerifiedQuestion)):
            row.save()
    except IntegrityError:
        raise conflict from None
    return row


def _check_sizes(question: str, spec: str) -> None:
    if not (normalised(question) and is_storable(question)) or len(question) > MAX_QUESTION_CHARS:
        message = _("A verified question is text of 1 to %(limit)d characters.")
        raise Refusal("bad_request", message % {"limit": MAX_QUESTION_CHARS})
    if len(spec) > MAX_SPEC_CHARS:
        message = _("A verified question's spec has at most %(limit)d characters.")
        raise Refusal("too_large", message % {"limit": MAX_SPEC_CHARS}, 413)


def _reads_of_a_run(caller: Caller, spec: Spec) -> set[Read]:
    reads: set[Read] = set()
    runner = replace(caller, on_read=lambda _tool, found: reads.update(found))
    wait_for(run_spec(runner, spec, origin="verify"))
    return reads
