import pytest

from tests.shop.models import Invoice


@pytest.fixture
def invoices(shop):
    """Five more of Ana's, numbered N-0 to N-4, with totals of 10 to 50."""
    rows = [Invoice(customer=shop.acme, number=f"N-{n}", total=10 * n + 10) for n in range(5)]
    return Invoice.objects.bulk_create(rows)
