from typing import Any

from django.apps import apps
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction
from django.utils import timezone

from demo.models import Customer, Invoice, InvoiceLine, Product, Team
from demo.seed import store
from demo.seed.logins import create_logins, describe_logins

MAX_SCALE = 10_000


class Command(BaseCommand):
    help = "Fill the sample CRM with invented data, dated relative to today, and add its logins."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--scale",
            type=float,
            default=1,
            help="1 gives 100 customers and about 3,000 invoice lines; 330 about a million lines.",
        )
        parser.add_argument("--seed", type=int, default=1, help="Another seed gives other data.")
        parser.add_argument(
            "--reset", action="store_true", help="Delete the CRM's rows first. Users are kept."
        )

    def handle(self, *, scale: float, seed: int, reset: bool, verbosity: int, **_: Any) -> None:
        if not 0 < scale <= MAX_SCALE:
            raise CommandError(f"--scale must be above 0 and at most {MAX_SCALE}, not {scale:g}.")
        today = timezone.localdate()
        with transaction.atomic():
            if reset:
                store.empty()
            create_logins()
            if Team.objects.exists() or Product.objects.exists():
                outcome = "Kept the existing data (--reset replaces it)"
                Invoice.objects.filter(status=Invoice.Status.OPEN, due_date__lt=today).update(
                    status=Invoice.Status.OVERDUE
                )
            else:
                outcome = "Created the sample data"
                store.fill(scale, seed, today)
            if apps.is_installed("copilot"):
                from demo.verified import create_verified_questions

                create_verified_questions()
            if apps.is_installed("dashboards"):
                from demo.dashboards import create_sales_dashboard

                create_sales_dashboard()
        if verbosity:
            self.stdout.write(
                f"{outcome}: {Customer.objects.count():,} customers, "
                f"{Invoice.objects.count():,} invoices, {InvoiceLine.objects.count():,} lines.\n\n"
                f"{describe_logins()}"
            )
