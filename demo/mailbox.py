"""Where mail goes when no mail server is set: into files, which the site shows to their readers."""

import base64
import hashlib
from collections.abc import Sequence
from email import message_from_bytes, policy
from email.message import EmailMessage
from pathlib import Path
from time import time_ns
from typing import Any

from django.conf import settings
from django.core.mail.backends.base import BaseEmailBackend

KEPT = 50  # mails for each address


class Backend(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[Any]) -> int:
        for message in email_messages:
            for address in message.recipients():
                folder_of(address).mkdir(parents=True, exist_ok=True)
                (folder_of(address) / f"{time_ns()}.eml").write_bytes(message.message().as_bytes())
                for old in files_of(address)[KEPT:]:
                    old.unlink(missing_ok=True)
        return len(email_messages)


def folder_of(address: str) -> Path:
    return Path(settings.MAILBOX_DIR, hashlib.sha256(address.encode()).hexdigest()[:16])


def files_of(address: str) -> list[Path]:
    """The newest first."""
    return sorted(folder_of(address).glob("*.eml"), reverse=True)


def read(file: Path) -> EmailMessage:
    return message_from_bytes(file.read_bytes(), policy=policy.default)


def as_page(message: EmailMessage) -> str:
    """Its HTML with the images put in, as a mail client shows it."""
    body = message.get_body(["html"])
    html: str = body.get_content() if body else ""
    for part in message.walk():
        if name := part["Content-ID"]:
            image = base64.b64encode(part.get_content()).decode()
            html = html.replace(f"cid:{name.strip('<>')}", f"data:image/png;base64,{image}")
    return html
