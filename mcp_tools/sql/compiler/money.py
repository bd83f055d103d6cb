"""Amounts of money. Those in different currencies never meet, and none is shown without its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mcp_tools.errors import ToolError
from mcp_tools.sql.compiler.scopes import Scope
from mcp_tools.sql.compiler.values import Currency, Lineage, Output, Sql
from mcp_tools.tables.refusals import mixed_currencies


def where(condition: Sql, amount: Sql) -> Sql:
    """The amount where a condition holds, which may name its currency."""
    pins = dict(condition.lineage.pins)
    currencies = {replace(c, key=pins.get(c.key, c.key)) for c in amount.lineage.currencies}
    return amount.traced(amount.lineage, currencies=frozenset(currencies))


def shared_currency(amounts: Sequence[Sql]) -> Currency | None:
    """That of a column which holds each of these amounts."""
    currencies = sorted(Lineage.of(amounts).currencies, key=lambda each: each.key)
    return replace(currencies[0], key="") if currencies[1:] else next(iter(currencies), None)


def check_aggregate(scope: Scope, amount: Sql, groups: Sequence[Sql]) -> None:
    """The rows that are taken together must have one currency."""
    for currency in amount.lineage.currencies:
        known = scope.facts.decided_by(group.key for group in groups)
        if not currency.key or (scope.facts.is_own(currency.key) and currency.key not in known):
            raise mixed_currencies(currency.amount)


def check_mixes(scope: Scope) -> None:
    """The amounts in one expression must be known to have one currency."""
    for currencies in scope.mixed:
        shared = set.intersection(*(set(scope.facts.equal_to(each.key)) for each in currencies))
        if not shared - {""}:
            names = " and ".join(sorted({f"“{each.amount.db_name}”" for each in currencies}))
            raise ToolError(
                f"The amounts of {names} may be in different currencies, which cannot be added "
                "or compared. Keep only the rows whose currency columns are equal.",
                "mixed_currencies",
            )


def currency_of(scope: Scope, amount: Sql, selected: Mapping[str, str]) -> Currency | None:
    """An amount's currency as seen outside this SELECT. `selected` maps keys to `sql_name`s."""
    currency = min(amount.lineage.currencies, key=lambda each: each.key, default=None)
    if currency is None or not currency.key:
        return currency
    equal = scope.facts.equal_to(currency.key)
    known = [selected[key] for key in equal if key in selected]
    known += [key for key in equal if key.startswith("=") or _is_outside(scope, key)]
    return replace(currency, key=known[0] if known else "")


def check_shown(outputs: Sequence[Output]) -> None:
    for output in outputs:
        if output.currency and not output.currency.key:
            amount = output.currency.amount
            assert amount.currency
            raise ToolError(
                f"“{output.label}” is an amount of money, and means nothing without its currency. "
                f"Select {amount.currency.db_name} beside it, or filter that to one currency.",
                "mixed_currencies",
            )


def _is_outside(scope: Scope, key: str) -> bool:
    return any(outer.facts.is_own(key) for outer in scope.outwards() if outer is not scope)
