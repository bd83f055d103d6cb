"""`query_metrics` on the models that real sites have, against the ORM."""

from decimal import Decimal

import pytest
from django.db.models import Count, Sum
from django.utils import translation
from django.utils.dateparse import parse_duration

import mcp_tools
from mcp_tools.testing import caller_for
from tests.market.models import Entry, Listing, OpenOrder, Order, Shelf
from tests.mcp_tools.derived.hosts import error, result
from tests.mcp_tools.market.asking import postgresql_only


def ask(user, model, measures, **question):
    answer = result(user, "query_metrics", model=f"market.{model}", measures=measures, **question)
    return answer["rows"]


def hers():
    return Listing.objects.filter(seller__agent="ana")


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"measures": ["price__sum"]}, "price_currency"),
        ({"measures": ["fee__sum"]}, "another form"),
        ({"measures": ["count"], "by": ["seller__notes"]}, "another form"),
        ({"measures": ["seller__email__distinct"]}, "market_seller.id"),
    ],
)
def test_a_figure_that_would_be_wrong_is_refused(market, ana, question, cause):
    assert cause in error(ana, "query_metrics", model="market.listing", **question)["message"]


def test_amounts_are_added_within_each_currency(market, ana):
    rows = ask(ana, "listing", ["price__sum"], by=["price_currency"])
    expected = hers().values_list("price_currency").annotate(Sum("price"))
    assert {currency: Decimal(amount) for currency, amount in rows} == dict(expected)


def test_decimals_and_durations_are_the_orms(market, ana):
    [[rate, time]] = ask(ana, "listing", ["rate__sum", "lead_time__sum"])
    expected = hers().aggregate(Sum("rate"), Sum("lead_time"))
    assert (Decimal(rate), parse_duration(time)) == tuple(expected.values())


@pytest.mark.parametrize("language", ["en", "pt-br"])
def test_a_translated_field_groups_by_its_fallback(market, ana, language):
    rows = ask(caller_for(ana, language=language), "listing", ["count"], by=["title"])
    with translation.override(language):
        assert dict(rows) == {listing.title: 1 for listing in hers()}


@pytest.mark.parametrize("by", ["tags", "tags__name"])
def test_tags_group_their_own_models_rows(market, ana, by):
    expected = hers().values_list("tags__name").annotate(Count("pk"))
    assert dict(ask(ana, "listing", ["count"], by=[by])) == dict(expected)


def test_a_proxy_and_its_model_each_give_their_own_figure(host, market_rows, ana):
    for model in (OpenOrder, Order):
        host.register(model)
    for model in (OpenOrder, Order):
        [[total]] = ask(ana, model._meta.model_name, ["total__sum"])
        assert Decimal(total) == model.objects.aggregate(total=Sum("total"))["total"]


def test_a_manifest_adds_a_metric_to_an_admins_model(host, market_rows, ana):
    host.register(Order)

    @mcp_tools.register(Order)
    class OrderTools(mcp_tools.ModelTools):
        metrics = {"sales": mcp_tools.Metric(Sum("total"))}

    assert ask(ana, "order", ["sales"]) == [["105.00"]]


@postgresql_only
def test_arrays_filter_and_other_schemas_add_up(market, ana):
    filters = {"sizes__contains": [3]}
    assert ask(ana, "shelf", ["count"], filters=filters) == [
        [Shelf.objects.filter(**filters).count()]
    ]
    assert ask(ana, "entry", ["amount__sum"]) == [[Entry.objects.get().amount]]
