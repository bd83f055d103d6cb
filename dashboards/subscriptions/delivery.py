"""One recipient's mail: whether they get it, what it holds, and what came of it."""

import logging
import smtplib
from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage
from django.core.validators import validate_email
from django.db.models import Q
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from dashboards import conf
from dashboards.mail.message import Letter, compose
from dashboards.mail.sections import Report
from dashboards.models import Recipient, Subscription
from dashboards.signals import subscription_delivered
from dashboards.subscriptions import audience, links, reports
from dashboards.subscriptions.locales import caller_for
from dashboards.subscriptions.schedules import Schedule, moment_in_words
from mcp_tools import Caller
from mcp_tools.api.http import as_refusal
from mcp_tools.audit import log
from mcp_tools.bearer import require_entry
from mcp_tools.errors import Refusal
from mcp_tools.features import Feature
from mcp_tools.plain_words import plain_refusal
from mcp_tools.runtime import release_connections
from mcp_tools.tools.base import Call

logger = logging.getLogger("copilot")

Outcome = Recipient.Outcome
_AUDITED_AS_OK = (Outcome.SENT, Outcome.INCOMPLETE, Outcome.QUIET)
_SIGN_IN_FIRST = 530  # RFC 4954 and RFC 3207: the server wants a password or TLS


class Undelivered(Refusal):
    def __init__(self, outcome: Outcome, message: str, status: int = 400) -> None:
        super().__init__(outcome.value, message, status)
        self.outcome = outcome


class Superseded(Exception):
    """The recipient has stopped it meanwhile, or another sender has taken it over."""


class Delivery:
    """Use it with the language of its caller active."""

    def __init__(self, caller: Caller, recipient: Recipient) -> None:
        self.caller, self.recipient, self.subscription = caller, recipient, recipient.subscription
        origin = reports.origin_of(self.subscription)
        self.call = Call(caller, "send_subscription", {"id": self.subscription.pk}, origin)
        self.message: EmailMessage | None = None
        self.report = Report([], [])
        self.changes: dict[str, Any] = {}  # to the recipient's row, once it has an outcome

    def send_due(self, due_at: datetime, is_still_owed: Callable[[], bool]) -> Outcome:
        """The caller records the outcome, and then calls `announce`."""
        try:
            if hindrance := self._enter():
                return self._fail(hindrance, due_at)
            try:
                met = self._compute(self.recipient.met)
                is_quiet = self.report.condition and not self.report.has_rows
                message = None if is_quiet else self._compose(f"{due_at.timestamp():.0f}")
            except Exception as exception:
                return self._fail(as_refusal(exception), due_at)
            if message and not is_still_owed():
                raise Superseded
            outcome = self._send(message) if message else Outcome.QUIET
        except Undelivered as undelivered:
            return undelivered.outcome
        self.changes = {"met": met, "has_failure_told": False}
        return outcome

    def send_now(self) -> None:
        """A trial, which changes nothing of what is due or of what an alert remembers."""
        try:
            self._require_address()
            self._compute(known=[])
            outcome = self._send(self._compose(f"now{timezone.now().timestamp()}"))
        except Refusal as refusal:
            log.record(self.call, refusal)
            raise
        self.announce(outcome)

    def announce(self, outcome: Outcome) -> None:
        if outcome in _AUDITED_AS_OK:
            log.record(self.call, detail=outcome.value)
        else:
            code = "not_permitted" if outcome == Outcome.NO_ACCESS else outcome.value
            log.record(self.call, Refusal(code, ""))
        if self.message:
            subscription_delivered.send_robust(
                Subscription,
                caller=self.caller,
                subscription=self.subscription,
                message=self.message,
                blocks=[part.block for part in self.report.parts if part.block],
            )

    def _enter(self) -> Refusal | None:
        """Raises if they are to get nothing. What it returns must not end in silence."""
        caller, subscription = self.caller, self.subscription
        try:
            require_entry(caller)
        except Refusal as refusal:
            outcome = Outcome.DELAYED if refusal.status == 503 else Outcome.NO_ACCESS
            raise Undelivered(outcome, refusal.message) from None
        if not (self.recipient.is_named or audience.is_addressed(caller, subscription)):
            raise Undelivered(Outcome.NO_ACCESS, "")
        if not audience.can_open(caller, subscription):
            had_access = self.recipient.outcome != Outcome.NO_ACCESS
            if had_access and audience.has_lost_its_widget(subscription):
                return Refusal("not_found", _("Its widget is no longer on any dashboard."))
            raise Undelivered(Outcome.NO_ACCESS, "")
        self._require_address()
        # It goes on while its owner is deactivated, as a shared dashboard does.
        owner = self._owner()
        if owner.can(Feature.SUBSCRIBE) or not owner.user.is_active:
            return None
        if not subscription.condition:
            raise Undelivered(Outcome.NO_ACCESS, "")
        return Refusal(
            "not_permitted", _("It is paused, since its owner may no longer set alerts.")
        )

    def _require_address(self) -> None:
        if not audience.address_of(self.caller.user):
            raise Undelivered(Outcome.NO_ADDRESS, no_address_warning())

    def _owner(self) -> Caller:
        if self.subscription.is_owned_by(self.caller):
            return self.caller
        return Caller(self.subscription.user, self.subscription.tenant, entrance="mail")

    def _compute(self, known: list[str]) -> list[str]:
        if not self.subscription.condition:
            self.report = reports.run_report(self.caller, self.subscription)
            return []
        self.report, met = reports.run_alert(self.caller, self.subscription, known)
        return met

    def _compose(self, occasion: str) -> EmailMessage:
        subscription, caller = self.subscription, self.caller
        subject = subscription.title
        if self.report.condition:
            subject = _("Alert: %(title)s") % {"title": subject}
        footer = [schedule_in_words(subscription), _("The figures are those that you may see.")]
        if not subscription.is_owned_by(caller):
            footer.append(_("%(name)s set this up.") % {"name": self._owner().name})
        letter = Letter(
            to=audience.address_of(caller.user),
            subject=subject,
            dateline=moment_in_words(timezone.now(), caller.time_zone),
            footer=footer,
            live_url=links.live_url(caller, subscription),
            list_url=links.list_url(subscription),
            stop_url=links.stop_url(self.recipient),
            identity=f"{self.recipient.stop_key}:{occasion}",
        )
        return compose(letter, self.report, conf.MAX_MAIL_BYTES.get())

    def _send(self, message: EmailMessage) -> Outcome:
        _hand_over(message)
        self.message = message
        return Outcome.INCOMPLETE if any(part.error for part in self.report.parts) else Outcome.SENT

    def _fail(self, refusal: Refusal, due_at: datetime) -> Outcome:
        if self.recipient.has_failure_told:
            return Outcome.FAILED
        owner = caller_for(self.subscription.user, self.subscription)
        try:
            if owner.is_admitted and audience.address_of(owner.user):
                self._tell_owner(owner, refusal, due_at)
            else:
                self._require_address()
                self._tell(self.caller, refusal, due_at)
            self.changes = {"has_failure_told": True}
        except Undelivered as undelivered:
            if undelivered.outcome == Outcome.DELAYED:
                raise
        return Outcome.FAILED

    def _tell_owner(self, owner: Caller, refusal: Refusal, due_at: datetime) -> None:
        """Once for all the recipients whose mail starts to fail at this due time."""
        row, key = Subscription.objects.filter(pk=self.subscription.pk), self.recipient.pk
        if row.filter(~Q(told_for=due_at) | Q(told_of=key)).update(told_for=due_at, told_of=key):
            try:
                self._tell(owner, refusal, due_at)
            except Undelivered:
                row.update(told_for=None)  # or the others who fail would count as told of
                raise

    def _tell(self, reader: Caller, refusal: Refusal, due_at: datetime) -> None:
        subscription, title = self.subscription, audience.title_for(reader, self.subscription)
        with translation.override(reader.language):
            # An error may quote what its recipient sees, so nobody else reads it.
            other = _(
                "It failed for %(name)s, and maybe for others. “Send now” shows you why, if it "
                "fails for you too."
            )
            is_own = reader.user == self.caller.user
            letter = Letter(
                to=audience.address_of(reader.user),
                subject=_("Could not be computed: %(title)s") % {"title": title},
                dateline=moment_in_words(timezone.now(), reader.time_zone),
                text=[
                    plain_refusal(reader, refusal).message
                    if is_own
                    else other % {"name": self.caller.name},
                    _(
                        "It is still tried at every due time. You will not be told of this "
                        "again until it has worked."
                    ),
                ],
                list_url=links.list_url(subscription),
                stop_url=links.stop_url(self.recipient) if is_own else "",
                identity=f"{self.recipient.stop_key}:failed:{due_at.timestamp():.0f}",
            )
            _hand_over(compose(letter, Report([], []), conf.MAX_MAIL_BYTES.get()))


def schedule_in_words(subscription: Subscription) -> str:
    words = Schedule.model_validate(subscription.schedule).in_words()
    return f"{words} ({subscription.time_zone})."


def no_address_warning() -> str:
    return _("Your account has no e-mail address, so nothing can be sent to you.")


def _hand_over(message: EmailMessage) -> None:
    release_connections()  # a slow mail server must not keep one
    try:
        message.send()
    except Exception as error:
        logger.warning("A subscription's mail was not taken: %r", error)
        if _is_final(error, message.to[0]):
            refused = _("The mail server refused this mail. The cause is in the server's log.")
            raise Undelivered(Outcome.REJECTED, refused, 502) from None
        unreachable = _("The mail could not be handed to the mail server. Try again later.")
        raise Undelivered(Outcome.DELAYED, unreachable, 503) from None


def _is_final(error: Exception, address: str) -> bool:
    """Whether this one mail will never be taken. A fault in the site's set-up can be mended."""
    match error:
        case smtplib.SMTPRecipientsRefused():
            codes = [code for code, _text in error.recipients.values()]
            return all(code >= 500 and code != _SIGN_IN_FIRST for code in codes)
        case smtplib.SMTPDataError():
            return error.smtp_code >= 500
        case OSError():  # a certificate's fault is a `ValueError` too
            return False
    # Django raises it for a malformed address, and also for a bad sender or bad settings.
    return isinstance(error, ValueError) and not _is_well_formed(address)


def _is_well_formed(address: str) -> bool:
    try:
        validate_email(address)
    except ValidationError:
        return False
    return True
