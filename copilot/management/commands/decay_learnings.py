from typing import Any

from django.core.management.base import BaseCommand

from copilot.learning.memories import decay


class Command(BaseCommand):
    help = "Archive the learned memories that were not reinforced for COPILOT_MEMORY_DAYS."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Memories archived: {decay()}.")
