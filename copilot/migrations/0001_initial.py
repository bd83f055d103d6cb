import copilot.secrets
import django.core.validators
import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("tenant", models.CharField(blank=True, max_length=255)),
                ("path", models.CharField(max_length=255)),
                ("media_type", models.CharField(max_length=32)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tenant", models.CharField(blank=True, max_length=255)),
                ("key", models.CharField(max_length=64)),
                ("title", models.CharField(blank=True, max_length=200)),
                ("is_archived", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("history_from", models.BigIntegerField(default=0)),
            ],
            options={
                "verbose_name": "conversation",
                "verbose_name_plural": "conversations",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Cooldown",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.CharField(max_length=200, verbose_name="model")),
                ("account", models.CharField(max_length=16)),
                ("reason", models.CharField(max_length=40, verbose_name="reason")),
                ("until", models.DateTimeField(verbose_name="until")),
            ],
        ),
        migrations.CreateModel(
            name="Failover",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tenant", models.CharField(blank=True, max_length=255, verbose_name="tenant")),
                ("turn_id", models.CharField(blank=True, max_length=64, verbose_name="turn")),
                ("from_model", models.CharField(max_length=200, verbose_name="failed model")),
                (
                    "to_model",
                    models.CharField(blank=True, max_length=200, verbose_name="next model"),
                ),
                ("reason", models.CharField(max_length=40, verbose_name="reason")),
                ("status", models.PositiveSmallIntegerField(null=True, verbose_name="HTTP status")),
                (
                    "created_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, verbose_name="time"
                    ),
                ),
            ],
            options={
                "verbose_name": "failover",
                "verbose_name_plural": "failovers",
            },
        ),
        migrations.CreateModel(
            name="ListedModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.CharField(max_length=200, unique=True, verbose_name="model")),
                ("label", models.CharField(max_length=200, verbose_name="name")),
                ("is_free", models.BooleanField(verbose_name="free")),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tenant", models.CharField(blank=True, max_length=255)),
                (
                    "source",
                    models.CharField(
                        choices=[("learned", "Learned"), ("saved", "Saved")], max_length=16
                    ),
                ),
                ("text", models.CharField(blank=True, max_length=300)),
                ("action", models.CharField(blank=True, max_length=255)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[("approved", "approved"), ("cancelled", "cancelled")],
                        max_length=16,
                    ),
                ),
                ("strength", models.PositiveIntegerField(default=1)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("reinforced_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("archived_at", models.DateTimeField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Preferences",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.CharField(
                        blank=True,
                        help_text="Leave it empty for the whole site.",
                        max_length=255,
                        unique=True,
                        verbose_name="tenant",
                    ),
                ),
                (
                    "provider",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("anthropic", "Anthropic"),
                            ("openai", "OpenAI"),
                            ("google", "Google"),
                            ("openrouter", "OpenRouter"),
                            ("openai_compatible", "OpenAI-compatible server"),
                            ("local", "Local model"),
                        ],
                        max_length=32,
                        verbose_name="provider",
                    ),
                ),
                (
                    "anthropic_model",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[!-~]{0,200}\\Z", "A model's id has no spaces, as in gpt-6-luna."
                            )
                        ],
                        verbose_name="Anthropic model",
                    ),
                ),
                (
                    "openai_model",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[!-~]{0,200}\\Z", "A model's id has no spaces, as in gpt-6-luna."
                            )
                        ],
                        verbose_name="OpenAI model",
                    ),
                ),
                (
                    "google_model",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[!-~]{0,200}\\Z", "A model's id has no spaces, as in gpt-6-luna."
                            )
                        ],
                        verbose_name="Google model",
                    ),
                ),
                (
                    "openrouter_model",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[!-~]{0,200}\\Z", "A model's id has no spaces, as in gpt-6-luna."
                            )
                        ],
                        verbose_name="OpenRouter model",
                    ),
                ),
                (
                    "openai_compatible_model",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[!-~]{0,200}\\Z", "A model's id has no spaces, as in gpt-6-luna."
                            )
                        ],
                        verbose_name="model on that server",
                    ),
                ),
                (
                    "local_model",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[!-~]{0,200}\\Z", "A model's id has no spaces, as in gpt-6-luna."
                            )
                        ],
                        verbose_name="local model",
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        max_length=500,
                        verbose_name="address of an OpenAI-compatible server",
                    ),
                ),
                ("sealed_keys", copilot.secrets.SealedField(blank=True, editable=False)),
                (
                    "max_steps",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="steps in a turn",
                    ),
                ),
                (
                    "max_tokens",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(16)],
                        verbose_name="tokens in a reply",
                    ),
                ),
                (
                    "free_daily_limit",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="0 means no limit.",
                        null=True,
                        verbose_name="a user's turns a day on free models",
                    ),
                ),
                (
                    "maintenance_mode",
                    models.BooleanField(default=False, verbose_name="maintenance mode"),
                ),
                (
                    "allow_public_signup",
                    models.BooleanField(default=False, verbose_name="allow public sign-up"),
                ),
                ("updated_at", models.DateTimeField(auto_now=True, verbose_name="changed")),
            ],
            options={
                "verbose_name": "preferences",
                "verbose_name_plural": "preferences",
            },
        ),
        migrations.CreateModel(
            name="ProviderConfig",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tenant", models.CharField(blank=True, max_length=255, verbose_name="tenant")),
                ("provider", models.CharField(max_length=32, verbose_name="provider")),
                ("is_selected", models.BooleanField(default=False, verbose_name="in use")),
                (
                    "model",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[!-~]{0,200}\\Z", "A model's id has no spaces, as in gpt-6-luna."
                            )
                        ],
                        verbose_name="model",
                    ),
                ),
                (
                    "base_url",
                    models.CharField(blank=True, max_length=500, verbose_name="own address"),
                ),
                ("bound_url", models.CharField(blank=True, editable=False, max_length=500)),
                ("sealed_key", copilot.secrets.SealedField(blank=True, editable=False)),
                ("locked_until", models.DateTimeField(editable=False, null=True)),
                (
                    "consented_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="consent given"),
                ),
                (
                    "consent_withdrawn_at",
                    models.DateTimeField(
                        editable=False, null=True, verbose_name="consent withdrawn"
                    ),
                ),
                ("updated_at", models.DateTimeField(auto_now=True, verbose_name="changed")),
            ],
            options={
                "verbose_name": "user's provider",
                "verbose_name_plural": "users' providers",
            },
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("request_id", models.CharField(blank=True, max_length=128)),
                ("message", models.TextField(blank=True)),
                ("attachments", models.JSONField(default=list)),
                ("answer", models.TextField(blank=True)),
                ("events", models.TextField(default="[]")),
                ("messages", models.TextField(default="[]")),
                ("first_seq", models.BigIntegerField()),
                ("last_seq", models.BigIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("stopped", "Stopped"),
                        ],
                        default="running",
                        max_length=16,
                    ),
                ),
                ("is_stop_requested", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("lease_expires_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "turn",
                "verbose_name_plural": "turns",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Signal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tenant", models.CharField(blank=True, max_length=255)),
                ("action", models.CharField(max_length=255)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("approved", "approved"), ("cancelled", "cancelled")],
                        max_length=16,
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
