import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import transaction


@pytest.fixture(scope="module")
def seeded(django_db_setup, django_db_blocker):
    """Seeded once for a module, in a transaction around those of its tests."""
    with django_db_blocker.unblock(), transaction.atomic():
        call_command("seed_demo", scale=0.1, verbosity=0)
        yield
        transaction.set_rollback(True)


@pytest.fixture
def crm(seeded, db):
    """A small CRM, and its users by name."""
    return {user.username: user for user in User.objects.all()}
