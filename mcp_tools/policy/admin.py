from typing import Any

from django import forms
from django.apps import apps
from django.contrib import admin, messages
from django.db.models import BLANK_CHOICE_DASH
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mcp_tools.caller import Caller, get_adapter
from mcp_tools.features import Feature
from mcp_tools.model_admins import ChecksStalePages, GoesWithItsOwner
from mcp_tools.policy.matrix import Subject, chat_only_tools, matches
from mcp_tools.policy.models import FieldRule, ToolRule, label_of
from mcp_tools.tables.secrets import is_never_exposed, is_secret_model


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
class ToolRuleAdmin(GoesWithItsOwner, ChecksStalePages):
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


@admin.register(FieldRule)
class FieldRuleAdmin(ChecksStalePages):
    list_display = ["field", "effect", "is_in_force"]
    list_filter = ["effect"]
    search_fields = ["field"]

    @admin.display(boolean=True, description=gettext_lazy("the field exists"))
    def is_in_force(self, rule: FieldRule) -> bool:
        return rule.model_field is not None

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name != "field":
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        choices = [*BLANK_CHOICE_DASH, *_fields_by_model()]
        return forms.ChoiceField(label=capfirst(db_field.verbose_name), choices=choices)


def _fields_by_model() -> list[tuple[str, list[tuple[str, str]]]]:
    """Every model's fields, since a viewset or an annotation can show a model with no tools."""
    models = [m for m in apps.get_models() if not (m._meta.proxy or is_secret_model(m))]
    return [
        (
            model._meta.label,
            [
                (label_of(field), f"{model._meta.model_name}.{field.name}")
                for field in model._meta.local_concrete_fields
                if not is_never_exposed(field)
            ],
        )
        for model in sorted(models, key=lambda model: model._meta.label)
    ]
