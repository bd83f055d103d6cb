"""How to repair a query. A hint draws on the caller's tables alone, so it tells of no other."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError, suggest
from mcp_tools.files import FileTables
from mcp_tools.sql.compiler.values import Source
from mcp_tools.sql.keys import join_path
from mcp_tools.tables.table import Table

MAX_LISTED = 60
MAX_PLACES = 3
# What to write, and the functions and sqlglot's nodes that it stands in for.
_INSTEAD = {
    "Subtract one date from the other, which gives days.": "age timestampdiff",
    "Use string_agg, or select the rows themselves.": "array array_agg array_to_string listagg "
    "json_agg jsonb_agg json_group_array json_build_object jsonb_build_object json_object",
    "Write day + n * INTERVAL '1 month'.": "add_months date_add date_sub dateadd make_interval",
    "Use strftime or to_char.": "date_format",
    "Write dates as '2026-03-31'.": "to_date to_timestamp",
    "Write date_trunc('month', day) + INTERVAL '1 month' - INTERVAL '1 day'.": "eomonth last_day",
    "Every time is in the user's zone already.": "convert_tz timezone",
    "Use LIKE, replace or split_part.": "glob similarto regexp_match regexp_replace regexp_substr",
    "Select the number itself, or use round or ||.": "format",
    "Use min.": "any_value",
    "GROUP BY floor(value / width).": "width_bucket",
    "Use -> and ->>.": "json_each json_tree jsonb_array_elements jsonb_each",
    "Put the window in a sub-query and filter outside it.": "qualify",
    "Use VALUES.": "unnest",
    "List the columns.": "group",
}


def instead_of(name: str) -> str:
    return next((hint for hint, names in _INSTEAD.items() if name in names.split()), "")


def unknown_table(name: str, tables: dict[str, Table]) -> ToolError:
    name = name[:100]
    by_model = [
        table.db_name
        for table in tables.values()
        if table.model._meta.model_name in (name.lower(), name.lower().removesuffix("s"))
    ]
    guess = suggest(by_model[0] if by_model else name, tables)
    return ToolError(
        f"There is no table “{name}”, or the user has no permission to read it.{guess} "
        f"The tables are: {_listing(tables)}.",
        "unknown_table",
    )


def unknown_file(name: str, files: FileTables) -> ToolError:
    message = _(
        "There is no attached file “%(name)s” here. A file can be read only by whoever attached "
        "it, and lasts only as long as its conversation."
    )
    return ToolError(message % {"name": name[:100]} + suggest(name, files), "unknown_table")


def unknown_column(
    name: str, asked: list[Source], in_query: list[Source], tables: dict[str, Table]
) -> ToolError:
    name = name[:100]
    where = f" in {asked[0].title}" if len(asked) == 1 else ""
    sentences = [f"There is no column “{name}”{where}."]
    if nearby := [f"{source.name}.{name}" for source in in_query if source.find(name)]:
        sentences.append(f"Write {' or '.join(nearby)}.")
    else:
        own = [output.name for source in asked for output in source.outputs]
        sentences += [suggest(name, own, cutoff=0.75).strip(), *_elsewhere(name, in_query, tables)]
    sentences += [
        f"{source.title} has: {_listing(output.name for output in source.outputs)}."
        for source in asked[:MAX_PLACES]
    ]
    return ToolError(" ".join(filter(None, sentences)), "unknown_column")


def _elsewhere(name: str, in_query: list[Source], tables: dict[str, Table]) -> list[str]:
    """The nearest tables that have the column, also as in `customer_name`, and how to join them."""
    starts = {source.table.db_name: source.name for source in in_query if source.table}
    wanted = name.lower().replace("_", "")
    places = [
        (join_path(starts, table.db_name, tables), f"{table.db_name}.{column.db_name}")
        for table in tables.values()
        for column in table.columns.values()
        for spelt in [column.db_name.lower().replace("_", "")]
        if wanted in (spelt, f"{table.model._meta.model_name}{spelt}")
    ]
    places.sort(key=lambda place: len(tables) if place[0] is None else len(place[0]))
    return [
        f"There is {column}{': ' if joins else ''}{' '.join(joins or ())}."
        for joins, column in places[:MAX_PLACES]
    ]


def _listing(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:MAX_LISTED]) + (", …" if len(listed) > MAX_LISTED else "")
