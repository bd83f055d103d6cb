"""When a user's data is erased, what others still look at stays, with no owner."""

from typing import Any

from django.db.models import QuerySet
from django.db.models.signals import post_delete
from django.dispatch import receiver

from copilot.privacy.subjects import Subject, Treatment, treatments
from dashboards.models import Dashboard, Recipient, Share, Widget


def _keeping_shared(path_to_dashboard: str) -> Treatment:
    def kept(rows: QuerySet[Any], subject: Subject) -> QuerySet[Any]:
        if subject.user is None:
            return rows.none()
        shared = Share.objects.exclude(user=subject.user.pk).values("dashboard")
        return rows.filter(pk__in=rows.filter(**{f"{path_to_dashboard}__in": shared}).values("pk"))

    def erase(rows: QuerySet[Any], subject: Subject) -> None:
        kept(rows, subject).update(user=None)
        rows.delete()

    return Treatment(erase=erase, kept=kept)


treatments[Dashboard] = _keeping_shared("pk")
treatments[Widget] = _keeping_shared("placements__dashboard")
treatments[Recipient] = Treatment(omit=["stop_key", "met"])


@receiver(post_delete, sender=Dashboard)
def delete_abandoned_widgets(instance: Dashboard, using: str, **kwargs: Any) -> None:
    Widget.objects.using(using).filter(tenant=instance.tenant, user=None, placements=None).delete()
