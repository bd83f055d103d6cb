"""Written SQL never adds amounts in different currencies, and shows each with its own."""

import pytest
from django.db.models import Sum

from tests.market.models import Listing
from tests.mcp_tools.market.asking import postgresql_only
from tests.mcp_tools.sql.asking import refusal, rows

pytestmark = pytest.mark.usefixtures("market")
FROM = "FROM market_listing"
MIXED = [
    f"SELECT price {FROM}",
    f"SELECT sum(price) {FROM}",
    f"SELECT avg(price * 2) {FROM}",
    f"SELECT max(price) {FROM} GROUP BY seller_id",
    f"SELECT sum(price) {FROM} GROUP BY price_currency",
    f"SELECT price_currency, sum(price) OVER () {FROM}",
    f"SELECT sum(price) {FROM} WHERE price_currency IN ('USD', 'EUR')",
    f"SELECT sum(price) {FROM} WHERE price_currency = 'USD' OR id > 0",
    f"SELECT sum(t) FROM (SELECT price_currency, sum(price) AS t {FROM} GROUP BY 1) s",
    f"SELECT a.price_currency, a.price + b.price {FROM} a, market_listing b",
    f"SELECT a.id {FROM} a JOIN market_listing b ON a.price > b.price",
    f"SELECT sum(p) FROM (SELECT price AS p {FROM} WHERE price_currency = 'USD' "
    f"UNION ALL SELECT price {FROM} WHERE price_currency = 'EUR') u",
    f"SELECT sum(a.price) {FROM} a LEFT JOIN market_listing b "
    "ON b.id = a.id AND b.price_currency = a.price_currency AND b.price_currency = 'USD'",
    f"WITH p AS (SELECT id, price {FROM}) SELECT a.id FROM p a JOIN p b ON a.price > b.price",
    f"WITH p AS (SELECT price {FROM}) SELECT a.price / b.price FROM p a, p b",
    f"SELECT id {FROM} WHERE price IN (SELECT price {FROM} WHERE price_currency = 'EUR')",
    f"SELECT sum((SELECT column1 FROM (VALUES (price)) v)) {FROM}",
]


@pytest.mark.parametrize("sql", MIXED)
def test_amounts_that_may_differ_in_currency_are_refused(ana, sql):
    assert refusal(ana, sql)["error"] == "mixed_currencies"


@postgresql_only
@pytest.mark.parametrize(
    ("sql", "error"),
    [
        (
            f"SELECT sum(price) FROM market_seller s, LATERAL (SELECT price, price_currency {FROM} "
            "WHERE seller_id = s.id ORDER BY id LIMIT 1) first",
            "mixed_currencies",
        ),
        (f"SELECT sum(p) {FROM}, LATERAL (VALUES (price)) v(p)", "mixed_currencies"),
        (f"SELECT sum(p) {FROM}, unnest(ARRAY[price]) p", "sql_not_allowed"),
        (f"SELECT count(*) OVER (ORDER BY fee RANGE 20 PRECEDING) {FROM}", "converted_field"),
    ],
)
def test_an_amount_cannot_lose_its_currency_or_its_unit_on_the_way(ana, sql, error):
    assert refusal(ana, sql)["error"] == error


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT sum(price) {FROM} WHERE price_currency = 'USD'",
        f"SELECT sum(price) FILTER (WHERE price_currency = 'USD') {FROM}",
        f"SELECT sum(CASE WHEN price_currency = 'USD' THEN price ELSE 0 END) {FROM}",
        f"SELECT sum(CASE price_currency WHEN 'USD' THEN price END) {FROM}",
        f"SELECT sum(p) FROM (SELECT price AS p, price_currency AS c {FROM}) s WHERE c = 'USD'",
        f"SELECT sum(price), price_currency {FROM} GROUP BY 2 ORDER BY 2 DESC",
        f"SELECT sum(price) OVER (PARTITION BY price_currency), price_currency {FROM} "
        "ORDER BY 2 DESC",
    ],
)
def test_amounts_in_one_currency_add_up_as_in_the_orm(root, sql):
    dollars = Listing.objects.filter(price_currency="USD").aggregate(sum=Sum("price"))["sum"]
    assert rows(root, sql)[0][0] == f"{dollars:.2f}"
