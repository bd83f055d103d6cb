"""The people and records that most tests share, in the test app `shop`.

Ana and Bruno are staff and reps, who see their own customers. Cleo has a rep's permissions but is
not staff, so she has none of the copilot's features, and only an issued token lets her in. Olga is
let in with every feature, and has no permission on any model. Root is a superuser.
"""

from datetime import UTC, date, datetime
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.db import connection
from django.test import Client

import mcp_tools
from mcp_tools.testing import temporary_registry
from tests.shop.models import Customer, Invoice, InvoiceLine, Note, Product, Tag


def grant(user, *codenames):
    """Give a user some of the copilot's own permissions, such as `use_copilot`."""
    own = Permission.objects.filter(content_type__app_label="copilot_mcp")
    user.user_permissions.add(*(own.get(codename=codename) for codename in codenames))


@pytest.fixture
def reps(db):
    group = Group.objects.create(name="Reps")
    shop = Permission.objects.filter(content_type__app_label="shop")
    group.permissions.set(shop.exclude(codename="unmask_customer"))
    return group


@pytest.fixture
def ana(reps):
    user = User.objects.create_user("ana", first_name="Ana", last_name="Lima", is_staff=True)
    user.groups.add(reps)
    return user


@pytest.fixture
def bruno(reps):
    user = User.objects.create_user("bruno", is_staff=True)
    user.groups.add(reps)
    return user


@pytest.fixture
def olga(db):
    user = User.objects.create_user("olga")
    user.user_permissions.set(Permission.objects.filter(content_type__model="features"))
    return user


@pytest.fixture
def cleo(reps):
    user = User.objects.create_user("cleo")
    user.groups.add(reps)
    return user


@pytest.fixture
def root(db):
    return User.objects.create_superuser("root")


@pytest.fixture
def shop(ana, bruno):
    """Acme and Birch are Ana's, Cobalt is Bruno's, and Delta is Ana's in the tenant `east`."""

    def customer(name, owner, **fields):
        return Customer.objects.create(name=name, owner=owner, **fields)

    def invoice(number, customer, status, total, due_on, quantities):
        invoice = Invoice.objects.create(
            number=number,
            customer=customer,
            status=status,
            total=total,
            due_on=due_on,
            created_at=datetime(2026, due_on.month, 1, 1, tzinfo=UTC),
        )
        for product, quantity in quantities:
            InvoiceLine.objects.create(invoice=invoice, product=product, quantity=quantity)
        return invoice

    if connection.vendor == "sqlite":  # which remembers another test's huge id through a flush
        connection.cursor().execute("DELETE FROM sqlite_sequence WHERE name = 'shop_invoice'")
    s = SimpleNamespace()
    s.cobalt = customer("Cobalt", bruno, country="Chile", email="cy@cobalt.cl", phone="555-0300")
    s.acme = customer(
        "Acme",
        ana,
        country="Brazil",
        email="ana@acme.com",
        phone="555-0100",
        risk_note="late payer",
    )
    s.birch = customer("Birch & Son", ana, country="Canada", referrer=s.cobalt)
    s.delta = customer("Delta", ana, country="Brazil", tenant="east")
    s.key_account = Tag.objects.create(name="key account")
    s.watch_list = Tag.objects.create(name="watch list", is_internal=True)
    s.acme.tags.set([s.key_account, s.watch_list])
    s.cobalt.tags.set([s.key_account])
    s.bolt = Product.objects.create(name="Bolt", price="2.50")
    s.gear = Product.objects.create(name="Gear", price="10.00")
    s.paid = invoice(
        "A-1", s.acme, "paid", "100.00", date(2026, 1, 31), [(s.bolt, 20), (s.gear, 5)]
    )
    s.unpaid = invoice("A-2", s.acme, "sent", "50.50", date(2026, 2, 28), [(s.bolt, 1)])
    s.draft = invoice("B-1", s.birch, "draft", "10.00", date(2026, 3, 31), [])
    s.brunos = invoice("C-1", s.cobalt, "sent", "900.00", date(2026, 2, 28), [(s.gear, 90)])
    s.anas_note = Note.objects.create(author=ana, customer=s.cobalt, text="Met them at the fair")
    s.brunos_note = Note.objects.create(author=bruno, customer=s.acme, text="Poach this one")
    return s


@pytest.fixture
def api():
    """`api(user)` is a client with that user's token. Keywords go to `issue_token`."""

    class JsonClient(Client):
        def post(self, path, data=None, content_type="application/json", **extra):
            return super().post(path, data, content_type, **extra)

        def put(self, path, data="", content_type="application/json", **extra):
            return super().put(path, data, content_type, **extra)

        def patch(self, path, data="", content_type="application/json", **extra):
            return super().patch(path, data, content_type, **extra)

    def client_for(user, **options):
        token = mcp_tools.issue_token(user, **options)
        client = JsonClient(headers={"Authorization": f"Bearer {token}"}, enforce_csrf_checks=True)
        client.token = token
        return client

    return client_for


@pytest.fixture
def registry():
    """What the test registers is forgotten afterwards."""
    with temporary_registry():
        yield
