"""Fields with converters, as hosts and packages write them."""

import base64
import os
from decimal import Decimal

from django.db import models


class CentsField(models.IntegerField):
    """13.50 is stored as 1350."""

    def from_db_value(self, value, expression, connection):
        return None if value is None else Decimal(value).scaleb(-2)

    def to_python(self, value):
        return None if value is None else Decimal(str(value))

    def get_prep_value(self, value):
        return None if value is None else int(Decimal(str(value)) * 100)

    def formfield(self, **kwargs):
        return models.DecimalField(
            verbose_name=self.verbose_name, max_digits=9, decimal_places=2, blank=self.blank
        ).formfield(**kwargs)


class SealedTextField(models.TextField):
    """Stands for encrypted text: it is salted, and text that was never sealed is let through."""

    def from_db_value(self, value, expression, connection):
        if value is None or not value.startswith("sealed:"):
            return value
        return base64.b64decode(value.removeprefix("sealed:"), validate=True)[6:].decode()

    def get_prep_value(self, value):
        if value is None:
            return None
        return "sealed:" + base64.b64encode(os.urandom(6) + value.encode()).decode()


class Code:
    def __init__(self, text):
        self.text = text

    def __str__(self):
        return self.text


class CodeField(models.CharField):
    """Only wraps what is stored, as fields of phone numbers and countries do."""

    def from_db_value(self, value, expression, connection):
        return None if value is None else Code(value)

    def get_prep_value(self, value):
        return None if value is None else str(value)
