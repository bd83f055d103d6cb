"""A server's address and auth header, as people paste them."""

import re

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from mcp_tools.addresses import AddressRefused, check_url, parse_url
from mcp_tools.tables.secrets import is_secret_name

MAX_HEADER_CHARS = 4000

# In `user:password` the colon follows no header's name.
_NAMED = re.compile(r"(authorization(?=:)|\w+-[\w-]+(?=:)|\w+(?=: )):\s*(.*)", re.IGNORECASE)
_THE_PROTOCOLS_OWN = re.compile(
    r"host|connection|transfer-encoding|upgrade|(accept|content|mcp|proxy)(-.*)?", re.IGNORECASE
)


def clean_url(text: str, *, look_up: bool) -> str:
    try:
        url = parse_url(text)
        if look_up:
            check_url(text)
    except AddressRefused as refusal:
        raise ValidationError(str(refusal)) from None
    if any(is_secret_name(name.replace("-", "_")) for name in url.params):
        raise ValidationError(_("An address must not contain a key. Put it in the auth header."))
    return str(url.copy_with(fragment=None))


def clean_header(text: str) -> str:
    """`Name: value`, or nothing. A value with no name is that of `Authorization`."""
    if not (text := text.strip()):
        return ""
    named = _NAMED.fullmatch(text)
    name, value = named.groups() if named else ("Authorization", text)
    if not (value and text.isascii() and text.isprintable() and len(text) <= MAX_HEADER_CHARS):
        message = _("An auth header is one line of at most %d characters, with no accents.")
        raise ValidationError(message % MAX_HEADER_CHARS)
    if _THE_PROTOCOLS_OWN.fullmatch(name):
        raise ValidationError(_("“%(name)s” is not an auth header.") % {"name": name})
    return f"{name}: {value}"
