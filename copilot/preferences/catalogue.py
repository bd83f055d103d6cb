"""The models that users are offered. They may also type the id of any other."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.db import router, transaction
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

from copilot import conf
from copilot.preferences.models import ListedModel
from copilot.providers.vendors import FREE_ROTATE, VENDORS, is_free

_CURATED = (
    (_("Top picks"), ("anthropic/claude-sonnet-5.5", "google/gemini-3.8-flash")),
    ("Anthropic", ("anthropic/claude-haiku-5.5", "anthropic/claude-opus-5.5")),
    ("OpenAI", ("openai/gpt-6-luna", "openai/gpt-6.1-terra", "openai/gpt-6.1-sol")),
    ("Google", ("google/gemini-3.5-flash-lite", "google/gemini-3.1-pro-preview")),
    ("DeepSeek", ("deepseek/deepseek-v4.1-flash", "deepseek/deepseek-v4-pro")),
)
# Free models come and go. These serve until the first refresh, and lead the pool while listed.
_CURATED_FREE = (
    "openai/gpt-oss-120b:free",
    "nvidia/nemotron-3-super-120b-a12b:free",
    "minimax/minimax-m3.1-flash:free",
    "google/gemma-4-31b-it:free",
    "openrouter/free",
)


@dataclass(frozen=True)
class Offer:
    id: str
    label: str
    free: bool


@dataclass(frozen=True)
class Group:
    label: str
    models: list[Offer]


class Listing(BaseModel):
    """An entry of OpenRouter's `GET /models`."""

    id: str
    name: str = ""
    supported_parameters: list[str] | None = None
    pricing: dict[str, object] = {}
    expiration_date: date | None = None

    @property
    def is_usable(self) -> bool:
        has_expired = self.expiration_date and self.expiration_date <= timezone.now().date()
        return "tools" in (self.supported_parameters or ()) and not has_expired

    @property
    def is_free(self) -> bool:
        prices = (Decimal(str(self.pricing.get(kind, 1))) for kind in ("prompt", "completion"))
        return is_free("openrouter", self.id) and not any(prices)


def free_pool() -> list[str]:
    # A paid model in the setting would let anyone spend the operator's credit.
    if chosen := [model for model in conf.FREE_MODELS.get() if is_free("openrouter", model)]:
        return chosen
    listed = list(ListedModel.objects.filter(is_free=True).values_list("model", flat=True))
    return sorted(listed, key=lambda model: model not in _CURATED_FREE) or list(_CURATED_FREE)


def groups_for(provider: str, default_model: str = "") -> list[Group]:
    vendor = VENDORS[provider]
    names: dict[str, str] = {}
    groups: list[tuple[object, Iterable[str]]] = [(vendor.label, vendor.models)]
    if vendor.is_cloud:
        groups = []  # users get the operator's model and no other
    if provider == "openrouter":
        names = dict(ListedModel.objects.values_list("model", "label"))
        groups = [(label, [m for m in ids if m in names or not names]) for label, ids in _CURATED]
        groups.append((_("Free"), [FREE_ROTATE, *free_pool()]))
        names[FREE_ROTATE] = gettext("Free models, in rotation")
    if default_model and not any(default_model in ids for _label, ids in groups):
        groups.insert(0, (_("This site's model"), [default_model]))
    return [
        Group(str(label), [Offer(m, names.get(m, m), is_free(provider, m)) for m in ids])
        for label, ids in groups
        if ids
    ]


def store(listings: Iterable[Listing]) -> list[ListedModel]:
    """Keep the usable ones in place of the last list. With none usable, change nothing."""
    usable = {one.id: one for one in listings if one.is_usable and len(one.id) <= 200}
    rows = [
        ListedModel(model=one.id, label=(one.name or one.id)[:200], is_free=one.is_free)
        for one in usable.values()
    ]
    if rows:
        with transaction.atomic(using=router.db_for_write(ListedModel)):
            ListedModel.objects.all().delete()
            ListedModel.objects.bulk_create(rows)
    return rows
