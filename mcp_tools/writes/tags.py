"""The tags of django-taggit, which a write gives by their names."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError


def read_names(field: Any, value: Any) -> list[str]:
    """Read the names of tags from a list, or from text as it is typed in the admin."""
    from taggit.utils import parse_tags

    names = parse_tags(value) if isinstance(value, str) else [] if value is None else value
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ToolError(_("Give a list of the tags' names."))
    names = sorted({name.strip() for name in names} - {""})
    try:
        for name in names:
            field.related_model._meta.get_field("name").run_validators(name)
    except ValidationError as error:
        raise ToolError(" ".join(error.messages)) from None
    return names


def as_text(field: Any, names: list[str]) -> str:
    """What the tags' form field takes, in the notation that the site has set."""
    from taggit.utils import edit_string_for_tags

    return str(edit_string_for_tags([field.related_model(name=name) for name in names]))
