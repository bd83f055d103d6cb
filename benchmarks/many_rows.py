"""`write_rows` beside a plain loop of `ModelForm.save()` on the same rows.

    python -m benchmarks.many_rows [--database sqlite] [--rows 500 5000] [--rounds 5]

Both raise the totals of a rep's invoices in the tests' shop. The loop reads the rows in one query,
and validates and saves a form of that one field for each, in one transaction. The card and its
approval are timed whole. Rounds alternate between the two ways, so that load on the machine falls
on both alike, and each ratio is the median of its rounds. Exits with 1 if a target is missed.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from decimal import Decimal

import django
from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from django.forms import modelform_factory

from tests.support.services import Postgres

CARD_TARGET, APPLY_TARGET = 1, 2
GROWTH_TARGET = 1.25  # of the time for one row, from the fewest rows to the most


def prepare(url, count):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    from config.database import database_from

    settings.DATABASES["default"].update(database_from(url))
    settings.MCP_TOOLS_MAX_WRITE_ROWS = count
    django.setup()
    from django.apps import apps
    from django.contrib.auth.models import Permission, User

    from tests.shop.models import Customer, Invoice

    settings.MIGRATION_MODULES = {app.label: None for app in apps.get_app_configs()}
    call_command("migrate", run_syncdb=True, verbosity=0)
    user = User.objects.create_user("rep", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(content_type__app_label="shop"))
    customer = Customer.objects.create(name="Acme", owner=user)
    Invoice.objects.bulk_create(
        Invoice(id=n, customer=customer, number=f"N-{n}", total=n) for n in range(1, count + 1)
    )
    return user


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def plain_loop(rows):
    form_class = modelform_factory(rows.model, fields=["total"])
    with transaction.atomic():
        for row in rows.all():
            form_class({"total": round(row.total * Decimal("1.05"), 2)}, instance=row).save()


def one_round(user, count):
    from mcp_tools.testing import call_tool, decide
    from tests.shop.models import Invoice

    sql = f"SELECT id, round(total * 1.05, 2) AS total FROM shop_invoice WHERE id <= {count}"
    arguments = {"model": "shop.invoice", "action": "update", "sql": sql}
    card, outcome = timed(call_tool, user, "write_rows", arguments)
    assert outcome.card, outcome.result
    loop_rows = Invoice.objects.filter(id__lte=count)
    applying, decision = timed(decide, user, outcome.card)
    assert decision.result["count"] == count, decision.message
    return timed(plain_loop, loop_rows)[0], card, applying


def measure(user, counts, rounds):
    one_round(user, 10)  # fills the caches
    by_count = {count: [] for count in counts}
    for _ in range(rounds):
        for count, times in by_count.items():
            times.append(one_round(user, count))
    for count, times in by_count.items():
        loop, card, applying = map(statistics.median, zip(*times, strict=True))
        ratios = [statistics.median(each[at] / each[0] for each in times) for at in (1, 2)]
        print(
            f"{count:5} rows: loop {loop:.2f} s, card {card:.2f} s ({ratios[0]:.2f}x), "
            f"applying {applying:.2f} s ({ratios[1]:.2f}x)"
        )
        yield ratios[0] <= CARD_TARGET and ratios[1] <= APPLY_TARGET
    for at, name in [(1, "card"), (2, "applying")]:
        per_row = [statistics.median(t[at] for t in by_count[n]) / n for n in counts]
        print(f"{name}: a row takes {per_row[-1] / per_row[0]:.2f}x as long among {counts[-1]}")
        yield per_row[-1] / per_row[0] <= GROWTH_TARGET


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--database", choices=["postgresql", "sqlite"], default="postgresql")
    parser.add_argument("--rows", type=int, nargs="+", default=[500, 5000])
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with ExitStack() as stack:
        if options.database == "sqlite":
            url = f"sqlite:///{stack.enter_context(tempfile.TemporaryDirectory())}/db.sqlite3"
        else:
            server = Postgres()
            server.start()
            stack.callback(server.remove)
            url = f"postgres://postgres@127.0.0.1:{server.port}/postgres"
        user = prepare(url, max(options.rows))
        return all([*measure(user, sorted(options.rows), options.rounds)])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
