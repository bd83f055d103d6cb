"""Who spends, and the accounts that their spending is charged to."""

from dataclasses import dataclass
from typing import Any, Literal

# The last two are the default budgets': a user's spend on the site's key, and the shared ceiling.
Kind = Literal["token", "user", "group", "unit", "global", "site_key", "non_staff"]

# What a model can be called for.
CONTEXTS = ("embed_chat", "ag_ui", "suggestions", "gateway", "cli", "evaluation", "verify")

# Calls on a user's own key are charged to no shared account. The operator doesn't pay for them, and
# a user's own server could report any figure, and so spend everyone's budget.
OWN_KEY = "user"


@dataclass(frozen=True, order=True)
class Account:
    """Something whose spending can be summed: a token, a user, a group, a unit or everyone."""

    kind: Kind
    key: str = ""

    def __str__(self) -> str:
        return f"{self.kind}:{self.key}"

    @property
    def is_personal(self) -> bool:
        return self.kind in ("token", "user", "site_key")

    @property
    def counts_own_keys(self) -> bool:
        return self.kind in ("token", "user")


NON_STAFF = Account("non_staff")


@dataclass(frozen=True)
class Spender:
    user_id: Any  # None for spend that no user is behind
    token: str = ""
    tenant: str = ""
    unit: str = ""
    context: str = ""
    group_ids: tuple[int, ...] = ()
    is_staff: bool = False  # it chooses the default budget

    @property
    def accounts(self) -> list[Account]:
        accounts = [Account("global"), *(Account("group", str(pk)) for pk in self.group_ids)]
        if self.unit:
            accounts.append(Account("unit", self.unit))
        if self.user_id is not None:
            accounts.append(Account("user", str(self.user_id)))
        if self.token:
            accounts.append(Account("token", self.token))
        return accounts

    def columns(self) -> dict[str, Any]:
        """The values of a `Charged` row."""
        return {
            "user_id": self.user_id,
            "token": self.token,
            "tenant": self.tenant,
            "unit": self.unit,
            "context": self.context,
            "groups": "".join(f"[{pk}]" for pk in sorted(self.group_ids)),
        }
