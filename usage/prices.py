"""What tokens cost, when the provider doesn't say."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from usage.models import ModelCall, ModelPrice
from usage.models.base import dollars

Source = ModelCall.CostSource

# A self-hosted server may call its model anything, so a name alone says nothing of the price.
# The others are given with their names in the catalogue.
CATALOGUED_PROVIDERS = {
    **{name: name for name in ("anthropic", "azure", "google", "openai", "openrouter")},
    "bedrock": "aws",
    "vertex": "google",
}


@dataclass(frozen=True)
class Tariff:
    provider: str
    model: str
    is_free: bool = False
    own_price: ModelPrice | None = None

    def cost(
        self, prompt: int = 0, completion: int = 0, cache_read: int = 0, cache_write: int = 0
    ) -> tuple[Decimal | None, str]:
        """The cost, or None where it is unknown, and where the figure comes from."""
        prompt = max(prompt, cache_read + cache_write)
        if price := self.own_price:
            millionths = (
                (prompt - cache_read - cache_write) * price.prompt
                + completion * price.completion
                + cache_read * (price.prompt if price.cache_read is None else price.cache_read)
                + cache_write * (price.prompt if price.cache_write is None else price.cache_write)
            )
            return dollars(millionths / 1_000_000), Source.ADMIN
        if self.is_free:
            return Decimal(0), Source.FREE
        if self.provider not in CATALOGUED_PROVIDERS:
            return None, Source.UNKNOWN

        import genai_prices  # slow to load, and most processes never price a call

        tokens = genai_prices.Usage(
            input_tokens=prompt,
            output_tokens=completion,
            cache_read_tokens=cache_read,
            cache_write_tokens=cache_write,
        )
        seller = CATALOGUED_PROVIDERS[self.provider]
        model = self.model.removeprefix("google/") if self.provider == "vertex" else self.model
        try:
            found = genai_prices.calc_price(tokens, model, provider_id=seller)
        except LookupError:
            return None, Source.UNKNOWN
        return dollars(found.total_price), Source.CATALOG

    def max_cost(self, prompt: int, completion: int) -> Decimal | None:
        """Writing a prompt to the provider's cache can cost more than only sending it."""
        plain, _source = self.cost(prompt, completion)
        written, _source = self.cost(prompt, completion, cache_write=prompt)
        return None if plain is None or written is None else max(plain, written)


def tariff_for(
    provider: str, model: str, *, is_free: bool = False, prices: Iterable[ModelPrice] | None = None
) -> Tariff:
    if prices is None:
        prices = ModelPrice.objects.filter(model__iexact=model)
    own = {p.provider.lower(): p for p in prices if p.model.lower() == model.lower()}
    return Tariff(provider, model, is_free, own.get(provider) or own.get(""))
