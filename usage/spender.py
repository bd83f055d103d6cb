"""Who spends, and the accounts that their spending is charged to."""

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["token", "user", "group", "unit", "global"]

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
        return self.kind in ("token", "user")


@dataclass(frozen=True)
class Spender:
    user_id: Any  # None for spend that no user is behind
    token: str = ""
    tenant: str = ""
    unit: str = ""
    context: str = ""
    group_ids: tuple[int, ...] = ()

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
