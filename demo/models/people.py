"""Who sells, and who buys."""

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Team(models.Model):
    name = models.CharField(_("name"), max_length=60, unique=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("team")
        verbose_name_plural = _("teams")

    def __str__(self) -> str:
        return self.name


class Rep(models.Model):
    name = models.CharField(_("name"), max_length=100)
    team = models.ForeignKey(Team, models.PROTECT, related_name="reps", verbose_name=_("team"))
    user = models.OneToOneField(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        verbose_name=_("user"),
        help_text=_("The login that sees this rep's customers."),
    )
    hire_date = models.DateField(_("hire date"))

    class Meta:
        ordering = ["name"]
        verbose_name = _("sales rep")
        verbose_name_plural = _("sales reps")

    def __str__(self) -> str:
        return self.name


class Customer(models.Model):
    class Industry(models.TextChoices):
        EDUCATION = "education", _("Education")
        ENERGY = "energy", _("Energy")
        FINANCE = "finance", _("Finance")
        HEALTHCARE = "healthcare", _("Healthcare")
        LOGISTICS = "logistics", _("Logistics")
        MANUFACTURING = "manufacturing", _("Manufacturing")
        RETAIL = "retail", _("Retail")
        TECHNOLOGY = "technology", _("Technology")

    name = models.CharField(_("name"), max_length=100, db_index=True)
    industry = models.CharField(_("industry"), max_length=20, choices=Industry)
    city = models.CharField(_("city"), max_length=60)
    country = models.CharField(_("country"), max_length=60)
    email = models.EmailField(_("e-mail"), blank=True)
    phone = models.CharField(_("phone"), max_length=30, blank=True)
    rep = models.ForeignKey(
        Rep,
        models.PROTECT,
        related_name="customers",
        verbose_name=_("sales rep"),
        help_text=_("Who owns the account."),
    )
    signup_date = models.DateField(_("customer since"), default=timezone.localdate)

    class Meta:
        ordering = ["name"]
        permissions = [
            ("view_all_customers", "Can view every rep's customers"),
            ("view_contact_details", "Can view e-mail addresses and phone numbers"),
        ]
        verbose_name = _("customer")
        verbose_name_plural = _("customers")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("demo:customer", args=[self.pk])


class Contact(models.Model):
    customer = models.ForeignKey(
        Customer, models.CASCADE, related_name="contacts", verbose_name=_("customer")
    )
    name = models.CharField(_("name"), max_length=100)
    job_title = models.CharField(_("job title"), max_length=60, blank=True)
    email = models.EmailField(_("e-mail"), blank=True)
    phone = models.CharField(_("phone"), max_length=30, blank=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("contact")
        verbose_name_plural = _("contacts")

    def __str__(self) -> str:
        return self.name
