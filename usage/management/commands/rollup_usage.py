from typing import Any

from django.core.management.base import BaseCommand

from usage import rollups


class Command(BaseCommand):
    help = "Fold finished model calls into the daily sums. Safe to run at any time, and twice."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Model calls rolled up: {rollups.roll_up()}")
