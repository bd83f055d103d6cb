from datetime import timedelta

from django.db.models import Q

from usage import conf, jobs, periods
from usage.models import ModelCall, QuotaAlert, Tally


def prune_ledger() -> int:
    """Delete old rows that are rolled up, which changes no sum. Returns how many calls."""
    days = conf.LEDGER_RETENTION_DAYS.get()
    if not days:
        return 0
    cutoff = periods.today() - timedelta(days=days)
    deleted = jobs.delete_in_batches(ModelCall.objects.filter(rolled_up=True, day__lt=cutoff))
    # No quota looks at a day that is over.
    Tally.objects.filter(period="day", first_day__lt=cutoff).delete()
    QuotaAlert.objects.filter(Q(rule=None) | Q(rule__period="day"), day__lt=cutoff).delete()
    return deleted
