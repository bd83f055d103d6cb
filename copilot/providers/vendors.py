"""The providers, and how each departs from the wire format that it speaks."""

from dataclasses import dataclass
from typing import Literal

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

FREE_ROTATE = "free-rotate"

Wire = Literal["chat", "responses", "messages", "local"]


@dataclass(frozen=True)
class Vendor:
    name: str
    label: str | Promise
    wire: Wire
    base_url: str = ""
    # The first is the default.
    models: tuple[str, ...] = ()
    needs_key: bool = True
    token_limit_field: str | None = "max_tokens"
    schemas: Literal["object", "plain"] = "object"  # see schemas.py
    # Chat Completions only. Ollama has no `tool_choice`, so most get no tools on the last step.
    has_tool_choice: bool = False
    caches_by_session: bool = False
    # What stands in for the signature of a call that another model made.
    missing_signature: str = ""
    # Reached through its SDK, with credentials that the site may have for other purposes too.
    is_cloud: bool = False

    @property
    def is_operators_alone(self) -> bool:
        """No tenant and no user may choose it, or set its model, address or key."""
        return self.is_cloud or self.wire == "local"


VENDORS = {
    vendor.name: vendor
    for vendor in (
        Vendor(
            "anthropic",
            "Anthropic",
            "messages",
            "https://api.anthropic.com",
            ("claude-sonnet-5-5", "claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"),
        ),
        Vendor(
            "openai",
            "OpenAI",
            "responses",
            "https://api.openai.com/v1",
            ("gpt-6.2-sol", "gpt-6-luna", "gpt-6.1-terra", "gpt-6.3-astra"),
            token_limit_field="max_output_tokens",
        ),
        Vendor(
            "google",
            "Google",
            "chat",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            ("gemini-3.8-flash", "gemini-3.5-flash-lite", "gemini-3.1-pro-preview"),
            schemas="plain",
            missing_signature="skip_thought_signature_validator",
        ),
        Vendor(
            "openrouter",
            "OpenRouter",
            "chat",
            "https://openrouter.ai/api/v1",
            ("anthropic/claude-sonnet-5.5",),
            has_tool_choice=True,
            caches_by_session=True,
        ),
        Vendor(
            "azure",
            "Azure OpenAI",
            "responses",
            needs_key=False,
            token_limit_field="max_output_tokens",
            is_cloud=True,
        ),
        # It has no default model, since a model's id there also says where the data may go.
        Vendor("bedrock", "Amazon Bedrock", "messages", needs_key=False, is_cloud=True),
        Vendor(
            "vertex",
            "Google Vertex AI",
            "chat",
            models=("gemini-3.8-flash",),
            needs_key=False,
            missing_signature="skip_thought_signature_validator",
            is_cloud=True,
        ),
        Vendor("openai_compatible", _("OpenAI-compatible server"), "chat", needs_key=False),
        Vendor("local", _("Local model"), "local", needs_key=False),
        Vendor(
            "codex",
            _("Codex (unofficial)"),
            "responses",
            "https://chatgpt.com/backend-api/codex",
            ("gpt-6.2-sol",),
            token_limit_field=None,
        ),
    )
}


def is_free(provider: str, model: str) -> bool:
    # One suffix only: others, such as `:online`, are charged for.
    is_listed_free = model.partition(":")[2] == "free" or model == "openrouter/free"
    return provider == "openrouter" and (is_listed_free or model == FREE_ROTATE)
