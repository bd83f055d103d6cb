"""Invents one customer at a time, with all that hangs on it, as unsaved rows."""

import itertools
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from random import Random

from django.db.models import Model
from django.utils.text import slugify

from demo.models import (
    Contact,
    Customer,
    Deal,
    Invoice,
    InvoiceLine,
    Note,
    Payment,
    Product,
    Rep,
    Task,
)
from demo.seed import words

HISTORY_DAYS = 730
TERMS = timedelta(days=30)

_CENT = Decimal("0.01")
_SHARES_OF_LIST_PRICE = [Decimal(share) for share in ("1", "1", "1", "0.95", "0.9")]
_PLACES = [(city, country) for country, (_, cities) in words.COUNTRIES.items() for city in cities]
_LARGEST_ORDER = {name: most for group in words.PRODUCTS.values() for name, _, most in group}


def person(random: Random) -> str:
    return f"{random.choice(words.FIRST_NAMES)} {random.choice(words.LAST_NAMES)}"


class Accounts:
    def __init__(self, random: Random, today: date, reps: list[Rep], products: list[Product]):
        self.random, self.today, self.reps, self.products = random, today, reps, products
        self.invoice_numbers = itertools.count(1001)
        self.stems = [start + end for start in words.NAME_STARTS for end in words.NAME_ENDS]
        random.shuffle(self.stems)

    def rows(self, index: int) -> Iterator[Model]:
        """The rows of the customer at this position, each after those that it points to."""
        # Whatever the scale and the seed, every rep has something to chase.
        is_reps_first = index < len(self.reps)
        customer = self._customer(index, least_age=365 if is_reps_first else 5)
        age = (self.today - customer.signup_date).days
        yield customer
        for _ in range(self.random.randint(1, 3)):
            yield self._contact(customer)
        stages = self.random.choices(list(Deal.Stage), weights=(5, 4, 3, 2, 8, 4), k=4)
        stages = stages[: self.random.randint(0, 4)]
        if is_reps_first:
            # A single open one, so that "the Acme deal" is clear.
            stages = [Deal.Stage.NEGOTIATION, *(s for s in stages if s not in Deal.OPEN_STAGES)]
            yield from self._invoice(customer, self._past(75, least=35), neglected=True)
        for stage, subject in zip(
            stages, self.random.sample(words.DEALS, len(stages)), strict=True
        ):
            yield self._deal(customer, age, stage, subject)
        span = min(age, HISTORY_DAYS)
        count = 1 + round(span / 60 * self.random.uniform(0.3, 1.7))
        for issued in sorted(self._past(span) for _ in range(count)):
            yield from self._invoice(customer, issued, neglected=False)
        for title in self.random.sample(words.TASKS, self.random.randint(is_reps_first, 2)):
            yield self._task(customer, age, title)
        for text in self.random.sample(words.NOTES, self.random.randint(is_reps_first, 3)):
            hour = time(self.random.randint(9, 17), self.random.randrange(60))
            written = datetime.combine(self._past(span, least=2), hour, UTC)
            yield Note(customer=customer, text=text, created_at=written)

    def _past(self, most: int, least: int = 0) -> date:
        return self.today - timedelta(days=self.random.randint(least, most))

    def _phone(self, country: str) -> str:
        return f"+{words.COUNTRIES[country][0]} 555 01{self.random.randrange(100):02}"

    def _customer(self, index: int, least_age: int) -> Customer:
        industry = self.random.choice(list(words.TRADES))
        lap, position = divmod(index, len(self.stems))
        name = f"{self.stems[position]} {self.random.choice(words.TRADES[industry])}"
        if index == 0:
            name, industry = "Acme", Customer.Industry.MANUFACTURING
        elif lap:
            name = f"{name} {lap + 1}"
        city, country = self.random.choice(_PLACES)
        is_reps_first = index < len(self.reps)
        return Customer(
            name=name,
            industry=industry,
            city=city,
            country=country,
            email=f"billing@{slugify(name)}.example",
            phone=self._phone(country),
            rep=self.reps[index] if is_reps_first else self.random.choice(self.reps),
            signup_date=self._past(4 * 365, least=least_age),
        )

    def _contact(self, customer: Customer) -> Contact:
        name = person(self.random)
        return Contact(
            customer=customer,
            name=name,
            job_title=self.random.choice(words.JOB_TITLES),
            email=f"{name.lower().replace(' ', '.')}@{customer.email.partition('@')[2]}",
            phone=self._phone(customer.country),
        )

    def _deal(self, customer: Customer, age: int, stage: Deal.Stage, subject: str) -> Deal:
        ahead = self.today + timedelta(days=self.random.randint(3, 120))
        return Deal(
            customer=customer,
            name=f"{customer.name}: {subject}",
            stage=stage,
            amount=Decimal(100 * round(self.random.lognormvariate(4.8, 0.7))),
            close_date=ahead if stage in Deal.OPEN_STAGES else self._past(min(age, HISTORY_DAYS)),
        )

    def _task(self, customer: Customer, age: int, title: str) -> Task:
        due = self._past(min(age, 30), least=-30)
        done = due < self.today and self.random.random() < 0.7
        return Task(
            customer=customer,
            title=title,
            status=Task.Status.DONE if done else Task.Status.OPEN,
            priority=self.random.choices(list(Task.Priority), weights=(1, 3, 1))[0],
            due_date=due,
        )

    def _invoice(self, customer: Customer, issued: date, neglected: bool) -> Iterator[Model]:
        number = f"INV-{next(self.invoice_numbers)}"
        invoice = Invoice(
            number=number, customer=customer, issue_date=issued, due_date=issued + TERMS
        )
        products = self.random.sample(self.products, self.random.randint(1, 5))
        lines = [self._line(invoice, product) for product in products]
        invoice.total = sum((line.amount for line in lines), Decimal(0))
        payments = []
        if not neglected and self.random.random() < 0.02:
            invoice.status = Invoice.Status.VOID
        else:
            payments = [] if neglected else self._payments(invoice)
            if sum(payment.amount for payment in payments) == invoice.total:
                invoice.status = Invoice.Status.PAID
            elif invoice.due_date < self.today:
                invoice.status = Invoice.Status.OVERDUE
        yield from (invoice, *lines, *payments)

    def _line(self, invoice: Invoice, product: Product) -> InvoiceLine:
        quantity = self.random.randint(1, _LARGEST_ORDER[product.name])
        price = (product.price * self.random.choice(_SHARES_OF_LIST_PRICE)).quantize(_CENT)
        return InvoiceLine(
            invoice=invoice,
            product_id=product.pk,
            quantity=quantity,
            unit_price=price,
            amount=quantity * price,
        )

    def _payments(self, invoice: Invoice) -> list[Payment]:
        """What has come in by today. Some pay in two halves, and some pay months late."""
        half = (invoice.total / 2).quantize(_CENT)
        amounts = [half, invoice.total - half] if self.random.random() < 0.15 else [invoice.total]
        method = self.random.choices(list(Payment.Method), weights=(3, 1, 6))[0]
        day, payments = invoice.issue_date, []
        for amount in amounts:
            slow = self.random.random() < 0.2
            day += timedelta(
                days=self.random.randint(31, 180) if slow else self.random.randint(2, 30)
            )
            if day <= self.today:
                payments.append(
                    Payment(invoice=invoice, amount=amount, method=method, payment_date=day)
                )
        return payments
