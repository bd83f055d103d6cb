import json
from decimal import Decimal

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db.models import Sum

from dashboards.models import Dashboard
from demo.models import Invoice, Rep

pytestmark = pytest.mark.django_db(transaction=True)


def test_the_sales_dashboard_gives_a_rep_what_the_manager_sees_of_her(api):
    for _ in range(2):
        call_command("seed_demo", scale=0.1, verbosity=0)
    url = f"/embed/v1/dashboards/{Dashboard.objects.get().pk}/render"
    rep = Rep.objects.get(user__username="ana")

    def rows(username, **values):
        client = api(User.objects.get(username=username))
        widgets = client.get(url, {"values": json.dumps(values)}).json()["widgets"]
        return [widget["block"]["rows"] for widget in widgets]

    assert rows("ana") == rows("manager", rep=rep.pk) != rows("manager")
    billed = Invoice.objects.filter(customer__rep=rep).exclude(status="void")
    revenue = rows("ana", period=None)[0][0][0]
    assert Decimal(revenue) == round(billed.aggregate(sum=Sum("total"))["sum"], 2)
