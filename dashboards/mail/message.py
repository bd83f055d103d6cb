"""A report as one message: plain text, HTML with its images, and the tables' files."""

import hashlib
from dataclasses import dataclass, field
from email.message import Message, MIMEPart
from email.mime.image import MIMEImage
from email.mime.multipart import MIMEMultipart
from typing import Any
from urllib.parse import urlsplit

import django
from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string
from django.utils.text import slugify
from django.utils.translation import gettext as _

from dashboards.mail.sections import Part, Report, Section, section_of
from mcp_tools.errors import Refusal

# Base64 with its line breaks makes a part this much larger, and headers take the rest.
ENCODED, HEADER_BYTES = 1.4, 400
MAX_LINE = 998


@dataclass
class Letter:
    """All that a mail says besides its report."""

    to: str
    subject: str
    dateline: str
    list_url: str
    identity: str  # the same for a mail that is sent again after a crash
    text: list[str] = field(default_factory=list)
    footer: list[str] = field(default_factory=list)
    live_url: str = ""
    stop_url: str = ""


class ReportMessage(EmailMultiAlternatives):
    """Django puts images beside the attachments, where some clients do not show them inline."""

    def message(self, **options: Any) -> Any:
        message: Any = super().message(**options)
        # Folding would encode the address that stops the mail, and no client would find it.
        message.policy = message.policy.clone(max_line_length=MAX_LINE)
        if images := [part for part in message.walk() if part["Content-ID"]]:
            bodies, *files = (part for part in message.get_payload() if not part["Content-ID"])
            text, html = bodies.get_payload()
            related = MIMEMultipart("related", None, [html, *images], type="text/html")
            bodies.set_payload([text, related])
            message.set_payload([bodies, *files])
        return message


def compose(letter: Letter, report: Report, max_bytes: int) -> ReportMessage:
    """What does not fit in `max_bytes` is left out, files before pictures, and the mail says so."""
    sections = [section_of(part) for part in report.parts]
    pictures = [picture for section in sections for picture in section.pictures]
    for number, picture in enumerate(pictures, 1):
        picture.name = f"chart-{number}"
    files = _files(report.parts, sections)
    while True:
        context = {"letter": letter, "report": report, "sections": sections}
        text, html = (
            render_to_string(f"dashboards/mail.{kind}", context) for kind in ("txt", "html")
        )
        pictures = [picture for section in sections for picture in section.pictures]
        contents = [
            text.encode(),
            html.encode(),
            *(p.png for p in pictures),
            *(f[2] for f in files),
        ]
        if sum(len(each) * ENCODED + HEADER_BYTES for each in contents) <= max_bytes - 2000:
            break
        _leave_out_largest(sections, files, max_bytes)
    headers = _headers(letter)
    message = ReportMessage(_one_line(letter.subject), text, to=[letter.to], headers=headers)
    message.attach_alternative(html, "text/html")
    for picture in pictures:
        message.attach(_inline_image(picture.name, picture.png))  # type: ignore[call-overload]
    for _section, name, content in files:
        message.attach(name, content, "text/csv")
    return message


File = tuple[Section, str, bytes]


def _files(parts: list[Part], sections: list[Section]) -> list[File]:
    files: list[File] = []
    for number, (part, section) in enumerate(zip(parts, sections, strict=True), 1):
        if part.csv and section.table:
            name = slugify(part.title, allow_unicode=True)[:60] or "table"
            if any(taken.startswith(name) for _section, taken, _content in files):
                name += f"-{number}"
            name += f"-first-{part.csv_rows}-rows.csv" if part.csv_rows else ".csv"
            cut = _("The first %(rows)s rows are attached as %(name)s.")
            note = cut if part.csv_rows else _("All rows are attached as %(name)s.")
            section.notes.append(note % {"rows": part.csv_rows, "name": name})
            files.append((section, name, part.csv))
    return files


def _leave_out_largest(sections: list[Section], files: list[File], max_bytes: int) -> None:
    if files:
        files.sort(key=lambda file: len(file[2]))
        section, _name, _content = files.pop()
        section.notes[-1] = _("Its file is too large to attach. Export it from the dashboard.")
    elif drawn := [section for section in sections if section.pictures]:
        section = max(drawn, key=lambda section: sum(len(each.png) for each in section.pictures))
        section.pictures = []
        section.notes.append(_("Its chart is left out, since the mail would be too large."))
    else:
        message = _("The mail would be larger than %(limit)d bytes (COPILOT_MAX_MAIL_BYTES).")
        raise Refusal("too_large", message % {"limit": max_bytes})


def _headers(letter: Letter) -> dict[str, str]:
    digest = hashlib.sha256(letter.identity.encode()).hexdigest()[:32]
    host = str(urlsplit(letter.list_url).hostname).replace(":", ".")
    headers = {
        "Message-ID": f"<{digest}@{host}>",
        "Auto-Submitted": "auto-generated",
    }
    if letter.stop_url:
        headers["List-Unsubscribe"] = f"<{letter.stop_url}>"
        headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    return headers


def _one_line(subject: str) -> str:
    """Text that no client takes for another header, or for an encoded word."""
    line = "".join(each for each in " ".join(subject.split()) if each.isprintable())
    return line.replace("=?", "= ?")


def _inline_image(name: str, png: bytes) -> Message:
    # Django 6 takes the parts of Python's newer mail API, and Django 5 only those of the older.
    part: Message
    if django.VERSION >= (6,):
        part = MIMEPart()
        part.set_content(png, maintype="image", subtype="png")
    else:
        part = MIMEImage(png, "png")
    part.add_header("Content-Disposition", "inline", filename=f"{name}.png")
    part.add_header("Content-ID", f"<{name}@copilot>")
    return part
