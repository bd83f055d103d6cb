"""Written SQL never adds amounts in different currencies, and shows each with its own."""

import pytest
from django.db.models import Sum

from tests.market.models import Listing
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
]


@pytest.mark.parametrize("sql", MIXED)
def test_amounts_that_may_differ_in_currency_are_refused(ana, sql):
    assert refusal(ana, sql)["error"] == "mixed_currencies"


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
