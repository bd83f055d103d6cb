"""What the apps' pages in the admin have in common."""

import json
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.core.serializers.json import DjangoJSONEncoder
from django.http import HttpRequest
from django.utils.translation import gettext as _

OPENED_WITH = "opened_with"


def user_name_fields() -> list[str]:
    """What an operator knows a user by: the username, and the e-mail if the model has one."""
    users = get_user_model()
    names = {users.USERNAME_FIELD, users.get_email_field_name()}
    return [field.name for field in users._meta.fields if field.name in names]


def user_search_fields() -> list[str]:
    return [f"user__{name}" for name in user_name_fields()]


def can_search_users(site: admin.AdminSite, request: HttpRequest) -> bool:
    """Whether a form can find a user by name. Otherwise it takes their id."""
    if not site.is_registered(get_user_model()):
        return False
    users = site.get_model_admin(get_user_model())
    return bool(users.search_fields) and users.has_view_permission(request)


class GoesWithItsOwner(admin.ModelAdmin):  # type: ignore[type-arg]
    """Whoever may delete a user, a group or a dashboard may delete the rows that go with it."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.is_cascading(request, obj) or super().has_delete_permission(request, obj)

    def is_cascading(self, request: HttpRequest, obj: Any) -> bool:
        """Whether another model's page asks, as it does for each row that a deletion reaches."""
        page = getattr(request.resolver_match, "url_name", None) or ""
        is_own = page.startswith(f"{self.opts.app_label}_{self.opts.model_name}_")
        return obj is not None and page.endswith(("_delete", "_changelist")) and not is_own


class ChecksStalePages(admin.ModelAdmin):  # type: ignore[type-arg]
    """Saving a page never undoes what someone else has changed since it was opened."""

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, *args, **kwargs)
        return type(form.__name__, (_StaleCheck, form), {}) if obj else form

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> Any:
        page = context["adminform"]
        if OPENED_WITH in page.form.fields:
            hidden = (None, {"fields": [OPENED_WITH], "classes": ["hidden"]})
            page.fieldsets = [*page.fieldsets, hidden]
        return super().render_change_form(request, context, *args, **kwargs)


class _StaleCheck(forms.ModelForm):  # type: ignore[type-arg]
    """A stale form comes back unsaved, with the other person's values beside this one's edits.

    It is not saved at once, since edits may not suit each other: a key suits only one address.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        stored = {name: self[name].initial for name in self.fields}
        snapshot = json.dumps(stored, cls=DjangoJSONEncoder)
        field = forms.JSONField(required=False, widget=forms.HiddenInput)
        field.initial = now = json.loads(snapshot)
        self.fields[OPENED_WITH] = field
        self._stale: dict[str, str] = {}
        if not self.is_bound:
            return
        opened = field.bound_data(self.data.get(OPENED_WITH), None)
        self.data = data = self.data.copy()  # type: ignore[attr-defined]
        data[OPENED_WITH] = snapshot
        for name, value in stored.items():
            if isinstance(opened, dict) and opened.get(name, now[name]) != now[name]:
                self._merge(name, opened[name], value)

    def _merge(self, name: str, opened: Any, stored: Any) -> None:
        field, sent = self.fields[name], self[name].data
        if not field.has_changed(stored, sent):
            return
        if isinstance(field, forms.DecimalField) and opened is not None:
            opened = forms.DecimalField().to_python(opened)  # JSON holds it as text
        shown = field.prepare_value(stored)
        if field.has_changed(opened, sent):
            text = _("Someone else has changed this too, to “%(value)s”. Saving replaces that.")
            self._stale[name] = text % {"value": _in_words(field, shown)}
        else:
            values = shown if isinstance(shown, list) else [shown]
            self.data.setlist(name, values)  # type: ignore[attr-defined]
            self._stale[name] = _("Someone else has changed this. It now shows their choice.")

    def full_clean(self) -> None:
        super().full_clean()
        if self._stale:
            message = _(
                "Nothing was saved, because this was changed after you opened the page. "
                "Your edits are still here. Check the marked fields, and save again."
            )
            self.add_error(None, message)
        for name, text in self._stale.items():
            self.add_error(name, text)

    def clean(self) -> Any:
        self.cleaned_data.pop(OPENED_WITH, None)  # it is no field of the model
        return super().clean()


def _in_words(field: forms.Field, value: Any) -> str:
    labels = {str(key): str(label) for key, label in getattr(field, "choices", ())}
    values = value if isinstance(value, list) else [value]
    texts = (labels.get(str(each), str(each)) for each in values if each is not None)
    return ", ".join(texts)
