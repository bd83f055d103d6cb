import copilot.secrets
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('copilot_usage', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='ListedModel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.CharField(max_length=200, unique=True, verbose_name='model')),
                ('label', models.CharField(max_length=200, verbose_name='name')),
                ('is_free', models.BooleanField(verbose_name='free')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Preferences',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tenant', models.CharField(blank=True, help_text='Leave it empty for the whole site.', max_length=255, unique=True, verbose_name='tenant')),
                ('provider', models.CharField(blank=True, choices=[('anthropic', 'Anthropic'), ('openai', 'OpenAI'), ('google', 'Google'), ('openrouter', 'OpenRouter'), ('openai_compatible', 'OpenAI-compatible server'), ('local', 'Local model')], max_length=32, verbose_name='provider')),
                ('anthropic_model', models.CharField(blank=True, max_length=200, validators=[django.core.validators.RegexValidator('^[!-~]{0,200}\\Z', "A model's id has no spaces, as in gpt-6-luna.")], verbose_name='Anthropic model')),
                ('openai_model', models.CharField(blank=True, max_length=200, validators=[django.core.validators.RegexValidator('^[!-~]{0,200}\\Z', "A model's id has no spaces, as in gpt-6-luna.")], verbose_name='OpenAI model')),
                ('google_model', models.CharField(blank=True, max_length=200, validators=[django.core.validators.RegexValidator('^[!-~]{0,200}\\Z', "A model's id has no spaces, as in gpt-6-luna.")], verbose_name='Google model')),
                ('openrouter_model', models.CharField(blank=True, max_length=200, validators=[django.core.validators.RegexValidator('^[!-~]{0,200}\\Z', "A model's id has no spaces, as in gpt-6-luna.")], verbose_name='OpenRouter model')),
                ('openai_compatible_model', models.CharField(blank=True, max_length=200, validators=[django.core.validators.RegexValidator('^[!-~]{0,200}\\Z', "A model's id has no spaces, as in gpt-6-luna.")], verbose_name='model on that server')),
                ('local_model', models.CharField(blank=True, max_length=200, validators=[django.core.validators.RegexValidator('^[!-~]{0,200}\\Z', "A model's id has no spaces, as in gpt-6-luna.")], verbose_name='local model')),
                ('base_url', models.CharField(blank=True, max_length=500, verbose_name='address of an OpenAI-compatible server')),
                ('sealed_keys', copilot.secrets.SealedField(blank=True, editable=False)),
                ('max_steps', models.PositiveSmallIntegerField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)], verbose_name='steps in a turn')),
                ('max_tokens', models.PositiveIntegerField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(16)], verbose_name='tokens in a reply')),
                ('free_daily_limit', models.PositiveIntegerField(blank=True, help_text='0 means no limit.', null=True, verbose_name="a user's turns a day on free models")),
                ('maintenance_mode', models.BooleanField(default=False, verbose_name='maintenance mode')),
                ('allow_public_signup', models.BooleanField(default=False, verbose_name='allow public sign-up')),
                ('updated_at', models.DateTimeField(auto_now=True, verbose_name='changed')),
            ],
            options={
                'verbose_name': 'preferences',
                'verbose_name_plural': 'preferences',
            },
        ),
        migrations.CreateModel(
            name='Turn',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('request_id', models.CharField(blank=True, max_length=128)),
                ('message', models.TextField(blank=True)),
                ('attachments', models.JSONField(default=list)),
                ('answer', models.TextField(blank=True)),
                ('events', models.TextField(default='[]')),
                ('messages', models.TextField(default='[]')),
                ('first_seq', models.BigIntegerField()),
                ('last_seq', models.BigIntegerField()),
                ('status', models.CharField(choices=[('running', 'Running'), ('done', 'Done'), ('failed', 'Failed'), ('stopped', 'Stopped')], default='running', max_length=16)),
                ('is_stop_requested', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('lease_expires_at', models.DateTimeField()),
                ('ended_at', models.DateTimeField(null=True)),
            ],
            options={
                'verbose_name': 'turn',
                'verbose_name_plural': 'turns',
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Console',
            fields=[
            ],
            options={
                'verbose_name': 'console',
                'verbose_name_plural': 'console',
                'proxy': True,
                'default_permissions': ['view'],
                'indexes': [],
                'constraints': [],
            },
            bases=('copilot_usage.dailyusage',),
        ),
        migrations.CreateModel(
            name='Conversation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tenant', models.CharField(blank=True, max_length=255)),
                ('key', models.CharField(max_length=64)),
                ('title', models.CharField(blank=True, max_length=200)),
                ('is_archived', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('history_from', models.BigIntegerField(default=0)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'conversation',
                'verbose_name_plural': 'conversations',
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Attachment',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('tenant', models.CharField(blank=True, max_length=255)),
                ('path', models.CharField(max_length=255)),
                ('media_type', models.CharField(max_length=32)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('conversation', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='attachments', to='copilot.conversation')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Cooldown',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.CharField(max_length=200, verbose_name='model')),
                ('account', models.CharField(max_length=16)),
                ('reason', models.CharField(max_length=40, verbose_name='reason')),
                ('until', models.DateTimeField(verbose_name='until')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('account', 'model'), name='copilot_one_cooldown')],
            },
        ),
        migrations.CreateModel(
            name='Failover',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tenant', models.CharField(blank=True, max_length=255, verbose_name='tenant')),
                ('turn_id', models.CharField(blank=True, max_length=64, verbose_name='turn')),
                ('from_model', models.CharField(max_length=200, verbose_name='failed model')),
                ('to_model', models.CharField(blank=True, max_length=200, verbose_name='next model')),
                ('reason', models.CharField(max_length=40, verbose_name='reason')),
                ('status', models.PositiveSmallIntegerField(null=True, verbose_name='HTTP status')),
                ('created_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now, verbose_name='time')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='user')),
            ],
            options={
                'verbose_name': 'failover',
                'verbose_name_plural': 'failovers',
            },
        ),
        migrations.CreateModel(
            name='JwtAccount',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('issuer', models.CharField(max_length=255)),
                ('subject', models.CharField(max_length=255)),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='McpServer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tenant', models.CharField(blank=True, help_text='Leave it empty for the whole site.', max_length=255, verbose_name='tenant')),
                ('name', models.CharField(max_length=60, verbose_name='name')),
                ('slug', models.CharField(editable=False, max_length=40)),
                ('url', models.CharField(max_length=500, verbose_name='URL')),
                ('transport', models.CharField(choices=[('http', 'Streamable HTTP'), ('sse', 'SSE (legacy)')], default='http', max_length=8, verbose_name='transport')),
                ('sealed_auth_header', copilot.secrets.SealedField(blank=True, editable=False)),
                ('enabled', models.BooleanField(default=True, verbose_name='enabled')),
                ('read_only_tools', models.JSONField(default=list, editable=False, verbose_name='read-only tools')),
                ('tools_json', models.TextField(default='[]', editable=False)),
                ('error', models.TextField(blank=True, editable=False)),
                ('listed_at', models.DateTimeField(editable=False, null=True, verbose_name='last asked')),
            ],
            options={
                'verbose_name': 'MCP server',
                'verbose_name_plural': 'MCP servers',
                'ordering': ['pk'],
                'permissions': [('use_mcpserver', 'Can use the tools of MCP servers')],
                'constraints': [models.UniqueConstraint(fields=('tenant', 'slug'), name='copilot_mcpserver_slug')],
            },
        ),
        migrations.CreateModel(
            name='Memory',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tenant', models.CharField(blank=True, max_length=255)),
                ('source', models.CharField(choices=[('learned', 'Learned'), ('saved', 'Saved')], max_length=16)),
                ('text', models.CharField(blank=True, max_length=300)),
                ('action', models.CharField(blank=True, max_length=255)),
                ('outcome', models.CharField(blank=True, choices=[('approved', 'approved'), ('cancelled', 'cancelled')], max_length=16)),
                ('strength', models.PositiveIntegerField(default=1)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('reinforced_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('archived_at', models.DateTimeField(null=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='ProviderConfig',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tenant', models.CharField(blank=True, max_length=255, verbose_name='tenant')),
                ('provider', models.CharField(max_length=32, verbose_name='provider')),
                ('is_selected', models.BooleanField(default=False, verbose_name='in use')),
                ('model', models.CharField(blank=True, max_length=200, validators=[django.core.validators.RegexValidator('^[!-~]{0,200}\\Z', "A model's id has no spaces, as in gpt-6-luna.")], verbose_name='model')),
                ('base_url', models.CharField(blank=True, max_length=500, verbose_name='own address')),
                ('bound_url', models.CharField(blank=True, editable=False, max_length=500)),
                ('sealed_key', copilot.secrets.SealedField(blank=True, editable=False)),
                ('locked_until', models.DateTimeField(editable=False, null=True)),
                ('consented_at', models.DateTimeField(editable=False, null=True, verbose_name='consent given')),
                ('consent_withdrawn_at', models.DateTimeField(editable=False, null=True, verbose_name='consent withdrawn')),
                ('updated_at', models.DateTimeField(auto_now=True, verbose_name='changed')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='user')),
            ],
            options={
                'verbose_name': "user's provider",
                'verbose_name_plural': "users' providers",
            },
        ),
        migrations.CreateModel(
            name='Rating',
            fields=[
                ('turn', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='copilot.turn')),
                ('value', models.CharField(choices=[('up', 'up'), ('down', 'down')], max_length=8)),
                ('created_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='turn',
            name='conversation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='turns', to='copilot.conversation'),
        ),
        migrations.CreateModel(
            name='Signal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tenant', models.CharField(blank=True, max_length=255)),
                ('action', models.CharField(max_length=255)),
                ('outcome', models.CharField(choices=[('approved', 'approved'), ('cancelled', 'cancelled')], max_length=16)),
                ('created_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.AddIndex(
            model_name='conversation',
            index=models.Index(fields=['user', 'tenant', '-updated_at'], name='copilot_latest_first'),
        ),
        migrations.AddConstraint(
            model_name='conversation',
            constraint=models.UniqueConstraint(fields=('user', 'tenant', 'key'), name='copilot_conversation_key'),
        ),
        migrations.AddConstraint(
            model_name='jwtaccount',
            constraint=models.UniqueConstraint(fields=('issuer', 'subject'), name='copilot_jwtaccount_subject'),
        ),
        migrations.AddConstraint(
            model_name='memory',
            constraint=models.UniqueConstraint(fields=('user', 'tenant', 'text', 'action', 'outcome'), name='copilot_memory_once'),
        ),
        migrations.AddConstraint(
            model_name='providerconfig',
            constraint=models.UniqueConstraint(fields=('user', 'tenant', 'provider'), name='copilot_one_config_a_provider'),
        ),
        migrations.AddIndex(
            model_name='turn',
            index=models.Index(fields=['status', 'lease_expires_at'], name='copilot_turn_running'),
        ),
        migrations.AddConstraint(
            model_name='turn',
            constraint=models.UniqueConstraint(fields=('conversation', 'first_seq'), name='copilot_turn_order'),
        ),
    ]
