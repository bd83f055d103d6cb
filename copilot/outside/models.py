from itertools import count
from typing import Any

from django.db import models
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from copilot.secrets import SealedField, seal, unseal

USE_PERMISSION = "copilot.use_mcpserver"
MEMORY_SLUG = "memory"  # the server from the settings
MIN_SECRET_CHARS = 6  # a shorter one would be found in ordinary text


class McpServer(models.Model):
    class Transport(models.TextChoices):
        HTTP = "http", _("Streamable HTTP")
        SSE = "sse", _("SSE (legacy)")

    tenant = models.CharField(
        _("tenant"), max_length=255, blank=True, help_text=_("Leave it empty for the whole site.")
    )
    name = models.CharField(_("name"), max_length=60)
    # Fixed once it is made: rules name tools by it, and renaming must not lift a deny rule.
    slug = models.CharField(max_length=40, editable=False)
    url = models.CharField(_("URL"), max_length=500)
    transport = models.CharField(
        _("transport"), max_length=8, choices=Transport, default=Transport.HTTP
    )
    sealed_auth_header = SealedField()
    enabled = models.BooleanField(_("enabled"), default=True)
    read_only_tools = models.JSONField(_("read-only tools"), default=list, editable=False)

    # What the server last said, so that no turn has to ask it. Text, as jsonb reorders keys.
    tools_json = models.TextField(default="[]", editable=False)
    error = models.TextField(blank=True, editable=False)
    listed_at = models.DateTimeField(_("last asked"), null=True, editable=False)

    class Meta:
        verbose_name = _("MCP server")
        verbose_name_plural = _("MCP servers")
        ordering = ["pk"]
        permissions = [("use_mcpserver", "Can use the tools of MCP servers")]
        constraints = [
            models.UniqueConstraint(fields=["tenant", "slug"], name="copilot_mcpserver_slug")
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.slug = self.slug or self._free_slug()
        super().save(*args, **kwargs)

    @property
    def namespace(self) -> str:
        return f"outside.{self.slug}"

    @property
    def auth_header(self) -> str:
        """May raise `UnreadableSecret`."""
        return self.sealed_auth_header and unseal(self.sealed_auth_header, self.secret_context())

    def set_auth_header(self, header: str) -> None:
        self.sealed_auth_header = header and seal(header, self.secret_context())

    def redact(self, value: Any) -> Any:
        """A JSON value from the server, without the credential, which it may have echoed."""
        secret = self.auth_header.rpartition(" ")[2]
        return _without(secret, value) if len(secret) >= MIN_SECRET_CHARS else value

    def secret_context(self) -> list[str]:
        return ["mcp-server", self.tenant, self.url]

    def _free_slug(self) -> str:
        rows = McpServer.objects.all()
        rivals = rows.filter(tenant__in=["", self.tenant]) if self.tenant else rows
        taken = {MEMORY_SLUG, *rivals.values_list("slug", flat=True)}
        stem = "_".join(slugify(self.name.replace("_", " ")[:30]).split("-"))[:30] or "server"
        numbered = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        return next(slug for slug in numbered if slug not in taken)


def _without(secret: str, value: Any) -> Any:
    match value:
        case str():
            return value.replace(secret, "***")
        case list():
            return [_without(secret, item) for item in value]
        case dict():
            return {_without(secret, key): _without(secret, item) for key, item in value.items()}
    return value
