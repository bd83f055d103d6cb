from typing import Any

from django.core.management.base import BaseCommand

from dashboards.subscriptions import queue


class Command(BaseCommand):
    help = "Send the reports and alerts that are due. Run it every minute."

    def handle(self, *args: Any, **options: Any) -> None:
        outcomes = queue.deliver(queue.collect_owed())
        # Cron mails whatever a command prints, so a run with nothing to do prints nothing.
        for outcome, count in sorted(outcomes.items()):
            if options["verbosity"]:
                self.stdout.write(f"{outcome}: {count}")
