"""Shapes of model that the shop lacks."""

from types import SimpleNamespace

import pytest
from django.contrib.contenttypes.models import ContentType
from django.db import connection, models
from django.test.utils import isolate_apps

import mcp_tools
from mcp_tools.testing import caller_for, decide
from tests.support.writing import applied, card_for, refusal, rows_card, rows_refusal


class Everything(mcp_tools.ModelTools):
    fields = "__all__"
    verbs = ["list", "create", "update", "delete"]


class OwnDepots(Everything):
    fields = ["code", "name", "bays", "photo", "capacity"]

    def get_queryset(self, caller):
        return self.model.objects.filter(tenant=caller.tenant)

    def stamp(self, caller, obj):
        obj.tenant = caller.tenant


@pytest.fixture
def app(transactional_db, registry):
    def model(name, base=models.Model, meta=None, /, **fields):
        meta = type("Meta", (), {"app_label": "shop", **(meta or {})})
        return type(name, (base,), {"__module__": __name__, "Meta": meta, **fields})

    with isolate_apps("tests.shop"):
        depot = model(
            "Depot",
            models.Model,
            {"unique_together": [("tenant", "name")]},
            code=models.CharField(primary_key=True, max_length=9),
            tenant=models.CharField(max_length=9, editable=False),
            name=models.CharField(max_length=20),
            bays=models.IntegerField(db_default=2),
            photo=models.FileField(blank=True),
            capacity=models.GeneratedField(
                expression=models.F("bays") * 10,
                output_field=models.IntegerField(),
                db_persist=True,
            ),
        )
        vehicle = model("Vehicle", name=models.CharField(max_length=20))
        truck = model("Truck", vehicle, axles=models.IntegerField())
        slot = model(
            "Slot",
            pk=models.CompositePrimaryKey("aisle", "shelf"),
            aisle=models.IntegerField(),
            shelf=models.IntegerField(),
            load=models.IntegerField(),
        )
        parcel = model(
            "Parcel",
            key=models.IntegerField(primary_key=True),
            id=models.IntegerField(),
            weight=models.IntegerField(),
        )
    with connection.schema_editor() as editor:
        for made in (depot, vehicle, truck, slot, parcel):
            editor.create_model(made)
    mcp_tools.register(depot)(OwnDepots)
    mcp_tools.register(truck, slot, parcel)(Everything)
    yield SimpleNamespace(
        depots=depot.objects, vehicles=vehicle.objects, slots=slot.objects, parcels=parcel.objects
    )
    with connection.schema_editor() as editor:
        for made in (parcel, slot, truck, vehicle, depot):
            editor.delete_model(made)
    ContentType.objects.clear_cache()


def test_a_natural_key_a_hidden_tenant_and_values_that_the_database_makes(app, root):
    caller = caller_for(root, "east")
    app.depots.create(code="W", tenant="west", name="Dock")
    assert refusal(caller, "shop.create_depot", code="W", name="Takeover")["errors"]["code"]
    row = applied(caller, "shop.create_depot", code="E", name="Dock")["row"]
    assert (row["bays"], row["capacity"]) == (2, 20)
    assert (
        "already exists" in refusal(caller, "shop.create_depot", code="F", name="Dock")["message"]
    )
    for locked in ("code", "photo", "capacity"):
        assert refusal(caller, "shop.update_depot", id="E", **{locked: "1"})["errors"][locked]
    assert applied(caller, "shop.update_depot", id="E", bays=3)["row"]["capacity"] == 30
    assert applied(caller, "shop.delete_depot", id="E") == {"deleted": True, "id": "E"}
    assert app.depots.get().name == "Dock"


def test_a_child_of_an_inherited_table(app, root):
    key = applied(root, "shop.create_truck", name="Red", axles=2)["id"]
    applied(root, "shop.update_truck", id=key, name="Blue", axles=3)
    assert app.vehicles.get().name == "Blue"
    assert decide(root, rows_card(root, "SELECT id, 4 AS axles FROM shop_truck", "shop.truck")).ok
    card = card_for(root, "shop.delete_truck", id=key)
    assert card["effects"] == []
    assert decide(root, card).ok
    assert not app.vehicles.exists()


def test_a_composite_key(app, root):
    assert applied(root, "shop.create_slot", aisle=1, shelf=2, load=3)["id"] == [1, 2]
    assert refusal(root, "shop.create_slot", aisle=1, shelf=2, load=9)
    assert refusal(root, "shop.update_slot", id=[1, 2], shelf=5)["errors"]["shelf"]
    applied(root, "shop.update_slot", id=[1, 2], load=4)
    assert app.slots.get().load == 4
    applied(root, "shop.delete_slot", id=[1, 2])
    assert not app.slots.exists()


def test_a_field_called_id_is_never_taken_for_the_key_of_many_rows(app, root):
    app.parcels.create(key=1, id=2, weight=10)
    app.parcels.create(key=2, id=1, weight=20)
    sql = 'SELECT "key", id, weight + 1 AS weight FROM shop_parcel'
    assert "“id” is no field that you may set" in rows_refusal(root, sql, "shop.parcel")["message"]
    assert decide(root, rows_card(root, sql.replace(" id,", ""), "shop.parcel")).ok
    assert dict(app.parcels.values_list("key", "weight")) == {1: 11, 2: 21}
