import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import usage.periods
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Lock',
            fields=[
                ('id', models.PositiveIntegerField(primary_key=True, serialize=False)),
                ('taken', models.BooleanField(default=True)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='RateWindow',
            fields=[
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to=settings.AUTH_USER_MODEL)),
                ('starts', models.JSONField(default=list)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='ModelPrice',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('provider', models.CharField(blank=True, help_text='Leave empty for any provider.', max_length=64, verbose_name='provider')),
                ('model', models.CharField(help_text='The name as the ledger shows it.', max_length=255, verbose_name='model')),
                ('prompt', models.DecimalField(decimal_places=6, max_digits=12, validators=[django.core.validators.MinValueValidator(0)], verbose_name='prompt')),
                ('completion', models.DecimalField(decimal_places=6, max_digits=12, validators=[django.core.validators.MinValueValidator(0)], verbose_name='completion')),
                ('cache_read', models.DecimalField(blank=True, decimal_places=6, help_text='Leave empty to charge these like other prompt tokens.', max_digits=12, null=True, validators=[django.core.validators.MinValueValidator(0)], verbose_name='cache read')),
                ('cache_write', models.DecimalField(blank=True, decimal_places=6, help_text='Leave empty to charge these like other prompt tokens.', max_digits=12, null=True, validators=[django.core.validators.MinValueValidator(0)], verbose_name='cache write')),
            ],
            options={
                'verbose_name': 'model price',
                'verbose_name_plural': 'model prices',
                'constraints': [models.UniqueConstraint(fields=('model', 'provider'), name='copilot_price_unique')],
            },
        ),
        migrations.CreateModel(
            name='QuotaRule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scope', models.CharField(choices=[('token', 'Token'), ('user', 'User'), ('group', 'Group'), ('unit', 'Unit'), ('global', 'Everyone')], default='global', help_text='For each period the most specific wins: token, user, group, unit, everyone.', max_length=8, verbose_name='scope')),
                ('unit', models.CharField(blank=True, max_length=255, verbose_name='unit')),
                ('token', models.CharField(blank=True, help_text="The token's id, not its secret.", max_length=64, verbose_name='token')),
                ('tenant', models.CharField(blank=True, help_text='Leave empty for every tenant.', max_length=255, verbose_name='tenant')),
                ('context', models.CharField(blank=True, help_text='Such as embed_chat or gateway. Leave empty for any.', max_length=64, verbose_name='context')),
                ('period', models.CharField(choices=[('day', 'Day'), ('month', 'Month'), ('total', 'Total')], default='day', max_length=8, verbose_name='period')),
                ('max_tokens', models.PositiveBigIntegerField(blank=True, null=True, verbose_name='token limit')),
                ('max_cost', models.DecimalField(blank=True, decimal_places=6, help_text='A rule with neither limit exempts its scope from less specific rules.', max_digits=16, null=True, validators=[django.core.validators.MinValueValidator(0)], verbose_name='cost limit (USD)')),
                ('action', models.CharField(choices=[('block', 'Block'), ('warn', 'Warn')], default='block', max_length=8, verbose_name='action')),
                ('pooled', models.BooleanField(default=False, help_text="One budget for all in the scope, on top of each user's own ceiling.", verbose_name='pooled')),
                ('group', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='auth.group', verbose_name='group')),
                ('user', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='user')),
            ],
            options={
                'verbose_name': 'quota rule',
                'verbose_name_plural': 'quota rules',
            },
        ),
        migrations.CreateModel(
            name='QuotaAlert',
            fields=[
                ('digest', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('day', models.DateField(default=usage.periods.today)),
                ('rule', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='copilot_usage.quotarule')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Reservation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token', models.CharField(blank=True, max_length=64, verbose_name='token')),
                ('tenant', models.CharField(blank=True, max_length=255, verbose_name='tenant')),
                ('unit', models.CharField(blank=True, max_length=255, verbose_name='unit')),
                ('context', models.CharField(blank=True, max_length=64, verbose_name='context')),
                ('groups', models.TextField(blank=True, verbose_name='groups')),
                ('turn', models.CharField(max_length=64)),
                ('key_owner', models.CharField(default='server', max_length=16)),
                ('is_free', models.BooleanField(default=False)),
                ('tokens', models.PositiveBigIntegerField()),
                ('cost', models.DecimalField(decimal_places=9, max_digits=19)),
                ('expires_at', models.DateTimeField()),
                ('user', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='user')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='DailyUsage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField(db_index=True)),
                ('tenant', models.CharField(blank=True, max_length=255)),
                ('context', models.CharField(blank=True, max_length=64)),
                ('provider', models.CharField(max_length=64)),
                ('model', models.CharField(max_length=255)),
                ('key_owner', models.CharField(max_length=16)),
                ('is_free', models.BooleanField()),
                ('calls', models.BigIntegerField()),
                ('errors', models.BigIntegerField()),
                ('estimated_calls', models.BigIntegerField()),
                ('unpriced_calls', models.BigIntegerField()),
                ('prompt_tokens', models.BigIntegerField()),
                ('completion_tokens', models.BigIntegerField()),
                ('cache_read_tokens', models.BigIntegerField()),
                ('cache_write_tokens', models.BigIntegerField()),
                ('latency_ms', models.BigIntegerField()),
                ('cost', models.DecimalField(decimal_places=9, max_digits=19)),
                ('user', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'daily usage',
                'verbose_name_plural': 'daily usage',
                'default_permissions': (),
                'indexes': [models.Index(fields=['user', 'day'], name='copilot_daily_user_day')],
            },
        ),
        migrations.CreateModel(
            name='ModelCall',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token', models.CharField(blank=True, max_length=64, verbose_name='token')),
                ('tenant', models.CharField(blank=True, max_length=255, verbose_name='tenant')),
                ('unit', models.CharField(blank=True, max_length=255, verbose_name='unit')),
                ('context', models.CharField(blank=True, max_length=64, verbose_name='context')),
                ('groups', models.TextField(blank=True, verbose_name='groups')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='started')),
                ('day', models.DateField(default=usage.periods.today, verbose_name='day')),
                ('turn', models.CharField(blank=True, max_length=64, verbose_name='turn')),
                ('provider', models.CharField(max_length=64, verbose_name='provider')),
                ('model', models.CharField(max_length=255, verbose_name='model')),
                ('key_owner', models.CharField(choices=[('server', "The server's"), ('user', "The user's own"), ('gateway', "The gateway's")], default='server', max_length=16, verbose_name='key')),
                ('is_free', models.BooleanField(default=False, verbose_name='free model')),
                ('prompt_tokens', models.PositiveBigIntegerField(default=0, verbose_name='prompt tokens')),
                ('completion_tokens', models.PositiveBigIntegerField(default=0, verbose_name='completion tokens')),
                ('cache_read_tokens', models.PositiveBigIntegerField(default=0, verbose_name='cache-read tokens')),
                ('cache_write_tokens', models.PositiveBigIntegerField(default=0, verbose_name='cache-write tokens')),
                ('reasoning_tokens', models.PositiveBigIntegerField(default=0, verbose_name='reasoning tokens')),
                ('latency_ms', models.PositiveIntegerField(default=0, verbose_name='latency (ms)')),
                ('outcome', models.CharField(choices=[('open', 'In flight'), ('ok', 'Answered'), ('error', 'Failed'), ('stopped', 'Stopped')], default='open', max_length=16, verbose_name='outcome')),
                ('cost', models.DecimalField(blank=True, decimal_places=9, max_digits=19, null=True, verbose_name='cost (USD)')),
                ('cost_source', models.CharField(choices=[('provider', "The provider's figure"), ('admin', 'A price set in the admin'), ('free', 'A free model'), ('catalog', 'The genai-prices catalogue'), ('unknown', 'Unknown')], default='unknown', max_length=16, verbose_name='source of the cost')),
                ('is_estimate', models.BooleanField(default=True, verbose_name='estimate')),
                ('rolled_up', models.BooleanField(default=False, verbose_name='rolled up')),
                ('user', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='user')),
            ],
            options={
                'verbose_name': 'model call',
                'verbose_name_plural': 'model calls',
                'default_permissions': ['view'],
                'indexes': [models.Index(fields=['user', 'day'], name='copilot_call_user_day'), models.Index(condition=models.Q(('rolled_up', False)), fields=['user', 'day'], name='copilot_pending_user'), models.Index(condition=models.Q(('rolled_up', False)), fields=['day'], name='copilot_pending_day')],
            },
        ),
        migrations.CreateModel(
            name='Tally',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('account', models.CharField(max_length=300)),
                ('period', models.CharField(max_length=8)),
                ('first_day', models.DateField()),
                ('tenant', models.CharField(blank=True, max_length=255)),
                ('context', models.CharField(blank=True, max_length=64)),
                ('tokens', models.BigIntegerField()),
                ('cost', models.DecimalField(decimal_places=9, max_digits=19)),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'default_permissions': (),
                'indexes': [models.Index(fields=['account', 'first_day'], name='copilot_tally_account')],
            },
        ),
    ]
