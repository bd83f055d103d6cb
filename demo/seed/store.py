"""Fills and empties the CRM's tables."""

import math
from datetime import date, timedelta
from decimal import Decimal
from random import Random

from django.apps import apps
from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import connection

from demo import models
from demo.seed import bulk, words
from demo.seed.accounts import Accounts, person
from demo.seed.logins import LOGINS, REPS

CUSTOMERS_AT_SCALE_1 = 100


def fill(scale: float, seed: int, today: date) -> None:
    """Memory stays flat at any scale: customers are invented and stored a batch at a time."""
    random = Random(seed)
    reps = _create_reps(max(4, round(4 * math.sqrt(scale))), random, today)
    accounts = Accounts(random, today, reps, _create_products())
    customers = range(max(len(reps), round(CUSTOMERS_AT_SCALE_1 * scale)))
    bulk.insert(row for index in customers for row in accounts.rows(index))


def empty() -> None:
    tables = [model._meta.db_table for model in apps.get_app_config("demo").get_models()]
    connection.ops.execute_sql_flush(
        connection.ops.sql_flush(no_style(), tables, reset_sequences=True)
    )


def _create_reps(count: int, random: Random, today: date) -> list[models.Rep]:
    teams = [models.Team.objects.create(name=name) for name in words.TEAMS]
    reps = [
        models.Rep(name=login.name, user=User.objects.get(username=login.username))
        for login in LOGINS
        if login.group == REPS
    ]
    reps += [models.Rep(name=person(random)) for _ in range(count - len(reps))]
    for index, rep in enumerate(reps):
        rep.team = teams[index % len(teams)]
        rep.hire_date = today - timedelta(days=random.randint(2 * 365, 8 * 365))
    return models.Rep.objects.bulk_create(reps)


def _create_products() -> list[models.Product]:
    return models.Product.objects.bulk_create(
        models.Product(name=name, category=category, price=Decimal(price))
        for category, products in words.PRODUCTS.items()
        for name, price, _ in products
    )
