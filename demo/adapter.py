from typing import Any

from django.db.models import Model

from demo.models import Customer, Invoice
from mcp_tools import Adapter, Caller


class DemoAdapter(Adapter):
    def get_record_url(self, caller: Caller, model: type[Model], pk: Any) -> str | None:
        """Staff get the admin's page. The others get the site's own, where it has one."""
        url = super().get_record_url(caller, model, pk)
        if url is None and issubclass(model, Customer | Invoice):
            return model(pk=pk).get_absolute_url()
        return url
