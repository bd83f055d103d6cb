"""An attached file's table in FROM, and the rules for its columns.

Their types were told from their cells, so a site's column of the same meaning may have another.
"""

from mcp_tools import conf
from mcp_tools.errors import ToolError
from mcp_tools.files import FileColumn, FileTable
from mcp_tools.sql import errors
from mcp_tools.sql.compiler.context import Context, quote
from mcp_tools.sql.compiler.values import Output, Relation, Sql
from mcp_tools.sql.types import INTEGER, NUMBERS, Type

BYTES_PER_CHAR = 4


def file_relation(context: Context, file: FileTable) -> Relation:
    """No column counts as unique, so a sum over a join to it is checked as it is added up."""
    # SQLite fails on too long a row. The user chooses the cells, so they could make a query fail
    # exactly if it reaches a hidden row.
    widest = BYTES_PER_CHAR * sum(column.longest for column in file.columns)
    is_safe = not context.is_sqlite or widest <= conf.MAX_CELL_BYTES.get()
    context.needs_fence |= not is_safe
    outputs = [
        Output(column.name, sql_name(at), _type_of(column), is_stored=is_safe, file_column=column)
        for at, column in enumerate(file.columns)
    ]
    return Relation("", outputs)


def sql_name(index: int) -> str:
    return quote(f"column {index}")


def _type_of(column: FileColumn) -> Type:
    return INTEGER if column.kind == "integer" else Type(column.kind, column.places)


def note_equality(context: Context, left: Sql, right: Sql) -> None:
    """Note what SQLite needs an index on, to join a file without a scan for each row."""
    for near, far in ((left, right), (right, left)) if context.file_sources else ():
        keys = near.lineage.reads
        own = [s for s in context.file_sources if all(k.startswith(s.key_of("")) for k in keys)]
        for source in own if keys else ():
            source.equated.append(near.text)
        is_files = (keys and own) or (near.output and near.output.file_column)
        if is_files and far.source and far.output and far.output.origin:
            far.source.is_searched |= not far.output.origin.column.field.unique


def is_from_file(value: Sql, kind: str) -> bool:
    return bool(value.output and value.output.file_column and value.kind == kind)


def holds_text(value: Sql) -> ToolError:
    """SQLite would take “n/a” for 0, and both databases would sort 10 before 9."""
    assert value.output and value.output.file_column
    return errors.invalid(
        f"The file's column {value.output.file_column.name} is text, since not all of its cells "
        "are plain numbers or dates. Compare it with text, or CAST the cells that are."
    )


def refuse_as_date(value: Sql) -> None:
    """A date that has lost its format is a number, which SQLite would take for some other date."""
    if value.output and value.output.file_column and value.kind in NUMBERS:
        raise errors.invalid(
            f"The file's column {value.output.file_column.name} holds numbers, not dates. If they "
            "stand for dates, ask the user to format them as dates and to attach the file again."
        )
