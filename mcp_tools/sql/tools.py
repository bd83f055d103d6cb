from typing import Any

from django.db import connection, connections
from django.utils.translation import gettext_lazy as _
from pydantic import Field

from mcp_tools.caller import Caller
from mcp_tools.features import Feature
from mcp_tools.reads.tools import Names
from mcp_tools.sql.databases import is_supported
from mcp_tools.sql.query import run_query
from mcp_tools.sql.schema import dialect_of, readable_tables
from mcp_tools.sql.schema_pages import schema_page
from mcp_tools.tools.base import Arguments, Call, Tool


class SchemaArguments(Arguments):
    tables: Names | None = Field(None, description="Leave out for all tables.")
    search: str | None = Field(None, max_length=500, description="Words to find tables by.")
    offset: int | None = Field(None, ge=0)


class QueryArguments(Arguments):
    sql: str
    params: dict[str, Any] | None = Field(None, description="Values for :name in the SQL.")
    allow_repeats: bool | None = Field(None, description="Only after a repeated_rows error.")


class SqlTool(Tool):
    risk = "read"
    feature = Feature.WRITE_SQL

    def denial_reason(self, caller: Caller) -> str | None:
        if caller.access.any_table(lambda table: is_supported(table.database)):
            return None
        if caller.access.tables:
            return "SQL needs SQLite or PostgreSQL"
        return "the user may list no model"


class SchemaTool(SqlTool):
    name = "db_schema"
    label = _("Looking at the tables")
    description = "Describe the tables that query_db can read: columns, types, values and keys."
    arguments = SchemaArguments

    def run(self, call: Call, arguments: SchemaArguments) -> dict[str, Any]:
        return schema_page(
            call.caller, arguments.tables or (), arguments.search or "", arguments.offset or 0
        )


class QueryTool(SqlTool):
    name = "query_db"
    label = _("Querying the database")
    arguments = QueryArguments

    def describe(self, caller: Caller) -> str:
        # Only with several databases is it worth finding out which of them the tables are in.
        is_plain = len(connections.settings) == 1
        dialect = connection.vendor if is_plain else dialect_of(readable_tables(caller))
        return (
            f"Run one read-only SELECT in the SQL of {dialect}. The tables hold only the rows that "
            "the user may see, so add no filter for that. Dates and times, CURRENT_DATE too, are "
            "in the user's time zone. ILIKE ignores case. `truncated` means that rows were cut "
            "off, so compute totals in SQL."
        )

    def run(self, call: Call, arguments: QueryArguments) -> dict[str, Any]:
        params = {name.removeprefix(":"): value for name, value in (arguments.params or {}).items()}
        return run_query(call, arguments.sql, params, allow_repeats=bool(arguments.allow_repeats))
