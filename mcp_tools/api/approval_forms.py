"""A card as an HTML form."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _

from mcp_tools import locales
from mcp_tools.approvals.wording import Shown, in_words, sides_in_words
from mcp_tools.encoding import dumps

MAX_LINE_CHARS = 80


class CardForm(forms.Form):
    """It only tells which values were changed. The tool is the judge of whether they are valid."""

    def __init__(self, card: dict[str, Any], data: Any = None) -> None:
        super().__init__(data, prefix="value")
        self.card = card
        for shown in card["fields"]:
            if shown["editable"] and card["status"] == "pending":
                self.fields[shown["k"]] = _field_for(shown)

    @property
    def edits(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data if self._is_sent(name)}

    @property
    def rows(self) -> list[dict[str, Any]]:
        inputs = {name: self[name] for name in self.fields}
        return [row | {"input": inputs.get(row["k"])} for row in rows_of(self.card)]

    def _is_sent(self, name: str) -> bool:
        widget = self.fields[name].widget
        return not widget.value_omitted_from_data(self.data, self.files, self.add_prefix(name))


class _Text(forms.CharField):
    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        return text and text.replace("\r\n", "\n")  # as browsers send a line's end

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(self.to_python(initial) != self.to_python(data))


class _Json(forms.JSONField):
    def prepare_value(self, value: Any) -> Any:
        return value if isinstance(value, forms.fields.InvalidJSONInput) else dumps(value)


def rows_of(card: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"k": shown["k"], "label": shown["label"], "before": "", **sides_in_words(card, shown)}
        for shown in card["fields"]
    ]


def _field_for(shown: Shown) -> forms.Field:
    value = shown["v"]
    options: dict[str, Any] = {"initial": value, "required": False}
    labels = {choice["value"]: choice["label"] for choice in shown.get("choices", ())}
    if shown["type"] == "boolean":
        labels = {True: _("Yes"), False: _("No")}
    if labels:
        for item in value if isinstance(value, list) else [value]:
            labels.setdefault(item, in_words(shown, item))
        stored = {str(key): key for key in labels}
        options |= {"choices": list(labels.items()), "coerce": stored.get}
        if isinstance(value, list):
            return forms.TypedMultipleChoiceField(widget=forms.CheckboxSelectMultiple, **options)
        return forms.TypedChoiceField(empty_value=None, **options)
    if shown["type"] == "json":
        return _Json(widget=forms.Textarea({"rows": 3}), **options)
    if value is not None:
        options["initial"] = locales.write(shown["type"], value)
    is_long = len(str(value)) > MAX_LINE_CHARS or "\n" in str(value)
    widget = forms.Textarea({"rows": 4}) if is_long else forms.TextInput()
    return _Text(strip=False, widget=widget, **options)
