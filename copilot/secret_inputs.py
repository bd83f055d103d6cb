"""Inputs for the admin that never show a secret, and never lose one that was typed.

When a form comes back with an error, what was typed waits in the session, sealed. The input gets a
random stand-in, which the operator can keep, clear or replace like the secret itself.
"""

from secrets import token_hex
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.sessions.backends.base import SessionBase
from django.http import HttpRequest
from django.utils.translation import gettext as _

from copilot.secrets import UnreadableSecret, seal, unseal

_SESSION_KEY = "copilot_typed_secrets"
_STAND_IN = "copilot-kept-"


class SecretField(forms.CharField):
    def __init__(self, **kwargs: Any) -> None:
        widget = forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"})
        super().__init__(required=False, widget=widget, **kwargs)

    def validate(self, value: Any) -> None:
        if _STAND_IN in value:
            raise forms.ValidationError(_("What you typed here is no longer kept. Type it again."))


class KeepsTypedSecrets(admin.ModelAdmin):  # type: ignore[type-arg]
    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, *args, **kwargs)
        return type(form.__name__, (_ReadsStandIns, form), {"session": request.session})

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> Any:
        form, kept = context["adminform"].form, {}
        for name in _secret_names(form) if form.is_bound else ():
            if form.cleaned_data.get(name):
                form.fields[name].widget.attrs["value"] = stand_in = _STAND_IN + token_hex(12)
                kept[stand_in] = seal(form.data[name], [_SESSION_KEY, name])
        if kept:
            request.session[_SESSION_KEY] = kept
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        # Or the page, sent again with another address, would take the saved secret there.
        request.session.pop(_SESSION_KEY, None)


class _ReadsStandIns(forms.ModelForm):  # type: ignore[type-arg]
    session: SessionBase

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        kept = self.session.get(_SESSION_KEY, {})
        for name in _secret_names(self):
            try:
                secret = unseal(kept[self.data.get(name)], [_SESSION_KEY, name])
            except (KeyError, UnreadableSecret):
                continue
            self.data = data = self.data.copy()  # type: ignore[attr-defined]
            data[name] = secret


def _secret_names(form: forms.BaseForm) -> list[str]:
    return [name for name, field in form.fields.items() if isinstance(field, SecretField)]
