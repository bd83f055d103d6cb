import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone


class Tag(models.Model):
    name = models.CharField(max_length=40)
    is_internal = models.BooleanField(default=False)

    def __str__(self):
        return self.name


class Customer(models.Model):
    tenant = models.CharField(max_length=20, blank=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    country = models.CharField(max_length=40, blank=True)
    email = models.EmailField(null=True, blank=True)  # noqa: DJ001
    phone = models.CharField(max_length=30, null=True, blank=True)  # noqa: DJ001
    risk_note = models.TextField(blank=True)
    api_key = models.CharField(max_length=40, blank=True)
    referrer = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="referrals"
    )
    tags = models.ManyToManyField(Tag, blank=True, related_name="customers")

    class Meta:
        permissions = [("unmask_customer", "Can see e-mails and phones")]

    def __str__(self):
        return f"{self.name} <{self.email}>"


class Product(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=100, unique=True)
    price = models.DecimalField(max_digits=10, decimal_places=2)
    weight = models.FloatField(null=True, blank=True)
    details = models.JSONField(null=True, blank=True)
    is_active = models.BooleanField(default=True)

    def __str__(self):
        return self.name


class Invoice(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        SENT = "sent", "Awaiting payment"
        PAID = "paid"

    id = models.BigAutoField(primary_key=True)
    customer = models.ForeignKey(Customer, models.CASCADE, related_name="invoices")
    number = models.CharField(max_length=20, unique=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    total = models.DecimalField(max_digits=12, decimal_places=2)
    due_on = models.DateField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self):
        return self.number


class InvoiceLine(models.Model):
    invoice = models.ForeignKey(Invoice, models.CASCADE, related_name="lines")
    product = models.ForeignKey(Product, models.PROTECT, related_name="lines")
    quantity = models.PositiveIntegerField()

    def __str__(self):
        return f"{self.quantity} of {self.product}"


class Note(models.Model):
    """Private to its author, who may no longer see the customer that it is about."""

    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    customer = models.ForeignKey(Customer, models.CASCADE, related_name="notes")
    text = models.TextField()

    def __str__(self):
        return self.text


class Payroll(models.Model):
    """Registered nowhere."""

    employee = models.CharField(max_length=40)
    salary = models.IntegerField()
    password = models.CharField(max_length=40, blank=True)

    def __str__(self):
        return self.employee
