"""Several models over one table."""

import pytest
from django.contrib.auth.models import Permission

import mcp_tools
from tests.market.fixtures import Everything
from tests.market.models import OpenOrder, Order, OrderReport, PaidOrder
from tests.mcp_tools.derived.hosts import result
from tests.mcp_tools.market.asking import names, selected

FIGURES = "SELECT COUNT(*), SUM(total) FROM market_order"


@pytest.mark.parametrize("other", [OpenOrder, OrderReport])
@pytest.mark.parametrize("order", [1, -1])
def test_the_table_is_the_concrete_models(host, market_rows, ana, other, order):
    for model in [other, Order][::order]:
        host.register(model)
    assert selected(ana, FIGURES) == [[2, "105.00"]]
    assert names(ana, other._meta.model_name) == ["O-2"]


def test_so_it_is_with_manifests(market_rows, registry, ana):
    mcp_tools.register(OpenOrder, OrderReport, Order)(Everything)
    assert selected(ana, FIGURES) == [[2, "105.00"]]


def test_who_may_list_only_a_proxy_gets_its_rows_and_is_told_so(host, market_rows, ana, reps):
    host.register(Order)
    host.register(OpenOrder)
    reps.permissions.remove(*Permission.objects.filter(codename__endswith="_order"))
    assert selected(ana, FIGURES) == [[1, "5.00"]]
    [table] = result(ana, "db_schema", tables=["market_order"])["tables"]
    assert "only open orders" in table["description"]


def test_several_proxies_give_all_their_rows_and_the_columns_that_they_share(
    host, market_rows, ana
):
    host.register(OpenOrder, fields=["name", "total", "status"])
    host.register(PaidOrder, fields=["name", "total"], mcp_masked=["name"])
    assert selected(ana, "SELECT * FROM market_order ORDER BY id") == [
        [market_rows.paid.pk, "***", "100.00"],
        [market_rows.open.pk, "***", "5.00"],
    ]


def test_a_proxy_keeps_to_its_concrete_models_scope(market_rows, registry, ana):
    class Large(Everything):
        def get_queryset(self, caller):
            return Order.objects.filter(total__gt=50)

    mcp_tools.register(Order)(Large)
    mcp_tools.register(OpenOrder, PaidOrder)(Everything)
    assert (names(ana, "openorder"), names(ana, "paidorder")) == ([], ["O-1"])
