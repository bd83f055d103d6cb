from typing import Any

from django import forms
from django.contrib.auth import get_user_model
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from copilot.privacy.subjects import Subject, querysets_of
from mcp_tools.internals.queries import any_of
from mcp_tools.model_admins import user_name_fields


class SubjectForm(forms.Form):
    """Whose data. An operator who belongs to a tenant can name only a user, within that tenant."""

    user = forms.CharField(
        label=_("User"), required=False, max_length=255, help_text=_("A username or an e-mail.")
    )
    tenant = forms.CharField(
        label=_("Tenant"),
        required=False,
        max_length=255,
        help_text=_("With a user, only their part of this tenant. Alone, the whole tenant."),
    )

    subject: Subject

    def __init__(self, data: Any, own_tenant: str) -> None:
        super().__init__(data)
        self.own_tenant = own_tenant
        if own_tenant:
            del self.fields["tenant"]
            self.fields["user"].required = True

    def clean(self) -> None:
        if self.errors:
            return
        name = self.cleaned_data["user"]
        tenant = self.own_tenant or self.cleaned_data["tenant"] or None
        if not (name or tenant):
            raise forms.ValidationError(_("Name a user or a tenant."))
        users = _users_called(name) if name else [None]
        if self.own_tenant:
            # The answer must not tell whether another tenant has such a user.
            users = [user for user in users if _has_rows(Subject(user, tenant))]
        if len(users) == 1:
            self.subject = Subject(users[0], tenant)
        elif users:
            self.add_error("user", _("Several users match this. Type the exact username."))
        elif self.own_tenant:
            self.add_error("user", _("Your tenant holds nothing on a user of this name."))
        else:
            self.add_error("user", _("There is no user with this username or e-mail."))


def _users_called(name: str) -> list[Any]:
    alike = any_of([Q((f"{field}__iexact", name)) for field in user_name_fields()])
    found = list(get_user_model()._base_manager.filter(alike))
    return [user for user in found if str(user.get_username()) == name] or found


def _has_rows(subject: Subject) -> bool:
    return any(rows.exists() for rows in querysets_of(subject))


class ErasureForm(forms.Form):
    confirmation = forms.CharField()

    def __init__(self, data: Any, name: str) -> None:
        super().__init__(data, label_suffix="")
        self.name = name
        field = self.fields["confirmation"]
        field.label = _("To confirm, type “%(name)s”:") % {"name": name}
        field.widget.attrs["autocomplete"] = "off"

    def clean_confirmation(self) -> None:
        if self.cleaned_data["confirmation"].casefold() != self.name.casefold():
            raise forms.ValidationError(_("That is not the name, so nothing was erased."))
