from typing import Any

from copilot.privacy.command import SubjectCommand
from copilot.privacy.export import export


class Command(SubjectCommand):
    help = "Print, as JSON, all that the copilot holds on a user or a tenant, except secrets."

    def handle(self, *args: Any, **options: Any) -> None:
        for piece in export(self.subject(options)):
            self.stdout.write(piece, ending="")
