import django.db.models.deletion
import django.utils.timezone
import mcp_tools.approvals.models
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
            name='Proposal',
            fields=[
                ('id', models.CharField(default=mcp_tools.approvals.models.new_id, max_length=64, primary_key=True, serialize=False)),
                ('tenant', models.CharField(blank=True, max_length=255)),
                ('token', models.CharField(blank=True, max_length=64)),
                ('entrance', models.CharField(max_length=32)),
                ('origin', models.CharField(blank=True, max_length=255)),
                ('time_zone', models.CharField(max_length=64)),
                ('tool', models.CharField(max_length=255)),
                ('writes_json', models.TextField()),
                ('card_json', models.TextField()),
                ('result_json', models.TextField(default='null')),
                ('status', models.CharField(choices=[('pending', 'waiting for approval'), ('running', 'running'), ('applied', 'applied'), ('rejected', 'rejected'), ('expired', 'expired'), ('stale', 'out of date'), ('failed', 'failed'), ('unknown', 'outcome unknown')], default='pending', max_length=16)),
                ('created_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('expires_at', models.DateTimeField()),
                ('runs_until', models.DateTimeField(null=True)),
                ('decided_at', models.DateTimeField(null=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'proposal',
                'verbose_name_plural': 'proposals',
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Token',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tenant', models.CharField(blank=True, max_length=255, verbose_name='tenant')),
                ('name', models.CharField(blank=True, max_length=100, verbose_name='name')),
                ('scopes', models.JSONField(default=list, verbose_name='scopes')),
                ('digest', models.CharField(editable=False, max_length=64, unique=True)),
                ('hint', models.CharField(editable=False, max_length=16, verbose_name='begins with')),
                ('login', models.CharField(blank=True, db_index=True, editable=False, max_length=64)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name='created')),
                ('expires_at', models.DateTimeField(blank=True, null=True, verbose_name='expires')),
                ('last_used_at', models.DateTimeField(editable=False, null=True, verbose_name='last used')),
                ('revoked_at', models.DateTimeField(editable=False, null=True, verbose_name='revoked')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='user')),
            ],
            options={
                'verbose_name': 'token',
                'verbose_name_plural': 'tokens',
            },
        ),
        migrations.CreateModel(
            name='AuditEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now, verbose_name='time')),
                ('tenant', models.CharField(blank=True, max_length=255, verbose_name='tenant')),
                ('token', models.CharField(blank=True, max_length=64, verbose_name='token')),
                ('entrance', models.CharField(max_length=32, verbose_name='entrance')),
                ('origin', models.CharField(blank=True, max_length=255, verbose_name='origin')),
                ('tool', models.CharField(max_length=255, verbose_name='tool')),
                ('arguments', models.TextField(blank=True, verbose_name='arguments')),
                ('proposal', models.CharField(blank=True, max_length=64, verbose_name='card')),
                ('outcome', models.CharField(choices=[('ok', 'done'), ('proposed', 'waiting for approval'), ('rejected', 'rejected by the user'), ('refused', 'refused'), ('failed', 'failed')], max_length=16, verbose_name='outcome')),
                ('error', models.CharField(blank=True, max_length=64, verbose_name='error')),
                ('detail', models.TextField(blank=True, verbose_name='detail')),
                ('changes', models.JSONField(blank=True, null=True, verbose_name='changes')),
                ('ms', models.PositiveIntegerField(default=0, verbose_name='milliseconds')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='user')),
            ],
            options={
                'verbose_name': 'audit entry',
                'verbose_name_plural': 'audit log',
                'default_permissions': ['view'],
                'indexes': [models.Index(fields=['outcome', 'created_at'], name='copilot_audit_outcome')],
            },
        ),
        migrations.CreateModel(
            name='ToolRule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('pattern', models.CharField(help_text="A tool's name, where * stands for anything: shop.* or *.delete_*", max_length=255, verbose_name='tools')),
                ('effect', models.CharField(choices=[('allow', 'allow, for the listed groups only'), ('deny', 'deny')], max_length=8, verbose_name='effect')),
                ('group', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='auth.group', verbose_name='group')),
            ],
            options={
                'verbose_name': 'tool rule',
                'verbose_name_plural': 'tool rules',
                'constraints': [models.UniqueConstraint(fields=('pattern', 'group'), name='copilot_mcp_one_rule_a_cell')],
            },
        ),
    ]
