from argparse import ArgumentParser
from datetime import datetime
from typing import Any

from django.core.management.base import BaseCommand
from django.utils import timezone

from mcp_tools.auth.models import Token
from mcp_tools.management.base import format_table, get_user


class Command(BaseCommand):
    help = "List tokens, without their secrets."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?")
        parser.add_argument("--all", action="store_true", help="Expired and revoked ones too.")

    def handle(self, *args: Any, **options: Any) -> None:
        tokens = Token.objects.all() if options["all"] else Token.objects.live()
        if options["username"]:
            tokens = tokens.filter(user=get_user(options["username"]))
        header = ["id", "user", "tenant", "name", "begins", "scopes", "status", "expires", "used"]
        rows = [
            [
                *(token.pk, token.user.get_username(), token.tenant, token.name, token.hint),
                *(",".join(token.scopes), token.status),
                *(_day(token.expires_at), _day(token.last_used_at)),
            ]
            for token in tokens.select_related("user").order_by("pk")
        ]
        self.stdout.write(format_table(header, rows))


def _day(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    return f"{timezone.localtime(moment) if timezone.is_aware(moment) else moment:%Y-%m-%d}"
