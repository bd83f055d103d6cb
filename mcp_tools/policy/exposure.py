"""What an operator should know of a table: which of its fields can reach the provider."""

import re
from dataclasses import dataclass
from typing import Any

from django.db import models

from mcp_tools.policy.access import Access
from mcp_tools.tables.secrets import is_secret_field, words_of
from mcp_tools.tables.table import Table

_PERSONAL = re.compile(
    r"""(^|_)(
        e_?mail|phone|telephone|tel|mobile|fax|whatsapp
        |(first|last|middle|given|family|full|maiden|sur|user|nick|contact)_?name
        |address|street|post(al)?_?code|zip(_?code)?|latitude|longitude|ip
        |birth(day|date)?|dob|gender|sex|nationality|ethnicity|religion|diagnosis|medical|health
        |passport|(national|tax)_(id|number)|ssn|cpf|iban|(bank_)?account_number|salary|wage
    )e?s?\d*($|_)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Exposure:
    """The stored fields of one table, by what becomes of them."""

    table: Table
    personal: list[Any]  # shown whole, and look like personal data
    masked: list[Any]
    secret: list[Any]  # hidden for their name or kind
    ruled_out: list[Any]  # hidden by an operator
    left_out: list[Any]  # hidden because the manifest or the admin does not show them


def exposure_of(access: Access, table: Table) -> Exposure:
    exposure = Exposure(table, [], [], [], [], [])
    for field in table.model._meta.concrete_fields:
        if table.masks(field):
            exposure.masked.append(field)
        elif field.name in table.columns:
            exposure.personal.extend([field] if looks_personal(field) else [])
        elif access.field_rules.hides(field):
            exposure.ruled_out.append(field)
        else:
            (exposure.secret if is_secret_field(field) else exposure.left_out).append(field)
    return exposure


def looks_personal(field: Any) -> bool:
    if field.is_relation or isinstance(field, models.BooleanField):
        return False
    is_address = isinstance(field, models.EmailField | models.GenericIPAddressField)
    return is_address or bool(_PERSONAL.search(words_of(field.name)))
