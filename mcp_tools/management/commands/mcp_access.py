from argparse import ArgumentParser
from textwrap import fill
from typing import Any

from django.core.management.base import BaseCommand

from mcp_tools.caller import Caller
from mcp_tools.features import USE_COPILOT, Feature
from mcp_tools.management.base import format_table, get_user
from mcp_tools.policy.exposure import Exposure, exposure_of
from mcp_tools.policy.matrix import chat_only_tools

NOT_ADMITTED = (
    f"no: by default it takes an active user who is staff, has {USE_COPILOT}, or holds an issued "
    "token (see --token). The adapter's can_use() decides."
)


class Command(BaseCommand):
    help = "Show a user's features, tools, fields, masks and rows, and why they lack the others."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--tenant", default="")
        parser.add_argument(
            "--token", action="store_true", help="as with an issued token, and not signed in"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        caller = Caller(get_user(options["username"]), options["tenant"])
        caller.is_vouched_for = options["token"]
        access = caller.access
        with caller.activated():
            self.heading("Admitted")
            self.stdout.write("yes" if caller.is_admitted else NOT_ADMITTED)
            extras = _judge_features_and_chat_tools(caller) if caller.is_admitted else {}
            for title, names in [("Features", Feature.values), ("Chat tools", chat_only_tools)]:
                self.heading(f"\n{title}")
                granted = [name for name in names if name in extras and not extras[name]]
                self.stdout.write(fill(", ".join(granted), width=100) or "none")

            self.heading("\nTools")
            rows = [[tool.name, tool.risk] for tool in access.tools]
            self.stdout.write(format_table(["name", "risk"], rows) if rows else "none")

            self.heading("\nTables")
            for table in access.tables.values():
                self.describe(exposure_of(access, table))
            if not access.tables:
                self.stdout.write("none")

            self.heading("\nWithheld")
            judged = [[name, access.denial_reason(tool)] for name, tool in access.known.items()]
            judged += [[name, reason] for name, reason in extras.items()]
            rows = [[name, reason] for name, reason in judged if name and reason]
            self.stdout.write(format_table(["name", "why"], rows) if rows else "none")

    def heading(self, text: str) -> None:
        self.stdout.write(self.style.MIGRATE_HEADING(text))

    def describe(self, exposure: Exposure) -> None:
        table = exposure.table
        everything = table.model._base_manager.using(table.database).count()
        self.stdout.write(f"{table.db_name}: {table.rows().count()} of {everything} rows")
        lines = {
            "fields": list(table.columns),
            "masked": [name for name, column in table.columns.items() if column.is_masked],
            "hidden": [field.name for field in exposure.left_out],
            "hidden as secret": [field.name for field in exposure.secret],
            "hidden by a field rule": [field.name for field in exposure.ruled_out],
            "personal data that reaches the provider": [field.name for field in exposure.personal],
        }
        for title, names in lines.items():
            if names:
                self.stdout.write(f"  {title}: {', '.join(names)}")


def _judge_features_and_chat_tools(caller: Caller) -> dict[str, str | None]:
    """Why each is withheld, or None. A chat tool that has no use for this caller is left out."""
    access = caller.access
    judged = {feature.value: access.feature_denial_reason(feature) for feature in Feature}
    for name, tool in chat_only_tools.items():
        if (reason := access.chat_tool_denial_reason(tool)) or tool.is_available(caller):
            judged[name] = reason
    return judged
