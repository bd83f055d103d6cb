from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from mcp_tools.caller import Caller
from mcp_tools.management.base import format_table, get_user
from mcp_tools.policy.tables import Table


class Command(BaseCommand):
    help = "Show the tools, fields, masks and rows that a user gets, and why not the others."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--tenant", default="")

    def handle(self, *args: Any, **options: Any) -> None:
        caller = Caller(get_user(options["username"]), options["tenant"])
        access = caller.access
        with caller.activated():
            self.heading("Tools")
            rows = [[tool.name, tool.risk] for tool in access.tools]
            self.stdout.write(format_table(["name", "risk"], rows) if rows else "none")

            self.heading("\nTables")
            for table in access.tables.values():
                self.describe(table)
            if not access.tables:
                self.stdout.write("none")

            self.heading("\nWithheld")
            judged = [[name, access.objection(tool)] for name, tool in access.known.items()]
            rows = [[name, reason] for name, reason in judged if name and reason]
            self.stdout.write(format_table(["name", "why"], rows) if rows else "none")

    def heading(self, text: str) -> None:
        self.stdout.write(self.style.MIGRATE_HEADING(text))

    def describe(self, table: Table) -> None:
        everything = table.model._base_manager.using(table.database).count()
        self.stdout.write(f"{table.db_name}: {table.rows().count()} of {everything} rows")
        stored = [field.name for field in table.model._meta.concrete_fields]
        lines = {
            "fields": list(table.columns),
            "masked": [name for name, column in table.columns.items() if column.is_masked],
            "hidden": [name for name in stored if name not in table.columns],
        }
        for title, names in lines.items():
            if names:
                self.stdout.write(f"  {title}: {', '.join(names)}")
