from typing import Any

from django.contrib.auth.models import Group, User
from django.db.models import Model, QuerySet

from demo.access import SEE_ALL_CUSTOMERS
from demo.models import Customer, Invoice
from mcp_tools import Adapter, Caller


class DemoAdapter(Adapter):
    def get_record_url(self, caller: Caller, model: type[Model], pk: Any) -> str | None:
        """Staff get the admin's page. The others get the site's own, where it has one."""
        url = super().get_record_url(caller, model, pk)
        if url is None and issubclass(model, Customer | Invoice):
            return model(pk=pk).get_absolute_url()
        return url

    def get_share_targets(self, caller: Caller) -> tuple[QuerySet[Any], QuerySet[Group]]:
        """A manager shares with anyone, and a rep with the other reps."""
        if caller.has_perm(SEE_ALL_CUSTOMERS):
            return User.objects.exclude(pk=caller.user.pk), Group.objects.all()
        return super().get_share_targets(caller)
