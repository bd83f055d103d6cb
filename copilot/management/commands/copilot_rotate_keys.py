from typing import Any

from django.core.management.base import BaseCommand, CommandError

from copilot import secrets


class Command(BaseCommand):
    help = "Encrypt every stored secret again, with the newest key, so that older keys can go."

    def handle(self, *args: Any, **options: Any) -> None:
        count, unreadable = secrets.rotate()
        self.stdout.write(f"Secrets encrypted with the newest key: {count}")
        if unreadable:
            raise CommandError(
                f"No key opens these, so they were left as they are: {', '.join(unreadable)}. "
                "Put their key back in COPILOT_ENCRYPTION_KEYS, or have them entered again."
            )
