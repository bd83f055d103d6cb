"""What a framed page may load, and who may frame it."""

import re
from urllib.parse import urlsplit

from django.templatetags.static import static

from copilot import conf


def content_security_policy(nonce: str) -> str:
    assets = f"'self' {_static_origin()}".strip()
    directives = {
        "default-src": "'none'",
        "script-src": f"{assets} 'nonce-{nonce}'",
        "style-src": assets,
        "font-src": assets,
        # Attachments are fetched with the token, and shown from memory.
        "img-src": f"{assets} blob:",
        "connect-src": "'self'",
        "base-uri": "'none'",
        "form-action": "'none'",
        "frame-ancestors": " ".join(["'self'", *other_ancestors()]),
    }
    return "; ".join(f"{name} {sources}" for name, sources in directives.items())


def other_ancestors() -> list[str]:
    """`COPILOT_FRAME_ANCESTORS`, be it written as a list or as in a CSP header."""
    sources = " ".join(conf.FRAME_ANCESTORS.get()).lower().split()
    return [source.rstrip("/") for source in sources if source.strip("'") != "self"]


def ancestor_patterns() -> list[str]:
    """The same origins as regular expressions, for the page to check messages against."""
    patterns = []
    for source in other_ancestors():
        scheme = "" if "://" in source else "https?://"
        # A browser leaves a default port out of an origin.
        origin = re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", source)
        pattern = re.escape(origin).replace(r":\*", r"(:\d+)?").replace(r"\*", "[^/]+")
        patterns.append(f"^{scheme}{pattern}$")
    return patterns


def _static_origin() -> str:
    url = urlsplit(static("copilot/css/theme.css"))
    return f"{url.scheme}://{url.netloc}" if url.scheme else url.netloc
