from datetime import timedelta
from decimal import Decimal

import pytest
import time_machine
from django.contrib.auth.models import Permission, User
from django.utils import timezone

from tests.usage.books import begin, end, spend, spender
from usage import rollups


@pytest.fixture
def operator(db):
    """May look, and change nothing."""
    user = User.objects.create_user("operator", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="view_console"))
    return user


@pytest.fixture
def spending(ana, bruno):
    """1,330 tokens and $3.50 in the last 30 days, part of it rolled up."""
    with time_machine.travel(timezone.now() - timedelta(days=40)):
        spend(spender(ana), 7777, Decimal(70))
    with time_machine.travel(timezone.now() - timedelta(days=2)):
        spend(spender(ana), 1000, Decimal(2), model="large")
    spend(spender(bruno, tenant="east", context="gateway"), 200, Decimal("0.5"), model="small")
    rollups.roll_up()
    spend(spender(ana), 100, Decimal(1), model="large")
    spend(spender(bruno), 20, model="gratis", is_free=True)
    end(begin(spender(bruno), model="unpriced"), 10, outcome="error", is_estimate=True)
