from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from mcp_tools.auth.models import Token
from mcp_tools.auth.tokens import digest_of
from mcp_tools.management.base import get_user


class Command(BaseCommand):
    help = "Revoke one token, or all of a user's."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("token", nargs="?", help="Its id from list_mcp_tokens, or its secret.")
        parser.add_argument("--user", help="Revoke every token of this user.")

    def handle(self, *args: Any, **options: Any) -> None:
        given = str(options["token"] or "").strip()
        if bool(given) == bool(options["user"]):
            raise CommandError("Give either a token or --user.")
        if options["user"]:
            tokens = Token.objects.filter(user=get_user(options["user"]))
        elif given.isdecimal():
            tokens = Token.objects.filter(pk=int(given))
        else:
            tokens = Token.objects.filter(digest=digest_of(given))
        if given and not tokens.exists():
            raise CommandError("There is no such token. list_mcp_tokens shows their ids.")
        self.stdout.write(f"Tokens revoked: {tokens.revoke()}.")
