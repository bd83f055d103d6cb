import socket
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connections
from django.utils.module_loading import import_string

from demo import local_model, sender
from demo.seed.logins import describe_logins

# The logins are no secret, so the demo is for this machine only.
HOST = "127.0.0.1"


class Command(BaseCommand):
    help = "Serve the sample CRM under Daphne, with a small local model if no provider is set."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--print-provider",
            action="store_true",
            help='Only print whether it would use the "local" model or a "hosted" one.',
        )

    def handle(self, *, port: int, print_provider: bool, **_: Any) -> None:
        if print_provider:
            self.stdout.write("local" if local_model.is_wanted() else "hosted")
            return
        self._require_free(port)  # now, and not after minutes of downloading
        if local_model.is_wanted():
            local_model.prepare(self._say)
        welcome = (
            f"\nThe demo is running. Ctrl-C stops it.\n\n"
            f"  Admin  http://{HOST}:{port}/admin/\n"
            f"  Site   http://{HOST}:{port}/\n\n"
            f"{describe_logins()}\n\n"
            'Sign in as ana, open the copilot and ask: "Which of my invoices are overdue?"'
        )
        connections.close_all()
        sender.start()

        from daphne.server import Server  # importing it installs Twisted's reactor

        server = Server(
            import_string(settings.ASGI_APPLICATION),
            endpoints=[f"tcp:port={port}:interface={HOST}"],
            ready_callable=lambda: self._say(welcome),
        )
        server.run()
        if server.abort_start:
            raise CommandError(f"Daphne could not listen on port {port}.")

    def _say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()

    def _require_free(self, port: int) -> None:
        try:
            socket.create_server((HOST, port)).close()
        except (OSError, OverflowError) as error:
            raise CommandError(
                f"Port {port} cannot be used: {error}. Choose another: make demo PORT=8123"
            ) from None
