from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("copilot", "0006_delete_turns_unread"),
    ]

    operations = [
        migrations.AddField(
            model_name="attachment",
            name="key",
            field=models.CharField(blank=True, default="", editable=False, max_length=64),
        ),
    ]
