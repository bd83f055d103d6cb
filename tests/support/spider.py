"""A database of the Spider data set (Yu et al., 2018) as Django models with manifests."""

import json
import re
import sqlite3
from collections import defaultdict
from contextlib import closing, contextmanager

from django.apps.registry import Apps
from django.db import connections, models
from django.db.models.expressions import RawSQL

import mcp_tools
from mcp_tools.registry import registry
from mcp_tools.testing import temporary_registry

# The first of these words that a declared type holds decides the field.
FIELDS = {
    "int": models.IntegerField,
    "datetime": models.DateTimeField,
    "timestamp": models.DateTimeField,
    "date": models.DateField,
    "double": models.FloatField,
    "float": models.FloatField,
    "real": models.FloatField,
}


def questions(test_data):
    """`{db_id, question, query}` records, by database."""
    found = defaultdict(list)
    for line in (test_data / "spider" / "dev.jsonl").read_text().splitlines():
        record = json.loads(line)
        found[record["db_id"]].append(record)
    return found


@contextmanager
def spider_database(test_data, name):
    """Make this database's tables the only ones that there are, open to every user.

    It yields a plain connection to the same file. Django's `TestCase` forbids aliases that it was
    not told of, so a test also needs `django_db_blocker.unblock()`.
    """
    address = f"{(test_data / 'spider' / 'databases' / f'{name}.sqlite').as_uri()}?mode=ro"
    alias = f"spider_{name.lower()}"

    class Everything(mcp_tools.ModelTools):
        fields = "__all__"

        def has_permission(self, caller, verb, obj=None):
            return True

        def get_queryset(self, caller):
            # A filter that keeps every row, so that the table is treated like a scoped one.
            return self.model._base_manager.using(alias).filter(
                RawSQL("1 = %s", [1], models.BooleanField())
            )

    with (
        closing(sqlite3.connect(address, uri=True)) as direct,
        extra_database(alias, address),
        temporary_registry(replacing=list(registry.manifests)),
    ):
        mcp_tools.register(*_models(direct, alias))(Everything)
        yield direct


@contextmanager
def extra_database(alias, name):
    """Add a SQLite database to `DATABASES` for a while."""
    given = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": name}}
    connections.settings[alias] = connections.configure_settings(given)["default"]
    try:
        yield connections[alias]
    finally:
        connections[alias].close()
        del connections[alias], connections.settings[alias]


def _models(direct, app_label):
    apps = Apps()
    tables = [
        name for (name,) in direct.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
    ]
    columns = {
        table: direct.execute("SELECT name, type, pk FROM pragma_table_info(?)", [table]).fetchall()
        for table in tables
    }
    known = {(table.lower(), name.lower()) for table in tables for name, *_ in columns[table]}
    made = []
    for table in tables:
        listed = 'SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)'
        targets = {
            name.lower(): (other.lower(), to.lower())
            for name, other, to in direct.execute(listed, [table])
            if to and (other.lower(), to.lower()) in known
        }
        meta = {"apps": apps, "app_label": app_label, "db_table": table, "managed": False}
        body = {"__module__": __name__, "Meta": type("Meta", (), meta)}
        # Django wants one key. Where the table has none or several columns, the first stands in.
        key = next((name for name, _type, is_key in columns[table] if is_key), columns[table][0][0])
        for name, declared, _is_key in columns[table]:
            options = {"db_column": name, "primary_key": name == key, "null": name != key}
            body[_attribute(name)] = _field(declared.lower(), targets.get(name.lower()), options)
        made.append(type(table.lower(), (models.Model,), body))
    return made


def _field(declared, target, options):
    if target:
        options |= {"to_field": _attribute(target[1]), "related_name": "+"}
        return models.ForeignKey(target[0], models.DO_NOTHING, **options)
    if size := re.search(r"(?:decimal|numeric)\((\d+), ?(\d+)\)", declared):
        return models.DecimalField(max_digits=int(size[1]), decimal_places=int(size[2]), **options)
    kind = next((kind for word, kind in FIELDS.items() if word in declared), models.TextField)
    return kind(**options)


def _attribute(column):
    return "c_" + re.sub(r"[\W_]+", "_", column.lower()).strip("_") + "_f"
