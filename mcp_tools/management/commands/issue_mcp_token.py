from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError

from mcp_tools.auth.models import DEFAULT_DAYS, OPERATOR_SCOPES, SCOPES
from mcp_tools.auth.tokens import issue_token
from mcp_tools.management.base import get_user


class Command(BaseCommand):
    help = "Mint a token for a user and print it. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="", help="What the token is for.")
        parser.add_argument(
            "--days", type=float, default=DEFAULT_DAYS, help=f"Its life. By default {DEFAULT_DAYS}."
        )
        parser.add_argument(
            "--scopes",
            nargs="+",
            default=list(OPERATOR_SCOPES),
            help=f"Some of {','.join(SCOPES)}. By default {','.join(OPERATOR_SCOPES)}.",
        )
        parser.add_argument("--tenant", default="")

    def handle(self, *args: Any, **options: Any) -> None:
        given = options["scopes"]
        scopes = (given if isinstance(given, str) else ",".join(given)).replace(",", " ")
        try:
            secret = issue_token(
                get_user(options["username"]),
                name=options["name"],
                days=options["days"],
                scopes=scopes.lower().split(),
                tenant=options["tenant"],
            )
        except (ValueError, ValidationError) as error:
            raise CommandError(error) from None
        self.stdout.write(secret)
