"""A mask is no value. Ana sees her customers' e-mails and phones masked."""

import pytest

from tests.mcp_tools.sql.asking import column, refusal, rows
from tests.shop.models import Customer

pytestmark = pytest.mark.usefixtures("shop")
FROM = "FROM shop_customer"

REFUSED = [
    f"SELECT email, count(*) {FROM} GROUP BY email",
    f"SELECT count(*) {FROM} WHERE email = 'ana@acme.com'",
    f"SELECT count(*) {FROM} WHERE email <> 'ana@acme.com'",
    f"SELECT count(*) {FROM} WHERE email LIKE '%@acme.com'",
    f"SELECT count(*) {FROM} WHERE phone IN ('555-0100')",
    f"SELECT count(DISTINCT email) {FROM}",
    f"SELECT DISTINCT email {FROM}",
    f"SELECT name {FROM} ORDER BY email",
    f"SELECT email {FROM} ORDER BY 1",
    f"SELECT max(email) {FROM}",
    f"SELECT length(phone) {FROM}",
    f"SELECT lower(email) {FROM}",
    f"SELECT CASE email WHEN 'a' THEN 1 END {FROM}",
    f"SELECT count(*) OVER (PARTITION BY email) {FROM}",
    f"SELECT count(*) {FROM} a JOIN shop_customer b USING (email)",
    f"SELECT count(*) {FROM} a JOIN shop_customer b ON a.email = b.email",
    f"SELECT count(*) {FROM} WHERE name IN (SELECT email {FROM})",
    f"SELECT email {FROM} UNION SELECT phone {FROM}",
    f"SELECT e FROM (SELECT email AS e {FROM} UNION ALL SELECT 'x') u GROUP BY e",
    f"WITH c AS (SELECT coalesce(email, 'none') || '!' AS e {FROM}) SELECT e FROM c GROUP BY e",
    f"SELECT (SELECT email {FROM} LIMIT 1) = 'ana@acme.com'",
]
SHOWN = {
    f"SELECT email {FROM} ORDER BY id": ["ana@***", None, ""],
    f"SELECT coalesce(nullif(email, ''), 'none') {FROM} ORDER BY id": ["ana@***", "none", "none"],
    f"SELECT name || ': ' || phone {FROM} WHERE phone IS NOT NULL": ["Acme: ***"],
    f"SELECT count(email) {FROM}": [2],
    f"SELECT email {FROM} WHERE name = 'Acme' GROUP BY id, email": ["ana@***"],
    f"SELECT max(email) {FROM} WHERE name = 'Acme' GROUP BY id": ["ana@***"],
    f"SELECT e FROM (SELECT DISTINCT id, email AS e {FROM}) d ORDER BY id": ["ana@***", None, ""],
}


@pytest.fixture(autouse=True)
def _one_with_no_address(shop, ana):
    Customer.objects.create(name="Echo", owner=ana, email="")


@pytest.mark.parametrize("sql", REFUSED)
def test_what_would_take_the_mask_for_the_value_is_refused(ana, sql):
    answer = refusal(ana, sql)
    assert answer["error"] == "masked_field"
    assert "shop_customer.id" in answer["message"]


def test_a_mask_can_be_shown(ana):
    assert {sql: column(ana, sql) for sql in SHOWN} == SHOWN


def test_empty_text_stays_empty(ana):
    own = Customer.objects.filter(owner=ana, tenant="")
    sql = f"SELECT count(*) FILTER (WHERE email <> ''), count(*) FILTER (WHERE email = '') {FROM}"
    assert rows(ana, sql) == [[own.filter(email__gt="").count(), own.filter(email="").count()]]


def test_who_sees_the_value_can_compare_it(root):
    assert column(root, f"SELECT name {FROM} WHERE email = 'ana@acme.com'") == ["Acme"]
