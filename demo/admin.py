from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from demo import models
from demo.access import CONTACT_DETAILS, SEE_ALL_CUSTOMERS, SEE_CONTACT_DETAILS, visible


def _hidden_fields(request: HttpRequest) -> list[str]:
    return [] if request.user.has_perm(SEE_CONTACT_DETAILS) else CONTACT_DETAILS


class ScopedAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Shows and offers a user only their own rows, and contact details only with permission."""

    list_per_page = 50

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return visible(self.model, request.user)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.related_model._meta.app_label == "demo":
            kwargs["queryset"] = visible(db_field.related_model, request.user)
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def get_exclude(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return _hidden_fields(request)

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [column for column in self.list_display if column not in _hidden_fields(request)]

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        # The admin takes any field in the query string: `?email__startswith=a` would spell one out.
        if set(lookup.split("__")) & set(_hidden_fields(request)):
            return False
        return super().lookup_allowed(lookup, value, request)


@admin.register(models.Team)
class TeamAdmin(ScopedAdmin):
    search_fields = ["name"]


@admin.register(models.Rep)
class RepAdmin(ScopedAdmin):
    list_display = ["name", "team", "hire_date"]
    list_filter = ["team"]
    search_fields = ["name"]


@admin.register(models.Product)
class ProductAdmin(ScopedAdmin):
    list_display = ["name", "category", "price"]
    list_filter = ["category"]
    search_fields = ["name"]


@admin.register(models.Customer)
class CustomerAdmin(ScopedAdmin):
    list_display = ["name", "industry", "city", "country", "email", "phone", "rep"]
    list_filter = ["industry", "country", ("rep", admin.RelatedOnlyFieldListFilter)]
    search_fields = ["name", "city"]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_foreignkey(db_field, request, **kwargs)
        if not request.user.has_perm(SEE_ALL_CUSTOMERS):
            field.queryset = field.queryset.filter(user=request.user)
            field.empty_label = None
        return field


@admin.register(models.Contact)
class ContactAdmin(ScopedAdmin):
    autocomplete_fields = ["customer"]
    list_display = ["name", "job_title", "customer", "email", "phone"]
    search_fields = ["name", "customer__name"]


@admin.register(models.Deal)
class DealAdmin(ScopedAdmin):
    autocomplete_fields = ["customer"]
    date_hierarchy = "close_date"
    list_display = ["name", "customer", "stage", "amount", "close_date"]
    list_filter = ["stage"]
    search_fields = ["name", "customer__name"]


class LineInline(admin.TabularInline):  # type: ignore[type-arg]
    model = models.InvoiceLine
    extra = 0
    readonly_fields = ["amount"]


class PaymentInline(admin.TabularInline):  # type: ignore[type-arg]
    model = models.Payment
    extra = 0


@admin.register(models.Invoice)
class InvoiceAdmin(ScopedAdmin):
    autocomplete_fields = ["customer"]
    date_hierarchy = "issue_date"
    inlines = [LineInline, PaymentInline]
    list_display = ["number", "customer", "status", "issue_date", "due_date", "total"]
    list_filter = ["status"]
    readonly_fields = ["total"]
    search_fields = ["number", "customer__name"]

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        form.instance.reconcile()


@admin.register(models.Payment)
class PaymentAdmin(ScopedAdmin):
    """A list to read. Payments are entered on their invoice, whose status follows them."""

    date_hierarchy = "payment_date"
    list_display = ["invoice", "amount", "method", "payment_date"]
    list_filter = ["method"]
    search_fields = ["invoice__number", "invoice__customer__name"]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission


@admin.register(models.Task)
class TaskAdmin(ScopedAdmin):
    autocomplete_fields = ["customer"]
    list_display = ["title", "customer", "status", "priority", "due_date"]
    list_filter = ["status", "priority"]
    search_fields = ["title", "customer__name"]


@admin.register(models.Note)
class NoteAdmin(ScopedAdmin):
    autocomplete_fields = ["customer"]
    list_display = ["__str__", "customer", "created_at"]
    search_fields = ["text", "customer__name"]
