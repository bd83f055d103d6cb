from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from copilot.providers import local


class Command(BaseCommand):
    help = "Download the model that COPILOT_PROVIDER=local runs, unless it is on disk already."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", nargs="?", help="Default: COPILOT_MODEL, or a small one.")

    def handle(self, *, model: str | None, verbosity: int, **options: Any) -> None:
        model = model or local.configured_model()
        if not local.is_installed():
            raise CommandError(local.how_to_install())
        if not local.is_downloaded(model):
            try:
                if size := local.download_size(model) / 1e9:
                    self.stderr.write(f"Downloading {model} ({size:.1f} GB, once).", style_func=str)
                local.download(model)
            except Exception as error:  # the Hub's client raises its HTTP library's errors too
                raise CommandError(f"{model} could not be downloaded: {error}") from error
        if verbosity:
            self.stdout.write(f"{model} is ready.")
