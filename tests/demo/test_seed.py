from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.apps import apps
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db.models import F
from django.utils import timezone

from demo.models import Customer, Deal, Invoice, Payment, Rep
from demo.seed import bulk

pytestmark = pytest.mark.django_db


def seed(*arguments):
    output = StringIO()
    call_command("seed_demo", "--scale=0.1", *arguments, stdout=output)
    return output.getvalue()


def everything():
    models = apps.get_app_config("demo").get_models()
    return {model: list(model.objects.order_by("pk").values()) for model in models}


def contents():
    """Every row, less the keys, which depend on what the database held before."""
    return {
        model: [{k: v for k, v in row.items() if not k.endswith("id")} for row in rows]
        for model, rows in everything().items()
    }


# PostgreSQL cannot truncate a table in the transaction that filled it.
@pytest.mark.django_db(transaction=True)
def test_the_seed_alone_decides_the_data(monkeypatch):
    seed("--seed=7")
    first = contents()
    seed("--seed=8", "--reset")
    assert contents() != first
    monkeypatch.setattr(bulk, "ROWS_AT_A_TIME", 7)
    seed("--seed=7", "--reset")
    assert contents() == first


@pytest.mark.parametrize(("scale", "customers"), [("0.001", 4), ("0.3", 30), ("2.1", 210)])
def test_at_any_scale_acme_has_an_open_deal_and_each_rep_an_overdue_invoice(scale, customers):
    seed(f"--scale={scale}")
    assert Customer.objects.values("name").distinct().count() == customers
    acme = Customer.objects.get(name="Acme", rep__user__username="ana")
    assert acme.deals.filter(stage__in=Deal.OPEN_STAGES).count() == 1
    assert not Rep.objects.exclude(customers__invoices__status="overdue").exists()


def test_the_books_add_up():
    seed("--scale=0.5")
    today, statuses = timezone.localdate(), set()
    for invoice in Invoice.objects.prefetch_related("lines", "payments"):
        assert all(line.amount == line.quantity * line.unit_price for line in invoice.lines.all())
        assert invoice.total == sum(line.amount for line in invoice.lines.all()) > 0
        paid = sum(payment.amount for payment in invoice.payments.all())
        assert {
            "paid": paid == invoice.total,
            "void": paid == 0,
            "open": paid < invoice.total and invoice.due_date >= today,
            "overdue": paid < invoice.total and invoice.due_date < today,
        }[invoice.status]
        statuses.add(invoice.status)
    assert statuses == set(Invoice.Status.values)
    assert not Payment.objects.filter(payment_date__lt=F("invoice__issue_date")).exists()
    assert not Payment.objects.filter(payment_date__gt=today).exists()
    assert not Invoice.objects.filter(issue_date__lt=F("customer__signup_date")).exists()


def test_dates_follow_today():
    with time_machine.travel("2040-02-29 12:00 +0000"):
        seed()
    assert Invoice.objects.earliest("issue_date").issue_date.year == 2038
    assert "2039-12" < str(Invoice.objects.latest("issue_date").issue_date) <= "2040-02-29"


def test_a_second_run_changes_nothing():
    seed()
    before = everything()
    assert "Kept the existing data" in seed("--scale=3")
    assert everything() == before


def test_a_later_run_marks_what_has_fallen_overdue():
    seed("--scale=0.3")
    assert Invoice.objects.filter(status="open").exists()
    with time_machine.travel(timezone.now() + timedelta(days=32)):
        seed()
    assert not Invoice.objects.filter(status="open").exists()


def test_the_printed_logins_work():
    rows = [line.split()[:2] for line in seed().splitlines()[3:]]
    users = [authenticate(username=name, password=password) for name, password in rows]
    assert [user.username for user in users] == ["ana", "bruno", "carla", "manager", "admin"]


def test_a_user_who_was_there_first_keeps_their_password_and_rights():
    User.objects.create_user("admin", password="my own")
    assert "admin     (changed)" in seed()
    assert not authenticate(username="admin", password="my own").is_superuser


@pytest.mark.parametrize("scale", ["0", "-1", "nan", "inf"])
def test_a_senseless_scale_is_refused(scale):
    with pytest.raises(CommandError, match="--scale must be above 0"):
        seed(f"--scale={scale}")
