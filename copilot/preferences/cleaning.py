"""Keys and addresses, as people paste them."""

import re

from django.utils.translation import gettext as _

from mcp_tools.addresses import AddressRefused, check_url, parse_url
from mcp_tools.errors import Refusal

_KEY = re.compile(r"""(?:[A-Z_]+_KEY=)?["']?(?:Bearer\s+)?([!#-&(-~]{1,2000})["']?""")
_API_PATHS = ("/chat/completions", "/responses", "/v1/messages")


def clean_key(text: str) -> str:
    if match := _KEY.fullmatch(text.strip()):
        return match[1]
    message = _("An API key has no spaces or accented letters, and at most 2,000 characters.")
    raise Refusal("invalid_key", message)


def clean_base_url(text: str, *, must_be_public: bool) -> str:
    try:
        url = parse_url(text)
        if url.query or url.fragment:
            raise AddressRefused(_("A base URL ends before any “?” or “#”."))
        if must_be_public:
            check_url(text)
    except AddressRefused as refusal:
        raise Refusal("invalid_url", str(refusal)) from None
    base = str(url).rstrip("/?#")
    return next((base.removesuffix(path) for path in _API_PATHS if base.endswith(path)), base)
