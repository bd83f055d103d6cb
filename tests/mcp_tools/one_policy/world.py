"""A seeded shop, and a copy of it that holds only what one user may see.

To hold other tools to the same standard: `populate`, describe what the user may see as a `Sight`,
make calls with `calls.py`, and assert that `differences` is empty.
"""

import uuid
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from random import Random
from unittest import mock
from zoneinfo import ZoneInfo

from django.db import transaction

from mcp_tools.testing import call_tool, caller_for
from tests.shop.models import Customer, Invoice, InvoiceLine, Note, Product, Tag

Pair = Customer.tags.through
MODELS = [Customer, Invoice, InvoiceLine, Note, Product, Tag, Pair]
TENANTS = ["", "east"]
WORDS = ["amber", "Birch", "cobalt", "Delta", "ember", "son", "42"]


@dataclass
class Sight:
    """What a user may see, said in Python, so that it owes nothing to the code under test."""

    user: object
    tenant: str
    rows: dict[type, Callable]  # by model, whether a row is visible; others are hidden whole
    # By model and field, another value that must make no difference, as a function of the row.
    secrets: dict[type, dict[str, Callable]] = field(default_factory=dict)

    def hidden(self, model):
        is_visible = self.rows.get(model, lambda row: False)
        keys = [key.name for key in model._meta.concrete_fields if key.is_relation]
        related = model._base_manager.select_related(*keys or [None])
        return [row.pk for row in related if not is_visible(row)]


def populate(seed, owners):
    """Ids count from 1 in every table, so that generated calls hit visible and hidden rows."""
    random = Random(seed)
    pick = random.choice

    def fill(model, count, make):
        rows = [model(**{"id": number, **make(number)}) for number in range(1, count + 1)]
        return model.objects.bulk_create(rows)

    def customer(number):
        return {
            "owner": owners[number % len(owners)],
            "tenant": TENANTS[number // len(owners) % 2],
            "name": f"{pick(WORDS)} {number}",
            "country": pick(["Brazil", "Chile", ""]),
            "email": pick([None, *(f"{pick(WORDS)}@{word}.com" for word in WORDS)]),
            "phone": pick([None, f"555-{number}", pick(WORDS)]),
            "risk_note": pick(WORDS),
            "api_key": pick(WORDS),
            "referrer_id": pick([None, random.randint(1, 16)]),
        }

    def product(number):
        price = Decimal(random.randint(1, 9999)) / 100
        return {"id": uuid.UUID(int=number), "name": f"{pick(WORDS)} {number}", "price": price}

    def invoice(number):
        return {
            "customer": pick(customers),
            "number": f"{pick(WORDS)}-{number}",
            "status": pick(Invoice.Status.values),
            "total": Decimal(random.randint(0, 4000)) / 100,
            "due_on": pick([None, date(2026, 1, 1) + timedelta(random.randint(0, 90))]),
            "created_at": datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number * 49),
        }

    def line(number):
        return {"invoice": pick(invoices), "product": pick(products), "quantity": number % 9}

    def note(number):
        return {"author": pick(owners), "customer": pick(customers), "text": pick(WORDS)}

    customers = fill(Customer, 16, customer)
    tags = fill(Tag, 6, lambda number: {"name": WORDS[number], "is_internal": number % 3 == 0})
    products = fill(Product, 4, product)
    invoices = fill(Invoice, 40, invoice)
    fill(InvoiceLine, 80, line)
    fill(Note, 30, note)
    pairs = random.sample([{"customer": c, "tag": t} for c in customers for t in tags], 40)
    fill(Pair, len(pairs), lambda number: pairs[number - 1])


def sight_of_a_rep(user, tenant):
    """What the shop's manifest is meant to show."""

    def is_own(customer):
        return customer.owner_id == user.pk and customer.tenant == tenant

    return Sight(
        user,
        tenant,
        rows={
            Customer: is_own,
            Invoice: lambda invoice: is_own(invoice.customer),
            InvoiceLine: lambda line: is_own(line.invoice.customer),
            Note: lambda note: note.author_id == user.pk and note.customer.tenant == tenant,
            Pair: lambda pair: is_own(pair.customer) and not pair.tag.is_internal,
            Product: lambda product: True,
            Tag: lambda tag: not tag.is_internal,
        },
        secrets={
            Customer: {
                "email": lambda row: row.email and row.email.split("@")[0] + "@elsewhere.org",
                "phone": lambda row: row.phone and "0",
                "risk_note": lambda row: "",
                "api_key": lambda row: "",
                "tenant": lambda row: "other",
            },
            Tag: {"is_internal": lambda row: True},
        },
    )


@contextmanager
def only_what_is_seen(sight):
    """Inside, hidden rows are gone, secrets are changed, and no scope removes anything."""
    with transaction.atomic():
        for model, hidden in [(model, sight.hidden(model)) for model in MODELS]:
            # With no cascade: a key to a hidden row keeps its value.
            model._base_manager.filter(pk__in=hidden)._raw_delete("default")
        for model, secrets in sight.secrets.items():
            for row in model._base_manager.all():
                changes = {name: change(row) for name, change in secrets.items()}
                model._base_manager.filter(pk=row.pk).update(**changes)
        with mock.patch(
            "mcp_tools.tables.table.each_row_once",
            lambda scope: scope.model._base_manager.order_by(),
        ):
            yield
        transaction.set_rollback(True)


def answers(sight, calls):
    caller = caller_for(sight.user, sight.tenant, time_zone=ZoneInfo("America/Sao_Paulo"))
    return [call_tool(caller, tool, args).result for tool, args in calls]


def compare(sight, calls):
    """The real answers, and each call whose answer differs on the copy, with both answers."""
    real = answers(sight, calls)
    with only_what_is_seen(sight):
        expected = answers(sight, calls)
    return real, [each for each in zip(calls, real, expected, strict=True) if each[1] != each[2]]


def differences(sight, calls):
    return compare(sight, calls)[1]
