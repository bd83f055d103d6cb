from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

NAME = r"^[a-z][a-z0-9]*(_[a-z0-9]+)*\Z"


class MetricDefinition(models.Model):
    """A metric that an operator defined. One without a tenant holds in every tenant."""

    tenant = models.CharField(_("tenant"), max_length=255, blank=True, editable=False)
    model = models.CharField(_("model"), max_length=255)
    name = models.CharField(
        _("name"),
        max_length=60,
        validators=[RegexValidator(NAME, _("Use small letters, digits and single underscores."))],
        help_text=_("Questions and widgets refer to it by this name, such as net_revenue."),
    )
    label = models.CharField(_("label"), max_length=100)
    description = models.TextField(_("description"), max_length=500, blank=True)
    synonyms = models.CharField(
        _("synonyms"), max_length=255, blank=True, help_text=_("Separated by commas.")
    )
    unit = models.CharField(
        _("unit"),
        max_length=20,
        blank=True,
        help_text=_(
            "A currency's code such as USD, a unit such as kg, or “%” to show a percentage."
        ),
    )
    measure = models.CharField(
        _("measure"),
        max_length=200,
        blank=True,
        help_text=_("Such as count, total__sum or another metric's name."),
    )
    of = models.CharField(
        _("value of each row"),
        max_length=500,
        blank=True,
        help_text=_("Such as total - tax. The measure is then sum, avg, min, max or median."),
    )
    formula = models.CharField(
        _("formula"),
        max_length=500,
        blank=True,
        help_text=_("In place of a measure, such as total__sum / count."),
    )
    filters = models.JSONField(
        _("filters"), default=dict, blank=True, help_text=_('Such as {"status": "paid"}.')
    )
    updated_at = models.DateTimeField(_("updated at"), auto_now=True)

    class Meta:
        verbose_name = _("metric")
        verbose_name_plural = _("metrics")
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "model", "name"], name="copilot_mcp_one_metric_a_name"
            )
        ]

    def __str__(self) -> str:
        return f"{self.model}.{self.name}"
