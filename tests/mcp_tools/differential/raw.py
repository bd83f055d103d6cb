"""A seeded shop, and what its database itself answers in the user's time zone."""

import re
import sqlite3
import uuid
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from random import Random
from zoneinfo import ZoneInfo

import psycopg
from django.db import connection, models, transaction

from tests.shop.models import Customer, Invoice, InvoiceLine, Product

ZONE = ZoneInfo("America/New_York")  # Its clocks go forward on 8 March 2026.
MODELS = [Customer, Product, Invoice, InvoiceLine]
WORDS = ["amber", "Amber", "Birch", "Émile", "émigré", "50% off", "a_b", " padded ", "42"]


class Failed(Exception):
    """The database does not accept the query."""


def populate(seed, owner):
    """Rows with nulls, ties, negative amounts, both letter cases and times near midnight."""
    random = Random(seed)
    pick = random.choice
    # SQLite holds decimals as floats, and query_db may correct for that. Quarters are exact as
    # floats too, so sums and products leave nothing to correct, and no allowance is needed.
    step = Decimal("0.25" if connection.vendor == "sqlite" else "0.01")

    def amount():
        return pick([Decimal(random.randint(0, 8) * 5), step * random.randint(-20, int(40 / step))])

    def fill(model, count, make):
        rows = [model(**{"id": number, **make(number)}) for number in range(1, count + 1)]
        return model.objects.bulk_create(rows)

    def customer(number):
        return {
            "owner": owner,
            "name": f"{pick(WORDS)} {number % 4}",
            "country": pick(["Brazil", "brazil", "Chile", ""]),
            "email": pick([None, f"{pick(WORDS)}@example.com"]),
            "referrer_id": pick([None, number // 2 or None]),
        }

    def product(number):
        details = {"colour": pick(["red", "blue"]), "size": number + 5, "parts": ["nut", "bolt"]}
        return {
            "id": uuid.UUID(int=random.getrandbits(128)),
            "name": f"{pick(WORDS)} {number}",
            "price": amount(),
            "weight": pick([None, 0.5, 2.5, random.uniform(0, 30)]),
            "details": pick([None, {}, details, details]),
        }

    def invoice(number):
        day = date(2026, 1, 1) + timedelta(random.randint(0, 100))
        hours = random.randint(0, 100) * 24 + pick([1, 3, 4, 5, 12, 23])
        return {
            "customer": pick(customers[:-2]),
            "number": f"{pick(WORDS)}-{number}",
            "status": pick(Invoice.Status.values),
            "total": amount(),
            "due_on": pick([None, date(2026, 1, 31), date(2026, 3, 8), day, day, day]),
            "created_at": datetime(2026, 1, 1, 0, 17, 5, tzinfo=UTC) + timedelta(hours=hours),
        }

    def line(number):
        return {"invoice": pick(invoices), "product": pick(products[1:]), "quantity": number % 9}

    customers = fill(Customer, 10, customer)
    products = fill(Product, 8, product)
    invoices = fill(Invoice, 30, invoice)
    fill(InvoiceLine, 50, line)


@contextmanager
def raw_database():
    """Gives a function from SQL to its rows."""
    if connection.vendor == "postgresql":
        yield _postgresql_rows
        return
    with closing(sqlite3.connect(":memory:")) as copy:
        for model in MODELS:
            _copy_table(model, copy)

        def rows(sql):
            try:
                return copy.execute(sql).fetchall()
            except sqlite3.Error as error:
                raise Failed(error) from None

        yield rows


def _postgresql_rows(sql):
    with transaction.atomic(), psycopg.Cursor(connection.connection) as cursor:
        # Django's own loader takes every time to be in the zone that it connected with.
        loader = psycopg.adapters.get_loader(psycopg.adapters.types["timestamptz"].oid, 0)
        cursor.adapters.register_loader("timestamptz", loader)
        transaction.set_rollback(True)
        try:
            cursor.execute(f"SET LOCAL timezone = '{ZONE}'")
            return cursor.execute(sql, prepare=False).fetchall()
        except psycopg.Error as error:
            raise Failed(error) from None


def _copy_table(model, copy):
    """The table as it is, but for the three kinds of field that SQLite misrepresents.

    A decimal is never an integer, a time is on the user's clock, and a UUID has its dashes.
    """
    table, fields = model._meta.db_table, model._meta.concrete_fields
    stored = connection.connection.execute
    [(definition,)] = stored("SELECT sql FROM sqlite_master WHERE name = ?", [table])
    copy.execute(re.sub(r'" decimal\b', '" real', definition))
    names = [f'"{field.column}"' for field in fields]
    insert = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
    # The plus keeps the driver from converting values by their declared types.
    for row in stored(f"SELECT +{', +'.join(names)} FROM {table}"):
        copy.execute(insert, list(map(_as_meant, fields, row)))


def _as_meant(field, value):
    field = field.target_field if field.is_relation else field
    if isinstance(field, models.DateTimeField):
        moment = datetime.fromisoformat(value).replace(tzinfo=UTC)
        return str(moment.astimezone(ZONE).replace(tzinfo=None))
    return str(uuid.UUID(value)) if isinstance(field, models.UUIDField) else value
