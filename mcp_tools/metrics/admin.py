from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db import DatabaseError, transaction
from django.db.models import BLANK_CHOICE_DASH, QuerySet
from django.http import HttpRequest
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from mcp_tools.caller import Caller, get_adapter
from mcp_tools.errors import ToolError
from mcp_tools.metrics import catalog, errors, library
from mcp_tools.metrics.answers import answer
from mcp_tools.metrics.arguments import Question
from mcp_tools.metrics.measures import check_name, define
from mcp_tools.metrics.models import MetricDefinition
from mcp_tools.metrics.plan import Plan
from mcp_tools.model_admins import ChecksStalePages
from mcp_tools.tools.base import Call

MAX_FILTERS = 50


class MetricForm(forms.ModelForm):  # type: ignore[type-arg]
    """Nothing is saved that has not just been computed, on the operator's own rows."""

    caller: Caller
    preview: dict[str, Any] | None = None

    def clean_filters(self) -> dict[str, Any]:
        filters = self.cleaned_data["filters"] or {}
        if not isinstance(filters, dict) or len(filters) > MAX_FILTERS:
            raise ValidationError(_('Write the filters as an object, such as {"status": "paid"}.'))
        return filters

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if self.errors:
            return data
        if bool(data["measure"]) == bool(data["formula"]) or (data["of"] and data["formula"]):
            raise ValidationError(_("Give either a measure or a formula."))
        stored = {"model": self.instance.model, "name": self.instance.name}
        draft = MetricDefinition(**(stored | data))
        others = library.definitions_in(self.caller.tenant).exclude(pk=self.instance.pk)
        if others.filter(model=draft.model, name=draft.name).exists():
            raise ValidationError(_("This model has a metric of that name already."))
        try:
            self.preview = preview_of(self.caller, draft)
        except ToolError as error:
            raise ValidationError(error.message) from None
        return data

    def is_valid(self) -> bool:
        """The admin shows the form again, and saves nothing, if it is not valid."""
        return super().is_valid() and "_preview" not in self.data


@admin.register(MetricDefinition)
class MetricDefinitionAdmin(ChecksStalePages):
    form = MetricForm
    change_form_template = "mcp_tools/metric_form.html"
    fields = [
        *("model", "name", "label", "description", "synonyms", "unit"),
        *("measure", "of", "formula", "filters"),
    ]
    list_display = ["label", "name", "model", "updated_at"]
    ordering = ["model", "name"]
    search_fields = ["label", "name", "model", "synonyms"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[MetricDefinition]:
        return MetricDefinition.objects.filter(tenant=get_adapter().get_tenant(request))

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Widgets and other metrics refer to it by these two.
        return ["model", "name"] if obj else []

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, *args, **kwargs)
        form.caller = Caller.of_request(request)
        return form

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name in ("description", "filters"):
            kwargs["widget"] = forms.Textarea({"rows": 3, "class": "vLargeTextField"})
        if db_field.name != "model":
            return super().formfield_for_dbfield(db_field, request, **kwargs)

        def choices() -> list[tuple[str, str]]:
            caller = Caller.of_request(request)
            with caller.activated():
                tables = sorted(catalog.models_of(caller.access).items())
            named = [(n, f"{capfirst(t.model._meta.verbose_name)} ({n})") for n, t in tables]
            return [*BLANK_CHOICE_DASH, *named]

        return forms.ChoiceField(label=capfirst(db_field.verbose_name), choices=choices)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.tenant = get_adapter().get_tenant(request)
        super().save_model(request, obj, form, change)


def preview_of(caller: Caller, draft: MetricDefinition) -> dict[str, Any]:
    """The draft's definition in words, and its figure."""
    with caller.activated():
        table, metric = catalog.find_model(caller.access, draft.model), library.metric_of(draft)
        check_name(table, draft.name)
        if draft.name in library.declared_on(table):
            raise errors.invalid(_("This model has a metric of that name already."))
        defined = library.defined_for(caller)
        own = defined.get(draft.model, {}) | {draft.name: metric}
        library.assume(caller, defined | {draft.model: own})
        definition = define(caller.access, table, draft.name, metric)
        plan = Plan(caller.access, Question(model=draft.model, measures=[draft.name]))
        try:
            # The admin's own transaction has to survive a query that fails.
            with transaction.atomic(using=plan.joins.connection.alias):
                result = answer(Call(caller, "query_metrics", {}), plan)
        except DatabaseError:
            raise errors.invalid(_("The database cannot compute this metric.")) from None
        except ToolError as error:
            if error.code != "mixed_currencies":
                raise
            # The metric is sound. It only has no one figure for all of the rows.
            return {"definition": capfirst(definition), "note": error.message}
    value, format = result["totals"][draft.name], result["formats"][draft.name]
    unit = format.get("currency") or format.get("unit") or ""
    if format["kind"] == "percent" and value is not None:
        value, unit = value * 100, "%"
    places = format.get("places")
    return {
        "definition": capfirst(definition),
        "value": value,
        "unit": unit,
        "number_format": "" if places is None else f"{places}g",
    }
