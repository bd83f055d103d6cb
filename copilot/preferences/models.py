import json
from typing import Any

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from copilot import conf
from copilot.providers.vendors import VENDORS
from copilot.secrets import SealedField, seal, unseal
from mcp_tools.addresses import MAX_URL_CHARS
from mcp_tools.auth.models import Token

MODEL_ID = RegexValidator(r"^[!-~]{0,200}\Z", _("A model's id has no spaces, as in gpt-6-luna."))


def _model_field(label: Any) -> "models.CharField[str, str]":
    return models.CharField(label, max_length=200, blank=True, validators=[MODEL_ID])


class Preferences(models.Model):
    """The operator's choices, for the site or for one tenant. An empty field sets nothing."""

    tenant = models.CharField(
        _("tenant"),
        max_length=255,
        blank=True,
        unique=True,
        help_text=_("Leave it empty for the whole site."),
    )
    provider = models.CharField(
        _("provider"),
        max_length=32,
        blank=True,
        choices=[(name, VENDORS[name].label) for name in conf.PROVIDERS],
    )
    anthropic_model = _model_field(_("Anthropic model"))
    openai_model = _model_field(_("OpenAI model"))
    google_model = _model_field(_("Google model"))
    openrouter_model = _model_field(_("OpenRouter model"))
    azure_model = _model_field(_("Azure deployment"))
    bedrock_model = _model_field(_("Bedrock model"))
    vertex_model = _model_field(_("Vertex AI model"))
    openai_compatible_model = _model_field(_("model on that server"))
    local_model = _model_field(_("local model"))
    base_url = models.CharField(
        _("address of an OpenAI-compatible server"), max_length=MAX_URL_CHARS, blank=True
    )
    sealed_keys = SealedField()
    max_steps = models.PositiveSmallIntegerField(
        _("steps in a turn"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
    )
    max_tokens = models.PositiveIntegerField(
        _("tokens in a reply"), null=True, blank=True, validators=[MinValueValidator(16)]
    )
    free_daily_limit = models.PositiveIntegerField(
        _("a user's turns a day on free models"),
        null=True,
        blank=True,
        help_text=_("0 means no limit."),
    )
    maintenance_mode = models.BooleanField(_("maintenance mode"), default=False)
    allow_public_signup = models.BooleanField(_("allow public sign-up"), default=False)
    updated_at = models.DateTimeField(_("changed"), auto_now=True)

    class Meta:
        verbose_name = _("preferences")
        verbose_name_plural = _("preferences")

    def __str__(self) -> str:
        return self.tenant or str(_("Whole site"))

    def secret_context(self) -> list[str]:
        return ["preferences", self.tenant, self.base_url]

    def get_keys(self) -> dict[str, str]:
        """By provider. Raises `UnreadableSecret`."""
        if not self.sealed_keys:
            return {}
        return dict(json.loads(unseal(self.sealed_keys, self.secret_context())))

    def set_keys(self, keys: dict[str, str]) -> None:
        self.sealed_keys = seal(json.dumps(keys), self.secret_context()) if keys else ""


class ProviderConfig(models.Model):
    """What one user has saved for one provider. At most one of a user's rows is selected."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("user")
    )
    tenant = models.CharField(_("tenant"), max_length=255, blank=True)
    provider = models.CharField(_("provider"), max_length=32)
    is_selected = models.BooleanField(_("in use"), default=False)
    model = _model_field(_("model"))
    base_url = models.CharField(_("own address"), max_length=MAX_URL_CHARS, blank=True)
    # Where data went when the key and the consent were given. Neither holds for anywhere else,
    # even if it is the operator who moves the provider.
    bound_url = models.CharField(max_length=MAX_URL_CHARS, blank=True, editable=False)
    # Whether consent to the own address came with a sign-in or an issued token. In 0.1.0 the
    # launcher's token was enough, so a consent from then may not be the user's.
    is_server_confirmed = models.BooleanField(default=False, editable=False)
    sealed_key = SealedField()
    # The id of the launcher's token that gave the key with no sign-in beside it. Whoever stole
    # that token could read the user's data in their account at the vendor, so the key ends with it.
    key_lapses_with = models.PositiveBigIntegerField(null=True, editable=False)
    locked_until = models.DateTimeField(null=True, editable=False)  # while a login is refreshed
    consented_at = models.DateTimeField(_("consent given"), null=True, editable=False)
    consent_withdrawn_at = models.DateTimeField(_("consent withdrawn"), null=True, editable=False)
    updated_at = models.DateTimeField(_("changed"), auto_now=True)

    class Meta:
        verbose_name = _("user's provider")
        verbose_name_plural = _("users' providers")
        constraints = [
            models.UniqueConstraint(
                fields=["user", "tenant", "provider"], name="copilot_one_config_a_provider"
            )
        ]

    def __str__(self) -> str:
        return self.provider

    def secret_context(self) -> list[str]:
        return ["provider-config", str(self.user_id), self.tenant, self.provider, self.bound_url]

    def has_key_for(self, url: str) -> bool:
        if self.key_lapses_with and not Token.objects.live().filter(pk=self.key_lapses_with):
            return False
        return bool(self.sealed_key) and self.bound_url == url

    def has_consent_for(self, url: str) -> bool:
        if self.bound_url != url or (self.base_url and not self.is_server_confirmed):
            return False
        return bool(self.consented_at and not self.consent_withdrawn_at)


class ListedModel(models.Model):
    """A tool-capable model in OpenRouter's list, as of the last refresh."""

    model = models.CharField(_("model"), max_length=200, unique=True)
    label = models.CharField(_("name"), max_length=200)
    is_free = models.BooleanField(_("free"))

    class Meta:
        verbose_name = _("listed model")
        verbose_name_plural = _("listed models")
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.model


class Cooldown(models.Model):
    """A free model that failed lately, which every worker now tries last."""

    model = models.CharField(_("model"), max_length=200)
    # One user's spent or broken key says nothing about the model for anyone else.
    account = models.CharField(max_length=16)
    reason = models.CharField(_("reason"), max_length=40)
    until = models.DateTimeField(_("until"))

    class Meta:
        verbose_name = _("paused model")
        verbose_name_plural = _("paused models")
        constraints = [
            models.UniqueConstraint(fields=["account", "model"], name="copilot_one_cooldown")
        ]

    def __str__(self) -> str:
        return self.model


class ProviderFailure(models.Model):
    """Why a call failed, in the provider's own words. Only the latest ones are kept."""

    KEPT = 50

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        null=True,
        related_name="+",
        verbose_name=_("user"),
    )
    tenant = models.CharField(_("tenant"), max_length=255, blank=True)
    provider = models.CharField(_("provider"), max_length=32)
    model = models.CharField(_("model"), max_length=200)
    code = models.CharField(_("reason"), max_length=40)
    status = models.PositiveSmallIntegerField(_("HTTP status"), null=True)
    detail = models.TextField(blank=True)
    request_id = models.TextField(blank=True)
    created_at = models.DateTimeField(_("time"), default=timezone.now)

    class Meta:
        verbose_name = _("provider failure")
        verbose_name_plural = _("provider failures")
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.provider} {self.model}: {self.code}"


class Failover(models.Model):
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("user")
    )
    tenant = models.CharField(_("tenant"), max_length=255, blank=True)
    turn_id = models.CharField(_("turn"), max_length=64, blank=True)
    from_model = models.CharField(_("failed model"), max_length=200)
    to_model = models.CharField(_("next model"), max_length=200, blank=True)
    reason = models.CharField(_("reason"), max_length=40)
    status = models.PositiveSmallIntegerField(_("HTTP status"), null=True)
    created_at = models.DateTimeField(_("time"), default=timezone.now, db_index=True)

    class Meta:
        verbose_name = _("failover")
        verbose_name_plural = _("failovers")

    def __str__(self) -> str:
        return f"{self.from_model} → {self.to_model}"
