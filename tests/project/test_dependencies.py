"""What the ranges in pyproject.toml are there to ensure."""

import re
import tomllib
import zoneinfo
from importlib import metadata, resources

import pytest
from django.conf import settings

from copilot.providers.vendors import VENDORS
from usage.prices import CATALOGUED_PROVIDERS, tariff_for


def test_sqlglot_may_only_be_the_release_that_the_tests_run_on():
    """Its parser decides what the compiler is shown, and it changes with minor releases."""
    project = tomllib.loads((settings.BASE_DIR / "pyproject.toml").read_text())["project"]
    allowed = [one for one in project["dependencies"] if one.startswith("sqlglot")]
    pinned = re.findall(r"^sqlglot\b.*", (settings.BASE_DIR / "constraints.txt").read_text(), re.M)
    assert allowed == pinned == [f"sqlglot=={metadata.version('sqlglot')}"]


@pytest.mark.parametrize("provider", sorted(VENDORS.keys() & CATALOGUED_PROVIDERS))
def test_every_model_that_we_offer_has_a_price(provider):
    """A call with no price counts towards no budget in dollars."""
    models = VENDORS[provider].models
    costs = {model: tariff_for(provider, model, prices=[]).cost(1000, 100)[0] for model in models}
    assert [model for model, cost in costs.items() if not cost] == []


@pytest.mark.parametrize("name", ["Asia/Calcutta", "Europe/Kyiv", "America/Coyhaique"])
def test_tzdata_has_the_old_and_the_new_names_that_browsers_send(name):
    with resources.files("tzdata.zoneinfo").joinpath(name).open("rb") as file:
        assert zoneinfo.ZoneInfo.from_file(file)
