from dataclasses import dataclass, field
from functools import cached_property

from django.utils.crypto import salted_hmac

from copilot.providers.vendors import VENDORS, Vendor, Wire


@dataclass(frozen=True)
class Patience:
    """Seconds to wait for a model's first output, and then between its events."""

    first_output: float
    stall: float


@dataclass(frozen=True)
class Endpoint:
    """One model at one address, with the credentials that belong to that address."""

    provider: str
    model: str
    base_url: str = ""
    key: str = field(default="", repr=False)
    account: str = ""  # Codex's: its key changes with every refresh
    public_only: bool = False  # the address is a user's, not the operator's
    patience: Patience | None = None
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # the operator's
    context_tokens: int = 0  # the model's window, if the operator has stated it

    @property
    def vendor(self) -> Vendor:
        return VENDORS[self.provider]

    @property
    def wire(self) -> Wire:
        is_claude_on_vertex = self.provider == "vertex" and self.model.startswith("claude")
        return "messages" if is_claude_on_vertex else self.vendor.wire

    @property
    def has_credentials(self) -> bool:
        return bool(self.key or self.headers) or self.vendor.is_cloud

    @property
    def is_self_hosted(self) -> bool:
        return self.provider == "openai_compatible"

    @property
    def schemas(self) -> str:
        """Gemini is as particular about them behind another vendor as it is at Google."""
        return "plain" if "gemini" in self.model else self.vendor.schemas

    @cached_property
    def account_mark(self) -> str:
        """Tells accounts apart, and tells nothing of their keys."""
        identity = f"{self.base_url} {self.account or self.key}"
        return salted_hmac(__name__, identity, algorithm="sha256").hexdigest()[:16]

    @property
    def author(self) -> str:
        """Signatures hold for one model and one account, so both name a `Replay`'s author."""
        return f"{self.provider} {self.model} {self.account_mark}"
