from typing import Any

from django.core.management.base import BaseCommand

from usage import conf, retention


class Command(BaseCommand):
    help = "Delete rolled-up model calls that are older than COPILOT_LEDGER_RETENTION_DAYS."

    def handle(self, *args: Any, **options: Any) -> None:
        if conf.LEDGER_RETENTION_DAYS.get():
            self.stdout.write(f"Model calls deleted: {retention.prune_ledger()}")
        else:
            self.stdout.write("Nothing deleted: COPILOT_LEDGER_RETENTION_DAYS is not set.")
