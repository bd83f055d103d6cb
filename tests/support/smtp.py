"""A real SMTP server on loopback."""

from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.support.services import free_port


class MailServer:
    def __init__(self):
        self.port, self.mails = free_port(), []
        self.refusals = {}  # an SMTP reply for each address that is not taken
        self._controller = None

    def start(self, **options):
        self._controller = Controller(
            self, "127.0.0.1", self.port, server_hostname="localhost", **options
        )
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
        self._controller = None

    def take(self):
        """The mails since the last call."""
        mails, self.mails = self.mails, []
        return mails

    def keep(self, envelope):
        mail = message_from_bytes(envelope.original_content, policy=policy.default)
        mail.raw, mail.recipients = envelope.original_content, envelope.rcpt_tos
        self.mails.append(mail)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.keep(envelope)
        return "250 OK"


def text_of(mail, kind="plain"):
    return mail.get_body([kind]).get_content().replace("\r\n", "\n")


def parts_of(mail, content_type):
    return [part for part in mail.walk() if part.get_content_type() == content_type]
