from typing import Any

from django.core.management.base import BaseCommand

from copilot.privacy.retention import prune


class Command(BaseCommand):
    help = "Delete audit entries, conversations and expired cards past their retention periods."

    def handle(self, *args: Any, **options: Any) -> None:
        deleted = prune()
        for label, count in deleted.items():
            self.stdout.write(f"{label}: {count} deleted")
        if not deleted:
            self.stdout.write("Nothing deleted: no COPILOT_*_RETENTION_DAYS is set.")
