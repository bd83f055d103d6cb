import itertools

import pytest
from django.db import models
from django.test.utils import isolate_apps

from tests.mcp_tools.derived.hosts import Host

AREAS = "purchase warehouse payroll marketing shipping contract support project vendor tax"
THINGS = "Order Request Approval Schedule Category Report Policy Adjustment Document Entry"


@pytest.fixture(scope="session")
def hundred_models():
    """They have no tables, so they can be described and refused but not read."""

    def fields():
        return {
            "__module__": "tests.shop.models",
            "name": models.CharField(max_length=80),
            "status": models.CharField(max_length=9, choices={"open": "Open", "shut": "Shut"}),
            "amount": models.DecimalField(max_digits=12, decimal_places=2),
            "contact_email": models.EmailField(blank=True),
            "due_on": models.DateField(null=True, blank=True),
            "notes": models.TextField(blank=True),
        }

    with isolate_apps("tests.shop"):
        return [
            type(area.title() + thing, (models.Model,), fields())
            for area, thing in itertools.product(AREAS.split(), THINGS.split())
        ]


@pytest.fixture
def large_site(settings, hundred_models):
    """The test project's manifests, and a hundred models more in its admin."""
    settings.MCP_TOOLS_ADMIN = "write"
    Host(settings).register(hundred_models)
