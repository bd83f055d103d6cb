from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("copilot_mcp", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="token",
            name="password_stamp",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
    ]
