from django.db import migrations

from mcp_tools.migrations._grants import grant


def grant_what_was_used(apps, schema_editor):
    calls = apps.get_model("copilot_mcp", "AuditEntry").objects.exclude(outcome="refused")
    grant(apps, schema_editor, "use_copilot", calls)
    # A widget may be someone else's, and a block or an export may be such a widget's.
    own_sql = calls.filter(tool="query_db").exclude(entrance__in=["widget", "block", "export"])
    grant(apps, schema_editor, "write_sql", own_sql)
    grant(apps, schema_editor, "see_queries", own_sql)


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("copilot_mcp", "0004_proposal_language"),
    ]

    operations = [migrations.RunPython(grant_what_was_used, migrations.RunPython.noop)]
