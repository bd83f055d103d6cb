from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection

from mcp_tools.internals.batches import in_batches, through_cursor
from tests.shop.models import Customer, Invoice

pytestmark = pytest.mark.django_db


@pytest.fixture
def names(ana):
    names = [f"{n:02}%" for n in range(12)]
    Customer.objects.bulk_create(Customer(owner=ana, name=name) for name in reversed(names))
    return names


@pytest.mark.parametrize("size", [1, 4, 5, 12, 13])
def test_batches_give_each_row_once_even_if_the_reader_deletes_it(names, size):
    seen = []
    for customer in in_batches(Customer.objects.all(), size):
        seen.append(customer.name)
        customer.delete()
    assert seen == names[::-1]


@pytest.mark.parametrize("size", [4, 5, 13])
def test_a_cursor_gives_the_orms_values_in_the_orms_order(shop, names, size):
    for rows in (
        Invoice.objects.order_by("-total", "pk").values_list(
            "created_at", "total", "customer__name"
        ),
        Customer.objects.filter(name__endswith="%").order_by("name").values_list("name"),
        Customer.objects.distinct().order_by("name").values_list("owner"),
        Customer.objects.filter(pk__in=[]).values_list("name"),
    ):
        assert list(through_cursor(rows, size)) == list(rows)


def test_the_driver_holds_one_batch_even_without_server_side_cursors(names, monkeypatch):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite's driver fetches row by row")
    monkeypatch.setitem(connection.settings_dict, "DISABLE_SERVER_SIDE_CURSORS", True)
    held = []

    def count_rows(execute, sql, params, many, context):
        execute(sql, params, many, context)
        held.append(context["cursor"].rowcount)

    with connection.execute_wrapper(count_rows):
        assert len(list(through_cursor(Customer.objects.values_list("name"), 5))) == 12
        assert len(list(in_batches(Customer.objects.all(), 5))) == 12
    assert max(held) == 5


def test_a_cursor_that_is_left_early_ends_its_transaction(names):
    depth = len(connection.atomic_blocks)
    for _ in range(2):
        rows = through_cursor(Customer.objects.values_list("name"), 5)
        next(rows)
        rows.close()
        assert len(connection.atomic_blocks) == depth


def test_no_other_code_uses_iterator_which_fails_behind_pgbouncer():
    root = Path(settings.BASE_DIR)
    assert [
        path.relative_to(root).as_posix()
        for app in ("copilot", "dashboards", "mcp_tools", "usage")
        for path in (root / app).rglob("*.py")
        if ".iterator(" in path.read_text()
    ] == ["mcp_tools/internals/batches.py"]
