from django.db import migrations

from mcp_tools.migrations._grants import grant


def grant_what_was_used(apps, schema_editor):
    def rows(name):
        return apps.get_model("copilot", name).objects.all()

    # The audit log may have been pruned sooner than the conversations.
    with_sql = rows("Conversation").filter(turns__events__regex=r'"tool": ?"query_db"')
    grant(apps, schema_editor, "use_copilot", rows("Conversation"), rows("ProviderConfig"))
    grant(apps, schema_editor, "write_sql", with_sql)
    grant(apps, schema_editor, "see_queries", with_sql)
    grant(apps, schema_editor, "attach_files", rows("Attachment"))
    grant(apps, schema_editor, "use_memory", rows("Memory"))
    grant(apps, schema_editor, "choose_provider", rows("ProviderConfig"))


class Migration(migrations.Migration):
    dependencies = [
        ("copilot", "0001_initial"),
        ("copilot_mcp", "0005_grant_what_was_used"),
    ]

    operations = [migrations.RunPython(grant_what_was_used, migrations.RunPython.noop)]
