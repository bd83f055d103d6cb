from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext as _

from mcp_tools.adapter import get_adapter
from mcp_tools.caller import Caller
from mcp_tools.features import Feature
from mcp_tools.policy.matrix import Subject, chat_only_tools, matches
from mcp_tools.policy.models import ToolRule


class SuggestingInput(forms.TextInput):
    """A text box with a list to pick from, since a pattern may also be typed."""

    def __init__(self, suggestions: dict[str, str]) -> None:
        super().__init__({"list": "tool-names", "class": "vTextField", "autocomplete": "off"})
        self.suggestions = suggestions

    def render(self, *args: Any, **kwargs: Any) -> SafeString:
        options = format_html_join("", '<option value="{}">{}</option>', self.suggestions.items())
        box = super().render(*args, **kwargs)
        return format_html('{}<datalist id="tool-names">{}</datalist>', box, options)


@admin.register(ToolRule)
class ToolRuleAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["pattern", "group", "effect"]
    list_filter = ["effect", "group"]
    list_select_related = ["group"]
    search_fields = ["pattern"]

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        if db_field.name == "pattern":
            subjects = _subjects(request)
            kwargs["widget"] = SuggestingInput({n: _kind(each) for n, each in subjects.items()})
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def save_model(self, request: HttpRequest, obj: ToolRule, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        names = [name for name, each in _subjects(request).items() if matches(obj.pattern, each)]
        # A misspelt deny rule would otherwise protect nothing, in silence.
        if not names:
            warning = _("“%(pattern)s” matches no tool at present.") % {"pattern": obj.pattern}
            messages.warning(request, warning)
        elif names != [obj.pattern]:
            listed = Truncator(", ".join(names)).words(20)
            text = _("“%(pattern)s” matches %(names)s") % {"pattern": obj.pattern, "names": listed}
            messages.info(request, text)


def _subjects(request: HttpRequest) -> dict[str, Subject]:
    """All that a rule can name, by name."""
    known = Caller(request.user, get_adapter().get_tenant(request)).access.known
    features = {feature.value: feature for feature in Feature}
    return {**features, **dict(sorted(known.items())), **dict(sorted(chat_only_tools.items()))}


def _kind(subject: Subject) -> str:
    if isinstance(subject, Feature):
        return _("Feature: %(feature)s") % {"feature": subject.label}
    return capfirst(str(getattr(subject, "label", "")))
