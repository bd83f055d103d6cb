from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("copilot_mcp", "0003_features"),
    ]

    operations = [
        migrations.AddField(
            model_name="proposal",
            name="language",
            field=models.CharField(blank=True, max_length=35),
        ),
    ]
