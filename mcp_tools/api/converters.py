"""`<row_id:id>` in a route. With `<int:id>`, a malformed id would get the site's HTML 404."""

from django.urls import register_converter
from django.urls.converters import StringConverter

NO_ROW = -1
MAX_DIGITS = 18  # every such number fits a 64-bit column


class RowIdConverter(StringConverter):
    def to_python(self, value: str) -> int:  # type: ignore[override]
        is_number = value.isascii() and value.isdigit() and len(value) <= MAX_DIGITS
        return int(value) if is_number else NO_ROW


register_converter(RowIdConverter, "row_id")
