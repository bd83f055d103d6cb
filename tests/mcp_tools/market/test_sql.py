"""`query_db` on the models that real sites have, against the ORM."""

import pytest
from django.db.models import Count
from django.utils import translation
from django.utils.dateparse import parse_duration

from mcp_tools.testing import caller_for
from tests.market.models import Listing
from tests.mcp_tools.derived.hosts import result
from tests.mcp_tools.market.asking import selected


@pytest.mark.parametrize("language", ["en", "pt-br"])
def test_every_value_is_the_orms(market, ana, language):
    rows = selected(
        caller_for(ana, language=language),
        "SELECT l.id, title, price, price_currency, fee, rate, lead_time, details, notes, code "
        "FROM market_listing l JOIN market_seller s ON s.id = l.seller_id ORDER BY l.id",
    )
    assert [row[0] for row in rows] == [market.lamp.pk, market.desk.pk]
    for key, title, price, currency, fee, rate, lead_time, details, notes, code in rows:
        stored = Listing.objects.get(pk=key)
        with translation.override(language):
            assert title == stored.title
        assert (price, currency) == (str(stored.price.amount), str(stored.price.currency))
        assert (fee, rate, details) == (str(stored.fee), str(stored.rate), stored.details)
        assert parse_duration(lead_time) == stored.lead_time
        assert (notes, code) == (stored.seller.notes, str(stored.seller.code))


def test_each_model_has_its_own_table_of_tags(market, ana):
    hers = Listing.objects.filter(seller__agent="ana")
    expected = hers.values_list("tags__name").annotate(n=Count("pk")).order_by("tags__name")
    assert selected(
        ana,
        "SELECT t.name, COUNT(*) FROM market_listing_tags lt "
        "JOIN taggit_tag t ON t.id = lt.tag_id GROUP BY t.name ORDER BY t.name",
    ) == [list(row) for row in expected]


def test_a_tag_of_hidden_rows_alone_is_hidden(market, ana):
    tags = selected(ana, "SELECT name FROM taggit_tag ORDER BY name")
    assert tags == [["light"], ["trusted"], ["vintage"]]


def test_the_schema_says_how_tags_join(market, ana):
    [table] = result(ana, "db_schema", tables=["market_listing_tags"])["tables"]
    assert {column["name"]: column["references"] for column in table["columns"]} == {
        "listing_id": "market_listing.id",
        "tag_id": "taggit_tag.id",
    }
