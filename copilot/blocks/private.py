"""An attached file is its user's alone, and so is a block that reads one."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from copilot.blocks.spec import Source
from mcp_tools.errors import Refusal
from mcp_tools.files import TABLE_NAME
from mcp_tools.policy.rights import models_by_table


def refuse_files(sources: Iterable[Source]) -> None:
    """Call it before these sources are shared, verified or mailed to anyone else."""
    for source in sources:
        for found in TABLE_NAME.finditer(source.sql or ""):
            if found[0].lower() not in models_by_table():
                message = _(
                    "A block that reads an attached file (%(table)s) cannot be shared, verified "
                    "or sent to others. Only whoever attached the file can read it."
                )
                raise Refusal("reads_file", message % {"table": found[0]})
