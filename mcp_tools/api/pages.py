"""What the pages for signed-in users share."""

import secrets
from typing import Any

from django.conf import global_settings, settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import NoReverseMatch, is_valid_path, reverse


def render_page(
    request: HttpRequest,
    template: str,
    context: dict[str, Any],
    status: int = 200,
    form_action: str = "'self'",
) -> HttpResponse:
    """A page that runs no script, loads nothing and cannot be framed."""
    nonce = secrets.token_urlsafe(16)
    response = render(request, template, context | {"nonce": nonce}, status=status)
    response["Content-Security-Policy"] = (
        f"default-src 'none'; style-src 'nonce-{nonce}'; form-action {form_action}; "
        "frame-ancestors 'none'; base-uri 'none'"
    )
    return response


def to_login(request: HttpRequest) -> HttpResponse:
    return redirect_to_login(request.get_full_path(), _login_url())


def _login_url() -> str | None:
    """A site that is only an admin has usually never set `LOGIN_URL`."""
    if global_settings.LOGIN_URL != settings.LOGIN_URL or is_valid_path(settings.LOGIN_URL):
        return None
    try:
        return reverse("admin:login")
    except NoReverseMatch:
        return None
