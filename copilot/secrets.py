"""Secrets at rest: AES-256-GCM, bound to the row that holds them.

A model lists its `SealedField`s like any other, and says in `secret_context()` what they are bound
to, such as the owner and the URL. Copied to another row, or left behind when the URL changes, a
secret no longer opens.
"""

import json
import os
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.apps import apps
from django.conf import settings
from django.db import models
from django.utils.encoding import force_bytes

from copilot import conf

_VERSION = "v1."
_NONCE_BYTES = 12

if TYPE_CHECKING:
    _TextField = models.TextField[str, str]
else:
    _TextField = models.TextField


class UnreadableSecret(Exception):
    """No current key opens the secret, or it was sealed for another context."""


class SealedField(_TextField):
    """Holds what `seal` returned. No form shows it, and `rotate` finds it."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "blank": True, "editable": False})


def seal(secret: str, context: Sequence[object]) -> str:
    nonce = os.urandom(_NONCE_BYTES)
    sealed = _ciphers()[0].encrypt(nonce, secret.encode(), _encode(context))
    return _VERSION + urlsafe_b64encode(nonce + sealed).decode()


def unseal(sealed: str, context: Sequence[object]) -> str:
    for cipher in _ciphers():
        with suppress(InvalidTag, ValueError):
            raw = urlsafe_b64decode(sealed.removeprefix(_VERSION))
            return cipher.decrypt(raw[:_NONCE_BYTES], raw[_NONCE_BYTES:], _encode(context)).decode()
    raise UnreadableSecret


def rotate() -> tuple[int, list[str]]:
    """Seal every stored secret with the first key. Gives the count, and what would not open."""
    count, unreadable = 0, []
    for model in apps.get_models():
        rows: Any = model._base_manager
        for name in (f.name for f in model._meta.local_fields if isinstance(f, SealedField)):
            for row in rows.exclude(**{name: ""}):
                sealed, context = getattr(row, name), row.secret_context()
                try:
                    fresh = seal(unseal(sealed, context), context)
                except UnreadableSecret:
                    unreadable.append(f"{model._meta.label} {row.pk}")
                else:
                    # A secret that its owner replaced meanwhile stays as they left it.
                    count += rows.filter(pk=row.pk, **{name: sealed}).update(**{name: fresh})
    return count, unreadable


def _ciphers() -> list[AESGCM]:
    # SECRET_KEY stays last, so that a site can move from it to keys of their own.
    keys = [*conf.ENCRYPTION_KEYS.get(), settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    return [_cipher(force_bytes(key)) for key in keys]


@lru_cache(maxsize=16)
def _cipher(key: bytes) -> AESGCM:
    return AESGCM(HKDF(SHA256(), length=32, salt=None, info=b"copilot.secrets").derive(key))


def _encode(context: Sequence[object]) -> bytes:
    return json.dumps([str(part) for part in context]).encode()
