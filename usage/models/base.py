import re
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from usage.spender import Spender

# A token of a cheap model costs a hundred-millionth of a dollar.
MONEY: dict[str, Any] = {"max_digits": 19, "decimal_places": 9}


def dollars(amount: Decimal | float | None) -> Decimal:
    """Round to what is stored. This also mends SQLite's sums, which are floats."""
    return round(Decimal(amount or 0), 9)


class Charged(models.Model):
    """A row that keeps its `Spender` as they were at that moment."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        verbose_name=_("user"),
    )
    token = models.CharField(_("token"), max_length=64, blank=True)
    tenant = models.CharField(_("tenant"), max_length=255, blank=True)
    unit = models.CharField(_("unit"), max_length=255, blank=True)
    context = models.CharField(_("context"), max_length=64, blank=True)
    # "[1][4]". Kept here, so that leaving a group gives nothing back to its pooled budget.
    groups = models.TextField(_("groups"), blank=True)

    class Meta:
        abstract = True

    @property
    def spender(self) -> Spender:
        group_ids = tuple(int(pk) for pk in re.findall(r"\d+", self.groups))
        return Spender(self.user_id, self.token, self.tenant, self.unit, self.context, group_ids)
