"""Django runs `flush` after each test that commits. This one takes a twentieth of the time."""

from django.contrib.auth.models import Permission
from django.contrib.contenttypes.models import ContentType
from django.core.management.commands import flush
from django.db import connections, transaction

# `migrate` fills these, and filling them again is most of the work.
KEPT = (ContentType._meta.db_table, Permission._meta.db_table)

_as_migrated = {}


class Command(flush.Command):
    def handle(self, **options):
        connection = connections[options["database"]]
        if _as_migrated.get(connection.alias) == _kept_rows(connection):
            _empty_the_rest(connection)
        else:
            super().handle(**options)
            _as_migrated[connection.alias] = _kept_rows(connection)


def _kept_rows(connection):
    with connection.cursor() as cursor:
        return [cursor.execute(f"SELECT * FROM {name} ORDER BY id").fetchall() for name in KEPT]


def _empty_the_rest(connection):
    tables = connection.introspection.django_table_names(only_existing=True, include_views=False)
    names = [connection.ops.quote_name(name) for name in tables if name not in KEPT]
    in_use = (f"SELECT '{name}' WHERE EXISTS (SELECT 1 FROM {name})" for name in names)
    # Foreign keys are checked at the commit, so the order does not matter.
    with transaction.atomic(connection.alias), connection.cursor() as cursor:
        for [name] in cursor.execute(" UNION ALL ".join(in_use)).fetchall():
            cursor.execute(f"DELETE FROM {name}")
