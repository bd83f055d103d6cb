import pytest
from django.contrib.auth.models import User
from django.core.management import call_command


@pytest.fixture
def crm(db):
    """A small CRM, and its users by name."""
    call_command("seed_demo", scale=0.1, verbosity=0)
    return {user.username: user for user in User.objects.all()}
