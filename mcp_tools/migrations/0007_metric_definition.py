import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('copilot_mcp', '0006_field_rule'),
    ]

    operations = [
        migrations.CreateModel(
            name='MetricDefinition',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tenant', models.CharField(blank=True, editable=False, max_length=255, verbose_name='tenant')),
                ('model', models.CharField(max_length=255, verbose_name='model')),
                ('name', models.CharField(help_text='Questions and widgets refer to it by this name, such as net_revenue.', max_length=60, validators=[django.core.validators.RegexValidator('^[a-z][a-z0-9]*(_[a-z0-9]+)*\\Z', 'Use small letters, digits and single underscores.')], verbose_name='name')),
                ('label', models.CharField(max_length=100, verbose_name='label')),
                ('description', models.TextField(blank=True, max_length=500, verbose_name='description')),
                ('synonyms', models.CharField(blank=True, help_text='Separated by commas.', max_length=255, verbose_name='synonyms')),
                ('unit', models.CharField(blank=True, help_text="A currency's code such as USD, a unit such as kg, or “%” to show a percentage.", max_length=20, verbose_name='unit')),
                ('measure', models.CharField(blank=True, help_text="Such as count, total__sum or another metric's name.", max_length=200, verbose_name='measure')),
                ('of', models.CharField(blank=True, help_text='Such as total - tax. The measure is then sum, avg, min, max or median.', max_length=500, verbose_name='value of each row')),
                ('formula', models.CharField(blank=True, help_text='In place of a measure, such as total__sum / count.', max_length=500, verbose_name='formula')),
                ('filters', models.JSONField(blank=True, default=dict, help_text='Such as {"status": "paid"}.', verbose_name='filters')),
                ('updated_at', models.DateTimeField(auto_now=True, verbose_name='updated at')),
            ],
            options={
                'verbose_name': 'metric',
                'verbose_name_plural': 'metrics',
                'constraints': [models.UniqueConstraint(fields=('tenant', 'model', 'name'), name='copilot_mcp_one_metric_a_name')],
            },
        ),
    ]
