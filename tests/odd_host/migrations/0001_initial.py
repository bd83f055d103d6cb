import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Member',
            fields=[
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('email', models.EmailField(max_length=254, unique=True)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Stock',
            fields=[
                ('pk', models.CompositePrimaryKey('depot', 'article', blank=True, editable=False, primary_key=True, serialize=False)),
                ('depot', models.CharField(max_length=10)),
                ('article', models.IntegerField()),
                ('worth', models.DecimalField(decimal_places=2, max_digits=8)),
                ('counted_at', models.DateTimeField()),
            ],
        ),
    ]
