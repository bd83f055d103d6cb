"""Which attached files a query may read, and what their columns may be called."""

from functools import lru_cache

from sqlglot import exp

from mcp_tools.caller import Caller
from mcp_tools.errors import ToolError
from mcp_tools.features import Feature
from mcp_tools.files import TABLE_NAME, FileTables
from mcp_tools.sql.databases import VENDORS
from mcp_tools.sql.parsing import parse


def files_of(caller: Caller) -> FileTables:
    return caller.get_files() if caller.get_files and caller.can(Feature.ATTACH_FILES) else {}


def files_named(caller: Caller, sql: str) -> FileTables:
    """The caller's files, which are looked up only for SQL that may name one."""
    return files_of(caller) if TABLE_NAME.search(sql) else {}


@lru_cache(maxsize=1024)
def needs_quotes(name: str) -> bool:
    """Whether a word means something else than a column, as `from` and `null` do."""
    sql = f"SELECT {name}, {name} FROM t WHERE {name} = 1 ORDER BY {name}"
    try:
        trees = [parse(sql, vendor) for vendor in VENDORS]
    except ToolError:
        return True
    return any([column.name for column in t.find_all(exp.Column)] != [name] * 4 for t in trees)
