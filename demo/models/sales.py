"""A rep's work on an account."""

from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from demo.models.people import Customer


class Deal(models.Model):
    class Stage(models.TextChoices):
        LEAD = "lead", _("Lead")
        QUALIFIED = "qualified", _("Qualified")
        PROPOSAL = "proposal", _("Proposal")
        NEGOTIATION = "negotiation", _("Negotiation")
        WON = "won", _("Won")
        LOST = "lost", _("Lost")

    OPEN_STAGES = (Stage.LEAD, Stage.QUALIFIED, Stage.PROPOSAL, Stage.NEGOTIATION)

    customer = models.ForeignKey(
        Customer, models.CASCADE, related_name="deals", verbose_name=_("customer")
    )
    name = models.CharField(_("name"), max_length=120)
    stage = models.CharField(_("stage"), max_length=20, choices=Stage, default=Stage.LEAD)
    amount = models.DecimalField(
        _("amount"),
        max_digits=12,
        decimal_places=2,
        validators=[MinValueValidator(0)],
        help_text=_("Value in US dollars."),
    )
    close_date = models.DateField(
        _("close date"), help_text=_("When it was won or lost, or is expected to be.")
    )

    class Meta:
        ordering = ["-close_date"]
        verbose_name = _("deal")
        verbose_name_plural = _("deals")

    def __str__(self) -> str:
        return self.name


class Task(models.Model):
    class Status(models.TextChoices):
        OPEN = "open", _("Open")
        DONE = "done", _("Done")

    class Priority(models.TextChoices):
        LOW = "low", _("Low")
        NORMAL = "normal", _("Normal")
        HIGH = "high", _("High")

    customer = models.ForeignKey(
        Customer, models.CASCADE, related_name="tasks", verbose_name=_("customer")
    )
    title = models.CharField(_("title"), max_length=120)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.OPEN)
    priority = models.CharField(
        _("priority"), max_length=10, choices=Priority, default=Priority.NORMAL
    )
    due_date = models.DateField(_("due date"))

    class Meta:
        ordering = ["due_date"]
        verbose_name = _("task")
        verbose_name_plural = _("tasks")

    def __str__(self) -> str:
        return self.title


class Note(models.Model):
    customer = models.ForeignKey(
        Customer, models.CASCADE, related_name="notes", verbose_name=_("customer")
    )
    text = models.TextField(_("text"))
    created_at = models.DateTimeField(_("written at"), default=timezone.now, editable=False)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("note")
        verbose_name_plural = _("notes")

    def __str__(self) -> str:
        return Truncator(self.text).chars(60)
