from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from copilot.privacy.subjects import Subject
from mcp_tools.management.base import get_user


class SubjectCommand(BaseCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?")
        parser.add_argument("--tenant", help="a whole tenant; with a username, that user's part")

    def subject(self, options: dict[str, Any]) -> Subject:
        username = options["username"]
        user = None if username is None else get_user(username)
        try:
            return Subject(user, options["tenant"])
        except ValueError as error:
            raise CommandError(error) from None
