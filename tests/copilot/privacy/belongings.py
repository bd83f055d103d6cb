"""A row in every table that can hold something of a user's, also in tables yet to be added."""

import itertools
import uuid
from datetime import timedelta

from django.apps import apps
from django.contrib.auth import get_user_model
from django.core.files.base import ContentFile
from django.db import models
from django.utils import timezone

from copilot.attachments.models import Attachment, get_storage
from copilot.privacy.subjects import APP_LABELS

# Where any value of the right type would not do.
FIXED = {
    "copilot.Turn": {"status": "done"},
    "copilot_dashboards.Subscription": {"schedule": {"every": "day"}},
    "copilot_mcp.Proposal": {"card_json": "{}", "writes_json": "[]"},
    "copilot_usage.QuotaRule": {"scope": "user"},
}
_numbers = itertools.count(1)


def belongings(user, mark, tenant="", id=None):
    """Returns the rows by model. Their texts begin with `mark`, and their numbers are `id`."""
    made = {get_user_model(): user}

    def row_of(model):
        if model not in made:
            values = {f.name: value_for(f) for f in model._meta.fields if _needs_a_value(f)}
            if isinstance(model._meta.pk, models.AutoField):
                values[model._meta.pk.name] = id
            made[model] = model._base_manager.create(**values | FIXED.get(model._meta.label, {}))
        return made[model]

    def value_for(field):
        text = f"{mark}{next(_numbers)}"
        if field.is_relation:
            return row_of(field.related_model)
        if field.name == "tenant":
            return tenant
        if field.choices:
            return field.choices[0][0]
        by_type = {
            models.BinaryField: text.encode(),
            models.CharField: text[: field.max_length],
            models.TextField: text,
            models.JSONField: {},
            models.UUIDField: uuid.uuid4(),
            models.BooleanField: False,
            models.DateTimeField: timezone.now() + timedelta(hours=1),
            models.DateField: timezone.localdate(),
        }
        return next((value for kind, value in by_type.items() if isinstance(field, kind)), 1)

    owned = [m for m in apps.get_models() if m._meta.app_label in APP_LABELS and _is_owned(m)]
    rows = {model: row_of(model) for model in owned if not model._meta.proxy}
    get_storage().save(rows[Attachment].path, ContentFile(mark.encode()))
    return rows


def _needs_a_value(field):
    # An attachment with no conversation is pruned as one that was never sent.
    if field.related_model is get_user_model() or field is Attachment.conversation.field:
        return True
    is_pooled_groups = field.name == "groups"
    return not (field.auto_created or field.has_default() or field.null or is_pooled_groups)


def _is_owned(model):
    keys = [field for field in model._meta.fields if field.is_relation]
    return any(
        key.related_model is get_user_model() or (not key.null and _is_owned(key.related_model))
        for key in keys
    )
