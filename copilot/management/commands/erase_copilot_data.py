from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from copilot.privacy.command import SubjectCommand
from copilot.privacy.erase import erase
from copilot.privacy.subjects import querysets_of
from mcp_tools.management.base import format_table


class Command(SubjectCommand):
    help = "Erase all that the copilot holds on a user or a tenant. Spend stays, anonymous."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--noinput", "--no-input", action="store_false", dest="interactive", help="don't ask"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        subject = self.subject(options)
        counts = [(rows.model._meta.label, rows.count()) for rows in querysets_of(subject)]
        found = [(label, count) for label, count in counts if count]
        if not found:
            self.stdout.write("Nothing is held.")
            return
        self.stdout.write(format_table(["table", "rows"], found))
        if options["interactive"] and not self._is_confirmed():
            raise CommandError("Nothing was erased. Answer “yes”, or pass --noinput.")
        erase(subject)
        self.stdout.write("Erased. Spend stays, with no name on it.")

    def _is_confirmed(self) -> bool:
        try:
            return input("This cannot be undone. Type “yes” to erase: ").strip().lower() == "yes"
        except EOFError:
            return False
