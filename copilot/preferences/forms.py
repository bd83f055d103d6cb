from typing import TYPE_CHECKING, Any

from django import forms
from django.utils.translation import gettext_lazy as _

from copilot import conf
from copilot.preferences.cleaning import clean_base_url, clean_key
from copilot.preferences.models import Preferences
from copilot.providers.vendors import VENDORS
from copilot.secret_inputs import SecretField
from copilot.secrets import UnreadableSecret
from mcp_tools.errors import Refusal

KEYED_PROVIDERS = (*conf.VENDOR_KEYS, "openai_compatible")
CLOUDS = [name for name, vendor in VENDORS.items() if vendor.is_cloud]

if TYPE_CHECKING:
    _ModelForm = forms.ModelForm[Preferences]
else:
    _ModelForm = forms.ModelForm


class KeyField(SecretField):
    def clean(self, value: Any) -> str:
        typed = super().clean(value)
        try:
            return clean_key(typed) if typed else ""
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None


class PreferencesForm(_ModelForm):
    anthropic_key = KeyField(label=_("Anthropic key"))
    openai_key = KeyField(label=_("OpenAI key"))
    google_key = KeyField(label=_("Google key"))
    openrouter_key = KeyField(label=_("OpenRouter key"))
    openai_compatible_key = KeyField(label=_("Key for that server"))
    remove_keys = forms.MultipleChoiceField(
        label=_("Remove saved keys"), required=False, widget=forms.CheckboxSelectMultiple
    )

    own_tenant: str | None = None  # set by the admin, for staff who may not choose one

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.own_tenant is not None:
            self.instance.tenant = self.own_tenant
        self._saved_url = self.instance.base_url
        try:
            self._keys = self.instance.get_keys()
        except UnreadableSecret:
            self._keys = {}
            removable = [("all", str(_("Keys that can no longer be decrypted")))]
        else:
            removable = [(name, str(VENDORS[name].label)) for name in self._keys]
        for name in self._keys:
            self.fields[f"{name}_key"].help_text = _("A key is saved. Leave this empty to keep it.")
        removal: Any = self.fields["remove_keys"]
        removal.choices = removable
        if not removable:
            removal.widget = forms.MultipleHiddenInput()

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        tenant = data.get("tenant", self.instance.tenant)
        if data.get("base_url"):
            try:
                data["base_url"] = clean_base_url(data["base_url"], must_be_public=bool(tenant))
            except Refusal as refusal:
                self.add_error("base_url", refusal.message)
        local = {
            "provider": data.get("provider") == "local",
            "local_model": data.get("local_model"),
        }
        for name, is_chosen in local.items():
            if tenant and is_chosen:
                self.add_error(name, _("The local model can be set only for the whole site."))
        # A cloud is called with the site's own identity, which is not a tenant's to direct.
        cloud = {f"{name}_model": data.get(f"{name}_model") for name in CLOUDS}
        for name, is_chosen in {"provider": data.get("provider") in CLOUDS, **cloud}.items():
            if tenant and is_chosen:
                self.add_error(name, _("A cloud can be set only for the whole site."))
        self._check_that_no_key_is_lost()
        return data

    def _check_that_no_key_is_lost(self) -> None:
        """A saved key never goes to a new address, so it is replaced or removed, knowingly."""
        data = self.cleaned_data
        has_moved = data.get("base_url", self._saved_url) != self._saved_url
        is_kept = "openai_compatible" in self._keys.keys() - set(data.get("remove_keys", ()))
        if has_moved and is_kept and data.get("openai_compatible_key") == "":
            message = _(
                "The saved key is for the old address, and is never sent to another. "
                "Type the key for the new address, or tick it under “Remove saved keys”."
            )
            self.add_error("openai_compatible_key", message)

    def save(self, commit: bool = True) -> Preferences:
        dropped = set(self.cleaned_data["remove_keys"])
        keys = {name: key for name, key in self._keys.items() if name not in dropped}
        keys |= {n: key for n in KEYED_PROVIDERS if (key := self.cleaned_data[f"{n}_key"])}
        # Keys that cannot be read now are left alone: the right encryption key may come back.
        if keys or self._keys or "all" in dropped:
            self.instance.set_keys(keys)
        return super().save(commit)
