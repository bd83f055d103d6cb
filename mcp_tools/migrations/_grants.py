"""For the migrations that let users who are not staff keep what they had already used."""

from django.conf import settings
from django.db import router


def grant(apps, schema_editor, codename, *rows):
    """Give a permission of `Features` to the users of these rows, unless they are staff."""
    alias = schema_editor.connection.alias
    user_model = apps.get_model(settings.AUTH_USER_MODEL)
    fields = {field.name for field in user_model._meta.get_fields()}
    if "user_permissions" not in fields or not router.allow_migrate_model(alias, user_model):
        return
    users = user_model._base_manager.using(alias)
    for name in fields & {"is_staff", "is_superuser"}:
        users = users.exclude(**{name: True})
    keys = set()
    for used in rows:
        keys.update(users.filter(pk__in=used.using(alias).values("user")).values_list("pk", flat=True))
    if not keys:
        return
    # Django makes permissions only after the last migration.
    content_types = apps.get_model("contenttypes", "ContentType").objects.using(alias)
    content_type, _ = content_types.get_or_create(app_label="copilot_mcp", model="features")
    names = dict(apps.get_model("copilot_mcp", "Features")._meta.permissions)
    permission, _ = apps.get_model("auth", "Permission").objects.using(alias).get_or_create(
        content_type=content_type, codename=codename, defaults={"name": names[codename]}
    )
    field = user_model._meta.get_field("user_permissions")
    through, column = field.remote_field.through, f"{field.m2m_field_name()}_id"
    links = (through(permission=permission, **{column: key}) for key in keys)
    through.objects.using(alias).bulk_create(links, batch_size=500, ignore_conflicts=True)
