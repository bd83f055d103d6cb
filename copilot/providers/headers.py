"""The headers that an operator adds to a provider's requests."""

import re

from django.core.exceptions import ImproperlyConfigured

from copilot import conf

_ENTRY = re.compile(r"(\w+)\s*=\s*([\w.-]+)\s*:\s*([!-~][ -~]*)", re.ASCII)


def configured_headers() -> dict[str, dict[str, str]]:
    """By provider. A name that is repeated gets all its values, since a comma ends an entry."""
    headers: dict[str, dict[str, str]] = {}
    for position, entry in enumerate(conf.PROVIDER_HEADERS.get(), 1):
        if not (match := _ENTRY.fullmatch(entry.strip())):
            # The entry is not quoted, since it may be a secret.
            raise ImproperlyConfigured(
                f"Entry {position} of {conf.PROVIDER_HEADERS.name} is not PROVIDER=NAME: VALUE."
            )
        own, name = headers.setdefault(match[1], {}), match[2].lower()
        own[name] = f"{own[name]},{match[3]}" if name in own else match[3]
    return headers
