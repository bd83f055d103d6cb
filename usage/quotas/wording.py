"""What a user is told about their limits, in the active language and time zone."""

from datetime import datetime
from decimal import Decimal

from django.utils import formats, timezone
from django.utils.translation import gettext as _

from usage.models import QuotaRule
from usage.quotas.limits import Metric
from usage.quotas.sums import Standing
from usage.spender import NON_STAFF


def money(amount: Decimal | int) -> str:
    """To the cent, or for a small sum to two significant digits."""
    exact = Decimal(amount)
    rounded = round(exact, max(2, 1 - exact.adjusted()) if exact else 2)
    places = max(2, -int(rounded.normalize().as_tuple().exponent))
    return "$" + formats.number_format(rounded, places, force_grouping=True)


def quantity(metric: Metric, amount: Decimal | int) -> str:
    if metric == "cost":
        return money(amount)
    return _("%s tokens") % formats.number_format(amount, force_grouping=True)


def amounts_of(rule: QuotaRule) -> list[str]:
    amounts = [] if rule.max_tokens is None else [quantity("tokens", rule.max_tokens)]
    return amounts if rule.max_cost is None else [*amounts, quantity("cost", rule.max_cost)]


def used_of(standing: Standing) -> str:
    metric = standing.limit.metric
    return _("%(used)s used of %(limit)s") % {
        "used": quantity(metric, standing.used),
        "limit": quantity(metric, standing.limit.amount),
    }


def reached(standing: Standing) -> str:
    limit = standing.limit
    own, shared = {
        "day": (_("Your daily AI limit is reached"), _("A shared daily AI budget is spent")),
        "month": (_("Your monthly AI limit is reached"), _("A shared monthly AI budget is spent")),
        "total": (_("Your total AI limit is reached"), _("A shared total AI budget is spent")),
    }[limit.rule.period]
    sentences = [f"{shared if limit.rule.pooled else own}: {used_of(standing)}."]
    if limit.account == NON_STAFF:  # how busy the site is, is not for its customers to know
        sentences = [f"{shared}."]
    if not standing.is_spent:
        sentences.append(_("The rest is held for answers in progress: try again when they end."))
    return " ".join([*sentences, _resets(standing.reset_at)])


def free_turns_used(used: int, limit: int, reset_at: datetime | None) -> str:
    text = _("Your daily limit on free models is reached: %(used)s of %(limit)s messages used.")
    return f"{text % {'used': used, 'limit': limit}} {_resets(reset_at)}"


def unpriced(model: str) -> str:
    text = _(
        "A cost limit applies to you, but the price of %(model)s is not known. "
        "An administrator can set it under Model prices."
    )
    return text % {"model": model}


def unavailable() -> str:
    return _("Your AI quota could not be checked just now. Please try again.")


def _resets(reset_at: datetime | None) -> str:
    if reset_at is None:
        return _("It does not reset; an administrator can raise it.")
    local = timezone.localtime(reset_at)
    when = f"{formats.date_format(local, 'DATETIME_FORMAT')} ({local.tzname()})"
    return _("It resets on %(when)s.") % {"when": when}
