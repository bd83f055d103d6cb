"""A metric gives a business word one meaning. A manifest declares it, or an operator defines it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Metric:
    """A Django aggregate, or arithmetic on aggregates, with what people call it.

    The unit is a currency's code such as "USD", "%" for a fraction, or any other short text.
    """

    expression: Any
    _: KW_ONLY
    label: Any = ""
    description: Any = ""
    unit: str = ""
    synonyms: Sequence[Any] = ()
