from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django_tenants.utils import schema_context

from tests.tenancy.schemas.crm.models import Lead
from tests.tenancy.schemas.orgs.models import Domain, Org


def set_up():
    """Two tenants, whose first leads are alike to the last field. Returns a session's key."""
    call_command("migrate_schemas", shared=True, verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Org)
        editor.create_model(Domain)
    for name in ("north", "south"):
        Domain.objects.create(domain=f"{name}.test", tenant=Org.objects.create(schema_name=name))
        with connection.cursor() as cursor:
            cursor.execute(f"CREATE SCHEMA {name}")
        with schema_context(name):
            with connection.schema_editor() as editor:
                editor.create_model(Lead)
            Lead.objects.bulk_create([Lead(name="Acme"), Lead(name=f"Only {name}")])
    client = Client()
    client.force_login(User.objects.create_superuser("ana"))
    return client.session.session_key
