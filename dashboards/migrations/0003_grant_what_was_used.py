from django.db import migrations

from mcp_tools.migrations._grants import grant


def grant_what_was_used(apps, schema_editor):
    dashboards, widgets, favorites, homes = (
        apps.get_model("copilot_dashboards", name).objects.all()
        for name in ("Dashboard", "Widget", "Favorite", "Home")
    )
    with_sql = [rows.filter(spec__source__tool="query_db") for rows in (widgets, favorites)]
    with_sql.append(dashboards.filter(filters__icontains="query_db"))
    grant(apps, schema_editor, "use_copilot", dashboards, widgets, favorites, homes)
    grant(apps, schema_editor, "own_dashboards", dashboards, widgets, favorites)
    grant(apps, schema_editor, "share_dashboards", dashboards.filter(shares__isnull=False))
    grant(apps, schema_editor, "write_sql", *with_sql)
    grant(apps, schema_editor, "see_queries", *with_sql)


class Migration(migrations.Migration):
    dependencies = [
        ("copilot_dashboards", "0002_dashboard_version"),
        ("copilot_mcp", "0005_grant_what_was_used"),
    ]

    operations = [migrations.RunPython(grant_what_was_used, migrations.RunPython.noop)]
