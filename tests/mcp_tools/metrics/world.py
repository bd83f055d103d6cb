"""Seeded data with all that makes figures go wrong, and scopes stated twice: as querysets for the
product, and as plain predicates for the evaluation that it is compared with."""

from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from django.db.models import Q

import mcp_tools
from mcp_tools.testing import temporary_registry
from tests.shop.models import Customer, Invoice, InvoiceLine, Note, Product, Tag

MODELS = {
    "customer": Customer,
    "invoice": Invoice,
    "invoiceline": InvoiceLine,
    "product": Product,
    "tag": Tag,
    "note": Note,
}
# New York's clocks go back an hour at this instant. India's hours begin at half past.
CLOCK_CHANGE = datetime(2025, 11, 2, 6, tzinfo=UTC)
ZONES = ["America/New_York", "America/New_York", "Asia/Kolkata", "UTC"]


def populate(random, users):
    def maybe(value):
        return value if random.random() < 0.75 else None

    def moment():
        if random.random() < 0.4:
            return CLOCK_CHANGE + timedelta(minutes=random.randrange(-150, 150))
        days = random.choice([random.randrange(-70, 40), random.randrange(-400, -340)])
        return CLOCK_CHANGE + timedelta(days=days, hours=random.randrange(24))

    tags = [
        Tag.objects.create(name=name, is_internal=number == 3)
        for number, name in enumerate(["red", "red", "blue", "secret"])
    ]
    products = [
        Product.objects.create(
            name=f"Product {number}",
            price=Decimal(random.choice([10, 20, 30, 1999])) / 100,
            weight=maybe(random.randrange(1, 9) / 4),
            is_active=number != 2,
        )
        for number in range(5)
    ]
    customers = []
    for _ in range(12):
        customer = Customer.objects.create(
            owner=random.choice(users),
            name=random.choice(["Acme", "Acme", "Birch", "Cobalt"]),
            country=random.choice(["Brazil", "Chile", ""]),
            referrer=maybe(random.choice(customers)) if customers else None,
        )
        customer.tags.set(random.sample(tags, random.randrange(4)))
        customers.append(customer)
    for number in range(40):
        invoice = Invoice.objects.create(
            customer=random.choice(customers[:10]),
            number=f"N-{number}",
            status=random.choice(["draft", "sent", "paid"]),
            total=Decimal(random.choice([10, 20, 10000, -550, random.randrange(10**9)])) / 100,
            due_on=maybe(date(2025, 11, 1) + timedelta(days=random.randrange(-70, 40))),
            created_at=moment(),
        )
        InvoiceLine.objects.bulk_create(
            InvoiceLine(
                invoice=invoice, product=random.choice(products), quantity=random.randrange(5)
            )
            for _ in range(random.randrange(4))
        )
    for _ in range(14):
        text = random.choice(["call", "visit"])
        Note.objects.create(
            author=random.choice(users), customer=random.choice(customers), text=text
        )


def mine(user):
    return Customer.objects.filter(owner=user)


# Each scope as a `Q` and as a predicate. The first set is nested, so that the compiler may leave
# scopes out. In the others a visible row may belong to a hidden one, and scopes only look alike.
POLICIES = {
    "nested": {
        "customer": (lambda user: Q(owner=user), lambda user, row: row.owner_id == user.pk),
        "invoice": (
            lambda user: Q(customer__in=mine(user)),
            lambda user, row: row.customer.owner_id == user.pk,
        ),
        "invoiceline": (
            lambda user: Q(invoice__customer__owner=user),
            lambda user, row: row.invoice.customer.owner_id == user.pk,
        ),
        "note": (
            lambda user: Q(author=user, customer__owner=user),
            lambda user, row: row.author_id == row.customer.owner_id == user.pk,
        ),
    },
    "crossed": {
        "customer": (lambda user: Q(owner=user), lambda user, row: row.owner_id == user.pk),
        "invoice": (lambda user: ~Q(status="draft"), lambda user, row: row.status != "draft"),
        "invoiceline": (
            lambda user: Q(invoice__customer__owner=user) | Q(quantity=2),
            lambda user, row: row.invoice.customer.owner_id == user.pk or row.quantity == 2,
        ),
        "product": (lambda user: Q(is_active=True), lambda user, row: row.is_active),
        "tag": (lambda user: Q(is_internal=False), lambda user, row: not row.is_internal),
        "note": (lambda user: Q(author=user), lambda user, row: row.author_id == user.pk),
    },
    "alike": {
        "customer": (
            lambda user: Q(owner=user) & ~Q(country="Chile"),
            lambda user, row: row.owner_id == user.pk and row.country != "Chile",
        ),
        "invoice": (
            lambda user: Q(customer__referrer__in=mine(user)),
            lambda user, row: row.customer.referrer and row.customer.referrer.owner_id == user.pk,
        ),
        "invoiceline": (
            lambda user: Q(invoice__customer__in=mine(user).filter(tags__name="red")),
            lambda user, row: (
                row.invoice.customer.owner_id == user.pk
                and any(tag.name == "red" for tag in row.invoice.customer.tags.all())
            ),
        ),
        "tag": (lambda user: Q(pk__in=[]), lambda user, row: False),
        "note": (
            lambda user: ~Q(customer__owner=user),
            lambda user, row: row.customer.owner_id != user.pk,
        ),
    },
}


@contextmanager
def exposed(policy):
    with temporary_registry(replacing=MODELS.values()):
        for name, model in MODELS.items():
            scope = POLICIES[policy].get(name, (lambda user: Q(), None))[0]

            class Tools(mcp_tools.ModelTools):
                fields = "__all__"

                def get_queryset(self, caller, scope=scope):
                    return self.model.objects.filter(scope(caller.user))

            mcp_tools.register(model)(Tools)
        yield


def visible_rows(policy, user):
    def sees(name, row):
        return name not in POLICIES[policy] or POLICIES[policy][name][1](user, row)

    rows = {
        name: [vars(row) for row in model.objects.all() if sees(name, row)]
        for name, model in MODELS.items()
    }
    return rows | {"links": set(Customer.tags.through.objects.values_list("customer", "tag"))}
