from datetime import timedelta
from decimal import Decimal
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import Permission
from django.db import connection
from djmoney.money import Money

import mcp_tools
from tests.market.models import Entry, Listing, Order, Seller, Shelf


class Everything(mcp_tools.ModelTools):
    fields = "__all__"
    verbs = ["list", "get", "create", "update", "delete"]


class SellerTools(Everything):
    masked = ["email"]

    def get_queryset(self, caller):
        sellers = Seller.objects.all()
        return sellers if caller.is_superuser else sellers.filter(agent=caller.user.username)

    def stamp(self, caller, obj):
        obj.agent = caller.user.username


@pytest.fixture
def market_rows(ana, bruno, reps):
    """Émile and Zoe sell through Ana, and Kurt through Bruno. Nothing is exposed.

    Kurt and the lamp have the same id, so that a tag of one could be taken for the other's.
    """
    reps.permissions.add(*Permission.objects.filter(content_type__app_label="market"))
    m = SimpleNamespace()
    m.kurt = Seller.objects.create(id=901, name="Kurt", agent="bruno", email="k@kurt.de")
    m.emile = Seller.objects.create(
        id=902, name="Émile", agent="ana", email="shop@emile.fr", notes="pays late", code="FR-1"
    )
    m.zoe = Seller.objects.create(id=903, name="Zoe", agent="ana", code="GR-2")
    m.lamp = Listing.objects.create(
        id=901,
        name="lamp",
        seller=m.emile,
        title_en="Lamp",
        title_pt_br="Abajur",
        price=Money("10.00", "USD"),
        fee=Decimal("13.50"),
        rate=Decimal("1.2345"),
        lead_time=timedelta(hours=8),
        details={"stock": 9},
    )
    m.desk = Listing.objects.create(
        id=902,
        name="desk",
        seller=m.zoe,
        title_en="Desk",
        price=Money("10.00", "EUR"),
        fee=Decimal("2.00"),
        rate=Decimal("0.5"),
        lead_time=timedelta(days=2, minutes=30),
        details={"stock": 10},
    )
    m.safe = Listing.objects.create(
        id=903, name="safe", seller=m.kurt, title_en="Safe", price=Money("700.00", "USD")
    )
    m.kurt.tags.add("on notice")
    m.emile.tags.add("vintage", "trusted")
    m.lamp.tags.add("vintage", "light")
    m.desk.tags.add("vintage")
    m.safe.tags.add("vintage", "heavy")
    m.paid = Order.objects.create(name="O-1", listing=m.lamp, status="paid", total="100.00")
    m.open = Order.objects.create(name="O-2", listing=m.desk, status="open", total="5.00")
    if connection.vendor == "postgresql":
        with connection.schema_editor() as editor:
            editor.execute("CREATE SCHEMA IF NOT EXISTS archive")
            for model in (Shelf, Entry):
                editor.execute(f"DROP TABLE IF EXISTS {editor.quote_name(model._meta.db_table)}")
                editor.create_model(model)
        m.top = Shelf.objects.create(name="top", sizes=[1, 2], colours=["red", "blue"])
        m.low = Shelf.objects.create(name="low", sizes=[2, 3, 4])
        m.entry = Entry.objects.create(name="2019", amount=7)
    return m


@pytest.fixture
def market(market_rows, registry):
    """Those rows, with manifests. `Shelf` and `Entry` exist on PostgreSQL alone."""
    mcp_tools.register(Seller)(SellerTools)
    mcp_tools.register(Listing, Order)(Everything)
    if connection.vendor == "postgresql":
        mcp_tools.register(Shelf, Entry)(Everything)
    return market_rows
