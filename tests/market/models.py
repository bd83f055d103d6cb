from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from djmoney.models.fields import MoneyField
from taggit.managers import TaggableManager

from tests.market.fields import CentsField, CodeField, SealedTextField


class Named(models.Model):
    name = models.CharField(max_length=60)

    class Meta:
        abstract = True

    def __str__(self):
        return self.name


class Seller(Named):
    agent = models.CharField(max_length=20, blank=True)  # a username
    email = models.EmailField(blank=True)
    notes = SealedTextField(null=True, blank=True)
    code = CodeField(max_length=20, blank=True)
    tags = TaggableManager(blank=True)


class Listing(Named):
    seller = models.ForeignKey(Seller, models.CASCADE, related_name="listings")
    title = models.CharField(max_length=60, blank=True)  # translated
    price = MoneyField(max_digits=10, decimal_places=2, default_currency="USD")
    fee = CentsField(null=True, blank=True)
    rate = models.DecimalField(max_digits=8, decimal_places=4, default=0)
    lead_time = models.DurationField(null=True, blank=True)
    details = models.JSONField(null=True, blank=True)
    listed_at = models.DateTimeField(default=timezone.now)
    tags = TaggableManager(blank=True)


class Order(Named):
    listing = models.ForeignKey(Listing, models.CASCADE, related_name="orders")
    status = models.CharField(max_length=10)
    total = models.DecimalField(max_digits=10, decimal_places=2)


class WithStatus(models.Manager):
    def get_queryset(self):
        return super().get_queryset().filter(status=self.model.STATUS)


class OpenOrder(Order):
    STATUS = "open"
    objects = WithStatus()

    class Meta:
        proxy = True


class PaidOrder(Order):
    STATUS = "paid"
    objects = WithStatus()

    class Meta:
        proxy = True


class OrderReport(Named):
    """A second model over the orders' table."""

    STATUS = "open"
    status = models.CharField(max_length=10)
    amount = models.DecimalField(max_digits=10, decimal_places=2, db_column="total")
    objects = WithStatus()

    class Meta:
        managed = False
        db_table = "market_order"


class Shelf(Named):
    sizes = ArrayField(models.IntegerField(), default=list, blank=True)
    colours = ArrayField(models.CharField(max_length=20), null=True, blank=True)

    class Meta:
        managed = False  # the fixture makes its table, on PostgreSQL alone


class Entry(Named):
    amount = models.IntegerField()

    class Meta:
        managed = False  # as with Shelf
        db_table = '"archive"."entry"'
