from typing import Any

import httpx2
from django.core.management.base import BaseCommand, CommandError
from pydantic import BaseModel

from copilot.preferences import catalogue
from copilot.preferences.effective import preferences_for


class ModelList(BaseModel):
    data: list[catalogue.Listing]


class Command(BaseCommand):
    help = "Refresh the OpenRouter catalogue, and the pool of free models, from its model list."

    def handle(self, *args: Any, **options: Any) -> None:
        url = preferences_for().base_url("openrouter").value.rstrip("/") + "/models"
        try:
            answer = httpx2.get(url, params={"supported_parameters": "tools"}, timeout=30)
            listings = ModelList.model_validate_json(answer.raise_for_status().content).data
            stored = catalogue.store(listings)
        except (httpx2.HTTPError, ValueError, ArithmeticError) as error:
            raise CommandError(f"Could not read {url}, so nothing changed: {error}") from None
        if not stored:
            raise CommandError(f"{url} lists no model that can use tools, so nothing changed.")
        self.stdout.write(f"Models that can use tools: {len(stored)}")
        self.stdout.write(f"Free pool: {', '.join(catalogue.free_pool())}")
