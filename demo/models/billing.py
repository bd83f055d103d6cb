"""What was sold, billed and paid. Every amount is in US dollars."""

from decimal import Decimal
from typing import Any

from django.core.validators import MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from demo.models.people import Customer


class Product(models.Model):
    class Category(models.TextChoices):
        HARDWARE = "hardware", _("Hardware")
        SERVICES = "services", _("Services")
        SOFTWARE = "software", _("Software")
        SUPPORT = "support", _("Support")

    name = models.CharField(_("name"), max_length=100, unique=True)
    category = models.CharField(_("category"), max_length=20, choices=Category)
    price = models.DecimalField(
        _("price"), max_digits=12, decimal_places=2, help_text=_("List price of one unit.")
    )

    class Meta:
        ordering = ["name"]
        verbose_name = _("product")
        verbose_name_plural = _("products")

    def __str__(self) -> str:
        return self.name


class Invoice(models.Model):
    class Status(models.TextChoices):
        OPEN = "open", _("Open")
        OVERDUE = "overdue", _("Overdue")
        PAID = "paid", _("Paid")
        VOID = "void", _("Void")

    UNPAID = (Status.OPEN, Status.OVERDUE)

    number = models.CharField(_("number"), max_length=20, unique=True)
    customer = models.ForeignKey(
        Customer, models.PROTECT, related_name="invoices", verbose_name=_("customer")
    )
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.OPEN)
    issue_date = models.DateField(_("issue date"), default=timezone.localdate, db_index=True)
    due_date = models.DateField(_("due date"))
    total = models.DecimalField(
        _("total"),
        max_digits=12,
        decimal_places=2,
        default=Decimal(0),
        editable=False,
        help_text=_("Sum of the lines, in US dollars."),
    )

    class Meta:
        ordering = ["-issue_date"]
        verbose_name = _("invoice")
        verbose_name_plural = _("invoices")

    def __str__(self) -> str:
        return self.number

    def get_absolute_url(self) -> str:
        return reverse("demo:invoice", args=[self.pk])

    def amount_due(self) -> Decimal:
        if self.status == self.Status.VOID:
            return Decimal(0)
        return self.total - sum(payment.amount for payment in self.payments.all())

    def reconcile(self) -> None:
        """Bring the total and the status into line with the lines and the payments."""
        self.total = sum((line.amount for line in self.lines.all()), Decimal(0))
        if self.status != self.Status.VOID:
            late = self.due_date < timezone.localdate()
            unpaid = self.Status.OVERDUE if late else self.Status.OPEN
            self.status = unpaid if self.amount_due() > 0 else self.Status.PAID
        self.save(update_fields=["total", "status"])


class InvoiceLine(models.Model):
    invoice = models.ForeignKey(
        Invoice, models.CASCADE, related_name="lines", verbose_name=_("invoice")
    )
    product = models.ForeignKey(
        Product, models.PROTECT, related_name="lines", verbose_name=_("product")
    )
    quantity = models.PositiveIntegerField(_("quantity"), default=1)
    unit_price = models.DecimalField(
        _("unit price"), max_digits=12, decimal_places=2, help_text=_("After any discount.")
    )
    amount = models.DecimalField(
        _("amount"),
        max_digits=12,
        decimal_places=2,
        editable=False,
        help_text=_("Quantity times unit price."),
    )

    class Meta:
        verbose_name = _("invoice line")
        verbose_name_plural = _("invoice lines")

    def __str__(self) -> str:
        return f"{self.product} ({self.quantity})"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.amount = self.quantity * self.unit_price
        super().save(*args, **kwargs)


class Payment(models.Model):
    class Method(models.TextChoices):
        CARD = "card", _("Card")
        CHECK = "check", _("Check")
        TRANSFER = "transfer", _("Bank transfer")

    invoice = models.ForeignKey(
        Invoice, models.PROTECT, related_name="payments", verbose_name=_("invoice")
    )
    amount = models.DecimalField(
        _("amount"),
        max_digits=12,
        decimal_places=2,
        validators=[MinValueValidator(Decimal("0.01"))],
    )
    method = models.CharField(_("method"), max_length=10, choices=Method, default=Method.TRANSFER)
    payment_date = models.DateField(_("payment date"), default=timezone.localdate)

    class Meta:
        ordering = ["-payment_date"]
        verbose_name = _("payment")
        verbose_name_plural = _("payments")

    def __str__(self) -> str:
        return f"{self.invoice}: ${self.amount}"
