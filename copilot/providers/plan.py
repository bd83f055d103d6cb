"""The contract between a turn and the providers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from copilot.agent.model import Model


@dataclass(frozen=True)
class Billing:
    """Who serves a model call and who pays for it, as the ledger records them."""

    provider: str
    model: str
    key_owner: Literal["server", "user", "gateway"] = "server"
    is_free: bool = False


class Meter(Protocol):
    turn_id: str

    def count(self, model: Model, billing: Billing) -> Model:
        """Wrap a model that makes one attempt a call, so that each is checked and recorded."""
        ...

    def check(self, billing: Billing) -> None:
        """Raise `Refusal` if a quota would refuse such a call now. Call it off the event loop."""
        ...


@dataclass(frozen=True)
class ModelPlan:
    """The model that a caller gets for a turn, with the limits in force."""

    billing: Billing
    # Runs on the event loop, so it neither queries nor imports an SDK.
    connect: Callable[[Meter], Model]
    profile: Literal["full", "compact"]
    max_steps: int
    max_tokens: int
    sees_images: bool = False
