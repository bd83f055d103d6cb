from django.db import migrations, models

import copilot.conversations.models


class Migration(migrations.Migration):
    dependencies = [
        ("copilot", "0005_specs_version_2"),
    ]

    operations = [
        migrations.AlterField(
            model_name="turn",
            name="conversation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=copilot.conversations.models.cascade_unread,
                related_name="turns",
                to="copilot.conversation",
            ),
        ),
    ]
