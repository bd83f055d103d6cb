"""The rules for saving a server, which the admin and the API share."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from copilot.outside import listing
from copilot.outside.cleaning import clean_header, clean_url
from copilot.outside.models import McpServer
from copilot.secret_inputs import SecretField

if TYPE_CHECKING:
    _ModelForm = forms.ModelForm[McpServer]
else:
    _ModelForm = forms.ModelForm


class ToolNamesField(forms.MultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        """Any name will do, since a server can be registered while it is down."""
        return True


class McpServerForm(_ModelForm):
    new_auth_header = SecretField(
        label=_("Auth header"),
        help_text=_("“Bearer TOKEN”, or “X-Api-Key: KEY”. Leave it empty to keep the saved one."),
    )
    remove_auth_header = forms.BooleanField(label=_("Remove the header"), required=False)
    read_only = ToolNamesField(
        label=_("Read-only tools"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_(
            "These run with no card, and receive whatever the model sends them. "
            "Every other tool needs the user's approval."
        ),
    )

    class Meta:
        model = McpServer
        fields = ["name", "url", "transport", "enabled"]

    own_tenant = ""  # set for those who may not choose one

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        server = self.instance
        if server.pk is None:
            server.tenant = self.own_tenant or server.tenant
        self._saved_url = server.url
        labels = {name: name for name in server.read_only_tools}
        for tool in listing.tools_of(server):
            labels[tool.name] = f"{tool.name}: {Truncator(tool.description).chars(120)}".strip(": ")
        field: Any = self.fields["read_only"]
        field.choices, field.initial = sorted(labels.items()), server.read_only_tools

    def clean_url(self) -> str:
        # A server whose name has stopped resolving can still be renamed or switched off.
        text = self.cleaned_data["url"]
        return clean_url(text, look_up=text != self._saved_url)

    def clean_new_auth_header(self) -> str:
        return clean_header(self.cleaned_data["new_auth_header"])

    def clean(self) -> None:
        tenant = self.cleaned_data.get("tenant", self.instance.tenant)
        others = McpServer.objects.filter(tenant=tenant).exclude(pk=self.instance.pk)
        if others.filter(name__iexact=self.cleaned_data.get("name", "")).exists():
            self.add_error("name", _("Another server has this name."))

    def save(self, commit: bool = True) -> McpServer:
        server, data = self.instance, self.cleaned_data
        has_moved = server.url != self._saved_url
        if data["new_auth_header"] or data["remove_auth_header"] or has_moved:
            server.set_auth_header(data["new_auth_header"])
        # What was trusted at one address is not trusted at another, unless it is marked anew.
        is_unchanged = set(data["read_only"]) == set(server.read_only_tools)
        server.read_only_tools = [] if has_moved and is_unchanged else sorted({*data["read_only"]})
        if has_moved:
            server.tools_json, server.error, server.listed_at = "[]", "", None
        return super().save(commit)


class McpServerAdminForm(McpServerForm):
    """A person is asked before the saved header is lost. The API says so in its answer."""

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        has_moved = data.get("url", self._saved_url) != self._saved_url
        is_kept = self.instance.sealed_auth_header and not data.get("remove_auth_header")
        if has_moved and is_kept and data.get("new_auth_header") == "":
            message = _(
                "The saved header is for the old URL, and is never sent to another. "
                "Type the header for the new URL, or tick “Remove the header”."
            )
            self.add_error("new_auth_header", message)
