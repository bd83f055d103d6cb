from django.db import migrations

from copilot.blocks.upgrading import upgraded_block, upgraded_filter


def upgrade(apps, schema_editor):
    def rewrite(model_name, field, change):
        model = apps.get_model("copilot_dashboards", model_name)
        rows = model.objects.using(schema_editor.connection.alias)
        for pk in list(rows.values_list("pk", flat=True)):
            row = rows.filter(pk=pk)
            row.update(**{field: change(row.values_list(field, flat=True).get())})

    rewrite("Widget", "spec", upgraded_block)
    rewrite("Favorite", "spec", upgraded_block)
    rewrite("Dashboard", "filters", lambda filters: list(map(upgraded_filter, filters)))


class Migration(migrations.Migration):
    dependencies = [("copilot_dashboards", "0003_grant_what_was_used")]

    operations = [migrations.RunPython(upgrade, hints={"model_name": "widget"})]
